// What an algorithm needs of the scale of its input.
#pragma once

#include <cstdint>

namespace parifold {

enum class ScaleUse : std::uint8_t {
  none,          // It decides the same at any scale.
  tuned,         // Min-sum with a standard's own offset, which suits the fitted scale.
  users_offset,  // Min-sum with an offset in the units of the user's LLRs.
  true_llrs,     // Sum-product and log-MAP.
};

struct ScaleNeeds {
  ScaleUse use;
  // Of the layered schedule. Only `true_llrs` depends on them.
  float iterations = 0;
};

}  // namespace parifold
