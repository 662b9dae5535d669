#pragma once

#include <cstdint>
#include <span>

namespace parifold::turbo {

// Encodes a block's packed bits into `word`, from variable `first` on.
void encode(std::span<const std::uint16_t> interleaver, const std::uint8_t* bits,
            std::uint8_t* word, std::size_t first);

}  // namespace parifold::turbo
