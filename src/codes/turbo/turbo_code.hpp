// The sizes of LTE's turbo code, and a fast encoder for it.
#pragma once

#include <cstdint>
#include <span>

#include "codes/turbo/trellis.h"

namespace parifold {

using common::lte_trellis;

namespace turbo {

constexpr unsigned kTailSteps = LTE_MEMORY;
constexpr std::uint32_t kLargestBlock = 6144;
constexpr std::uint32_t kLargestBlockBytes = kLargestBlock / 8;

// Encodes a block's packed bits into `word`, from variable `first` on.
void encode(std::span<const std::uint16_t> interleaver, const std::uint8_t* bits,
            std::uint8_t* word, std::size_t first);

}  // namespace turbo
}  // namespace parifold
