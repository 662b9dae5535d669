#pragma once

namespace parifold::cuda {

// A check of at most this degree is held in registers; a larger one takes two passes.
constexpr int kMostInRegisters = 8;

}  // namespace parifold::cuda
