// What an algorithm needs of the scale of its input.
#pragma once

#include <cstdint>

namespace parifold {

enum class ScaleUse : std::uint8_t {
  none,           // It decides the same at any scale.
  tuned,          // Min-sum with a standard's own offset, which suits the fitted scale.
  adaptive,       // Adaptive min-sum on a standard's code, which suits the fitted scale.
  near_capacity,  // Log-MAP on the CCSDS turbo code, which suits the fitted scale.
  users_offset,   // Min-sum with an offset in the units of the user's LLRs.
  true_llrs,      // Sum-product, Relay-BP, log-MAP, and adaptive min-sum on a user's matrix.
};

struct ScaleNeeds {
  ScaleUse use;
  // Only `adaptive` and `true_llrs` depend on these.
  std::uint32_t iterations = 0;
  bool flooding = false;
};

}  // namespace parifold
