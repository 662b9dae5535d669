#pragma once

#include <array>

#include "backends/allocations.hpp"
#include "codes/outer/crc.hpp"

namespace parifold {

// `make_crc_weights` of every CRC, in device memory.
class CrcWeights {
 public:
  explicit CrcWeights(Allocations& memory) {
    for (std::size_t kind = 1; kind < kCrcKinds; ++kind)
      by_kind_[kind] = memory.upload(make_crc_weights(static_cast<Crc>(kind)));
  }

  // Null for Crc::none.
  const std::uint32_t* of(Crc crc) const { return by_kind_[static_cast<std::size_t>(crc)]; }

 private:
  std::array<const std::uint32_t*, kCrcKinds> by_kind_{};
};

}  // namespace parifold
