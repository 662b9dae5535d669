// What an algorithm needs of the scale of its input.
#pragma once

#include <algorithm>
#include <cmath>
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

  // The margin of common::Scaling, for `sent` values that carry `k` bits. A decoder does best at
  // about the true scale of its waterfall. That lies further from capacity for a short code, for
  // min-sum, and with few iterations.
  float margin(float k, float sent) const {
    constexpr float kMost = 0.45F;
    const float for_length = 3 / std::sqrt(std::max(k * (1 - k / sent), 1.0F));
    const float for_method =
        use == ScaleUse::true_llrs ? 0.12F + 17 / (iterations * iterations) : 0.23F;
    return std::min(for_length + for_method, kMost);
  }
};

}  // namespace parifold
