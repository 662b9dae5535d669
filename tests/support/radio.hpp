// What a receiver hands over: LLRs of QAM under fading, as integers or floats of any scale.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "support/frames.hpp"

namespace parifold::test {

struct Radio {
  // Bits in a symbol of 3GPP's QAM: 2, 4, 6 or 8.
  unsigned qm = 2;
  double esn0 = 0;
  // How many symbols in a row share a Rayleigh gain; 0 for no fading.
  std::size_t coherence = 0;
};

// Max-log LLRs of the sent bits, whose number is a multiple of qm.
std::vector<float> demapped(const Bits& sent, const Radio& radio, unsigned seed);

// Integers are rounded, and saturate.
template <class T>
std::vector<T> scaled(const std::vector<float>& llrs, float factor) {
  std::vector<T> values(llrs.size());
  std::ranges::transform(llrs, values.begin(), [&](float llr) {
    constexpr auto kLargest = static_cast<float>(std::numeric_limits<T>::max());
    return static_cast<T>(std::is_integral_v<T>
                              ? std::clamp(std::round(llr * factor), -kLargest, kLargest)
                              : llr * factor);
  });
  return values;
}

}  // namespace parifold::test
