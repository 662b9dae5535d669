// One constituent decoder in 16-bit integers, with a window of the block in each lane.
#if defined(PARIFOLD_CPU_TURBO_TRELLIS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_TURBO_TRELLIS_INL
#undef PARIFOLD_CPU_TURBO_TRELLIS_INL
#else
#define PARIFOLD_CPU_TURBO_TRELLIS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>

#include "backends/cpu/turbo/turbo_windows.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::int16_t, kMostWindows> kWindowTag;
constexpr std::size_t kWindowLanes = hn::MaxLanes(kWindowTag);
using Windows = hn::Vec<decltype(kWindowTag)>;

struct alignas(kWindowLanes * sizeof(std::int16_t)) WindowRow {
  std::array<std::int16_t, kWindowLanes> lanes;

  HWY_INLINE Windows get() const { return hn::Load(kWindowTag, lanes.data()); }
  HWY_INLINE void set(Windows value) { hn::Store(value, kWindowTag, lanes.data()); }
};

// The metrics of all states at one step.
using StateRows = std::array<WindowRow, LTE_STATES>;

// What a constituent decoder keeps. After a window's rows come the tail's three, in the last
// window.
struct WindowedConstituent {
  WindowRow* systematic;
  WindowRow* parities;
  // The systematic values plus the other decoder's extrinsic ones.
  WindowRow* inputs;
  WindowRow* parity_extrinsics;
  // Each warm-up starts from these metrics of the previous iteration.
  StateRows alpha_before_end;
  StateRows beta_after_start;
};

template <bool kLogMap>
class VectorTrellis {
 public:
  // Fills `extrinsics` and, if kSoft, their tail rows and the parity's. `alphas` is room to work
  // in.
  template <bool kSoft>
  static HWY_NOINLINE void run(const TurboWindows& windows, WindowedConstituent& code,
                               StateRows* alphas, WindowRow* extrinsics) {
    const std::size_t rows = windows.rows;
    const std::size_t warm_up = windows.warm_up;
    const WindowSteps steps{code.inputs, code.parities, extrinsics, code.parity_extrinsics, alphas};

    // A window starts from where the one before it ends, and the first from state zero.
    StateRows edge = code.alpha_before_end;
    steps.template forward<false>(rows - warm_up, rows, edge);
    for (unsigned state = 0; state < LTE_STATES; ++state) {
      auto& lanes = edge[state].lanes;
      std::shift_right(lanes.begin(), lanes.end(), 1);
      for (std::size_t first = 0; first < kWindowLanes; first += windows.count)
        lanes[first] = state == 0 ? 0 : kImpossibleState;
    }
    steps.template forward<true>(0, rows - warm_up, edge);
    code.alpha_before_end = edge;
    steps.template forward<true>(rows - warm_up, rows + (kSoft ? turbo::kTailSteps : 0), edge);

    StateRows tail;
    for (unsigned state = 0; state < LTE_STATES; ++state)
      tail[state].lanes.fill(state == 0 ? 0 : kImpossibleState);
    steps.template backward<kSoft, kSoft>(rows, rows + turbo::kTailSteps, tail);
    edge = code.beta_after_start;
    steps.template backward<false, false>(0, warm_up, edge);
    for (unsigned state = 0; state < LTE_STATES; ++state) {
      auto& lanes = edge[state].lanes;
      std::shift_left(lanes.begin(), lanes.end(), 1);
      for (std::size_t last = windows.count - 1; last < kWindowLanes; last += windows.count)
        lanes[last] = tail[state].lanes[last];
    }
    steps.template backward<true, kSoft>(warm_up, rows, edge);
    code.beta_after_start = edge;
    steps.template backward<true, kSoft>(0, warm_up, edge);
  }

 private:
  using Metrics = std::array<Windows, LTE_STATES>;

  // ln(e^a + e^b). The correction ln(1 + e^-x) is a parabola that reaches zero at x = 3.25.
  static HWY_INLINE Windows either(Windows a, Windows b) {
    if constexpr (!kLogMap) return hn::Max(a, b);
    const Windows left = hn::Max(hn::Set(kWindowTag, 52) - hn::Abs(a - b), hn::Zero(kWindowTag));
    return hn::Max(a, b) + hn::MulFixedPoint15(left * left, hn::Set(kWindowTag, 132));
  }

  // A branch gains each LLR whose bit is 0.
  struct BranchVectors {
    Windows input;
    Windows parity;
    Windows both;

    HWY_INLINE Windows added_to(Windows metric, unsigned state, unsigned bit) const {
      if (common::parity(lte_trellis(), state, bit) == 0)
        return metric + (bit == 0 ? both : parity);
      return bit == 0 ? metric + input : metric;
    }
  };

