// CCSDS 131.0-B clause 6.
#pragma once

#include <string_view>

#include "codes/frame_layout.hpp"

namespace parifold::ccsds {

constexpr std::uint32_t kLargestTurboBlock = 8920;

// `k` is one of the standard's sizes, and a step sends 2, 3, 4 or 6 bits.
CodeBlock turbo_block(std::uint32_t k, std::uint32_t bits_in_a_step);

}  // namespace parifold::ccsds
