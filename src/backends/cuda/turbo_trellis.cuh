// One step of a constituent decoder. Each value is a pair of float16, for two blocks at once.
#pragma once

#include <array>

#include "backends/cuda/half_pairs.cuh"
#include "codes/turbo_trellis.hpp"

namespace parifold::cuda {

struct alignas(16) Metrics {
  std::array<__half2, turbo::kStates> of;

  __device__ static Metrics only_state_zero() {
    // More than the values of the three steps that lead to any state can add up to.
    constexpr float kImpossible = -1024;
    Metrics metrics;
#pragma unroll
    for (unsigned state = 0; state < turbo::kStates; ++state)
      metrics.of[state] = __float2half2_rn(state == 0 ? 0 : kImpossible);
    return metrics;
  }

  __device__ void normalise() {
#pragma unroll
    for (unsigned state = 1; state < turbo::kStates; ++state) of[state] = __hsub2(of[state], of[0]);
    of[0] = pair_of(0);
  }
};

// A branch gains each LLR whose bit is 0.
struct Branches {
  __half2 input;
  __half2 parity;

  __device__ __half2 added_to(__half2 metric, unsigned state, unsigned bit) const {
    if (turbo::parity(state, bit) != 0) return bit == 0 ? __hadd2(metric, input) : metric;
    return __hadd2(metric, bit == 0 ? __hadd2(input, parity) : parity);
  }
};

template <bool kLogMap>
struct Trellis {
  // ln(e^a + e^b). The correction ln(1 + e^-x) is a cubic that falls from ln 2 to zero at x = 4.4.
  __device__ static __half2 either(__half2 a, __half2 b) {
    if constexpr (!kLogMap) return __hmax2(a, b);
    constexpr float kRootOfLn2 = 0.885F;
    const __half2 root = __hfma2_sat(__habs2(__hsub2(a, b)), __float2half2_rn(-kRootOfLn2 / 4.4F),
                                     __float2half2_rn(kRootOfLn2));
    return __hfma2(__hmul2(root, root), root, __hmax2(a, b));
  }

  __device__ static Metrics forward(const Metrics& alpha, const Branches& gains) {
    Metrics next;
#pragma unroll
    for (unsigned state = 0; state < turbo::kStates; ++state) {
      const unsigned from = state << 1 & 7;
      const unsigned bit = state >> 2 ^ turbo::feedback(from);
      next.of[state] = either(gains.added_to(alpha.of[from], from, bit),
                              gains.added_to(alpha.of[from + 1], from + 1, bit ^ 1));
    }
    return next;
  }

  __device__ static __half2 onward(const Metrics& beta, const Branches& gains, unsigned state,
                                   unsigned bit) {
    return gains.added_to(beta.of[turbo::next_state(state, bit)], state, bit);
  }

  __device__ static Metrics backward(const Metrics& beta, const Branches& gains) {
    Metrics previous;
#pragma unroll
    for (unsigned state = 0; state < turbo::kStates; ++state)
      previous.of[state] = either(onward(beta, gains, state, 0), onward(beta, gains, state, 1));
    return previous;
  }

  // The posterior LLR of the step's input or, if kOfParity, of its parity.
  template <bool kOfParity>
  __device__ static __half2 belief(const Metrics& alpha, const Branches& gains,
                                   const Metrics& beta) {
    std::array<__half2, 2> totals;
#pragma unroll
    for (unsigned value = 0; value < 2; ++value) {
      const auto path = [&](unsigned state) {
        const unsigned bit = kOfParity ? value ^ turbo::parity(state, 0) : value;
        return __hadd2(alpha.of[state], onward(beta, gains, state, bit));
      };
      totals[value] = either(either(either(path(0), path(1)), either(path(2), path(3))),
                             either(either(path(4), path(5)), either(path(6), path(7))));
    }
    return __hsub2(totals[0], totals[1]);
  }
};

}  // namespace parifold::cuda