  static HWY_INLINE void normalise(Metrics& metrics) {
    const Windows first = metrics[0];
#pragma GCC unroll 8
    for (unsigned state = 0; state < LTE_STATES; ++state) metrics[state] -= first;
  }
  // Copies state by state, because the compiler would copy a whole array through memory.
  static HWY_INLINE void assign(const Metrics& from, Metrics& to) {
#pragma GCC unroll 8
    for (unsigned state = 0; state < LTE_STATES; ++state) to[state] = from[state];
  }
  static HWY_INLINE void load(const StateRows& rows, Metrics& metrics) {
#pragma GCC unroll 8
    for (unsigned state = 0; state < LTE_STATES; ++state) metrics[state] = rows[state].get();
  }
  static HWY_INLINE void store(const Metrics& metrics, StateRows& rows) {
#pragma GCC unroll 8
    for (unsigned state = 0; state < LTE_STATES; ++state) rows[state].set(metrics[state]);
  }

  // Unrolled, the steps need no moves to bring the metrics back to their registers.
  template <class Step>
  static HWY_INLINE void take_steps(std::size_t count, Metrics& metrics, Step step) {
    std::size_t done = 0;
    for (; done + kStepsBetweenNormalising <= count; done += kStepsBetweenNormalising) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kStepsBetweenNormalising; ++i) step(done + i);
      normalise(metrics);
    }
    for (; done < count; ++done) step(done);
    normalise(metrics);
  }

  struct WindowSteps {
    const WindowRow* inputs;
    const WindowRow* parities;
    WindowRow* extrinsics;
    WindowRow* parity_extrinsics;
    StateRows* alphas;

    HWY_INLINE BranchVectors branches(std::size_t row) const {
      return {inputs[row].get(), parities[row].get(), inputs[row].get() + parities[row].get()};
    }

    // Takes `edge` from row `first` to row `end`, and if kKeeps, keeps the metrics before each row.
    template <bool kKeeps>
    HWY_NOINLINE void forward(std::size_t first, std::size_t end, StateRows& edge) const {
      const WindowSteps local = *this;
      Metrics alpha;
      load(edge, alpha);
      take_steps(end - first, alpha, [&](std::size_t done) HWY_ATTR __attribute__((always_inline)) {
        const std::size_t row = first + done;
        if (kKeeps) store(alpha, local.alphas[row]);
        const BranchVectors gains = local.branches(row);
        Metrics next;
#pragma GCC unroll 8
        for (unsigned state = 0; state < LTE_STATES; ++state) {
          const unsigned from = state << 1 & 7;
          const unsigned bit = state >> 2 ^ feedback(lte_trellis(), from);
          next[state] = either(gains.added_to(alpha[from], from, bit),
                               gains.added_to(alpha[from + 1], from + 1, bit ^ 1));
        }
        assign(next, alpha);
      });
      store(alpha, edge);
    }

    // Takes `edge` from row `end` back to row `first`.
    template <bool kOutput, bool kParityOutput>
    HWY_NOINLINE void backward(std::size_t first, std::size_t end, StateRows& edge) const {
      const WindowSteps local = *this;
      Metrics beta;
      load(edge, beta);
      take_steps(end - first, beta, [&](std::size_t done) HWY_ATTR __attribute__((always_inline)) {
        const std::size_t row = end - 1 - done;
        const BranchVectors gains = local.branches(row);
        Metrics previous;
        std::array<Windows, 2> by_input;
        std::array<Windows, 2> by_parity;
#pragma GCC unroll 8
        for (unsigned state = 0; state < LTE_STATES; ++state) {
          std::array<Windows, 2> onward;
#pragma GCC unroll 2
          for (unsigned bit = 0; bit < 2; ++bit) {
            onward[bit] = gains.added_to(beta[next_state(lte_trellis(), state, bit)], state, bit);
            const Windows path = local.alphas[row][state].get() + onward[bit];
            const unsigned parity = common::parity(lte_trellis(), state, bit);
            by_input[bit] = state == 0 ? path : either(by_input[bit], path);
            by_parity[parity] = state == 0 ? path : either(by_parity[parity], path);
          }
          previous[state] = either(onward[0], onward[1]);
        }
        if (kOutput) local.extrinsics[row].set(by_input[0] - by_input[1] - gains.input);
        if (kParityOutput)
          local.parity_extrinsics[row].set(by_parity[0] - by_parity[1] - gains.parity);
        assign(previous, beta);
      });
      store(beta, edge);
    }
  };
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
