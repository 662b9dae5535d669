#pragma once

#include <cstdint>

namespace parifold {

// What a code's decoder works on.
enum class CodeKind : std::uint8_t { matrix, ldpc_blocks, turbo_blocks };

}  // namespace parifold
