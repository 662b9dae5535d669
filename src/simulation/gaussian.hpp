// Box and Muller's method, from operations that every machine rounds alike and that vectorise. It
// must be compiled without fused multiply-adds.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace parifold {

// Of (word + 1/2) / 2^32.
inline float log_of_uniform(std::uint32_t word) {
  constexpr std::int32_t kRootOfAHalf = 0x3F3504F3;
  const auto bits = std::bit_cast<std::int32_t>(static_cast<float>(word) + 0.5F);
  const std::int32_t exponent = (bits - kRootOfAHalf) >> 23;
  const auto near_one = std::bit_cast<float>(bits - (exponent << 23));
  const float s = (near_one - 1) / (near_one + 1);
  const float t = s * s;
  return static_cast<float>(exponent - 32) * std::numbers::ln2_v<float> +
         s * (2 + t * (2.0F / 3 + t * (2.0F / 5 + t * (2.0F / 7 + t * (2.0F / 9)))));
}

struct GaussianPair {
  float first;
  float second;
};

// The radius reaches 6.7 deviations.
inline GaussianPair two_gaussians(std::uint32_t for_radius, std::uint32_t for_angle) {
  const float radius = std::sqrt(-2 * log_of_uniform(for_radius));
  // The angle is some quarter turns, and at most an eighth either way.
  const std::uint32_t quarters = (for_angle + (1U << 29)) >> 30;
  const float x = static_cast<float>(static_cast<std::int32_t>(for_angle - (quarters << 30))) *
                  (0x1p-31F * std::numbers::pi_v<float>);
  const float t = x * x;
  const float sine =
      x * (1 + t * (-1.0F / 6 + t * (1.0F / 120 + t * (-1.0F / 5040 + t * (1.0F / 362880)))));
  const float cosine = 1 + t * (-0.5F + t * (1.0F / 24 + t * (-1.0F / 720 + t * (1.0F / 40320))));
  const float signed_radius = (quarters & 2) != 0 ? -radius : radius;
  return {signed_radius * ((quarters & 1) != 0 ? -sine : cosine),
          signed_radius * ((quarters & 1) != 0 ? cosine : sine)};
}

}  // namespace parifold
