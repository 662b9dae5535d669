#pragma once

#include <array>
#include <utility>
#include <vector>

#include "backends/cpu/qc/qc_lanes.hpp"

namespace parifold::cpu {

// How many frames fill the vectors of `lanes`; a power of two.
std::size_t frames_to_fill(const QuasiCyclic& matrix, std::size_t lanes, bool early_stop);

// The steps of 8-bit min-sum for an LLR of 1, in a frame of this FrameScale::magnitude.
float byte_steps_for(float magnitude, float offset);

// Frames that are decoded together, from their LLRs to their posteriors.
template <class T>
class QcFrames {
 public:
  const QcLanes<T>& kernels() const { return *lanes_; }

  // Each of the `count` frames must then be loaded.
  void begin(const QuasiCyclic& matrix, const RowOrder& order, const LdpcRules& rules,
             std::size_t count);
  // `llrs` are bounded, and have every variable. `magnitude` is FrameScale::magnitude.
  void load(std::size_t frame, std::span<const float> llrs, float magnitude,
            const std::uint8_t* syndrome);
  // `sent` are the variables from `first` on, and the rest are unknown.
  void load(std::size_t frame, std::span<const std::int8_t> sent, std::size_t first, float gain,
            float magnitude, const std::uint8_t* syndrome);
  void start(std::span<const std::uint8_t> idle_rows = {});

  // Iterates until every frame is done. Those that are done first are still iterated with the rest.
  //
  // `before_iteration(iterations_done)` may change posteriors. The frames in the mask `checked` are
  // tested by the first block `rows`. Once a frame passes, is not `checked` or reaches the limit,
  // its first `variables` are unloaded, and `retire(frame, unsatisfied, iteration)` returns whether
  // it is done.
  template <class BeforeIteration, class Retire>
  void decode(std::uint32_t checked, std::size_t rows, std::size_t variables,
              BeforeIteration before_iteration, Retire retire) {
    std::uint32_t running = ~0U >> (32 - count_);
    for (std::uint32_t iteration = 1; running != 0; ++iteration) {
      before_iteration(iteration - 1);
      lanes_->iterate();
      const bool last = iteration == rules_.iterations;
      if (!last && !rules_.early_stop) continue;
      const std::uint32_t counted = running & checked;
      const LaneCounts counts = lanes_->count_unsatisfied(rows, counted, last ? counted : 0);
      bool unloaded = false;
      for (std::size_t i = 0; i < count_; ++i) {
        if ((running >> i & 1) == 0 || (counts[i] != 0 && !last)) continue;
        if (!std::exchange(unloaded, true)) unload(variables);
        if (retire(i, counts[i], iteration)) running &= ~(1U << i);
      }
    }
  }

  // Makes the posteriors of at least the first `variables` ready.
  void unload(std::size_t variables);
  // Returns the posteriors in the order of the variables. They last until the next call.
  std::span<const T> posteriors(std::size_t frame);
  void set_posterior(std::size_t frame, std::size_t variable, T value) {
    lanes_->set(frame, matrix_->index_of(variable), value);
  }
  float steps_per_nat(std::size_t frame) const { return steps_[frame]; }
  // The posterior as an LLR, for a variable whose input was `llr`.
  float soft_output(std::size_t frame, T posterior, float llr) const;

 private:
  // Returns where to put the frame's values, in the order of the variables.
  T* begin_frame(std::size_t frame, float magnitude, const std::uint8_t* syndrome);
  void end_frame(std::size_t frame);

  std::unique_ptr<QcLanes<T>> lanes_ = make_qc_lanes<T>();
  const QuasiCyclic* matrix_ = nullptr;
  LdpcRules rules_;
  std::size_t count_ = 0;
  std::size_t unloaded_ = 0;
  std::array<float, kMostFramesTogether> steps_{};
  std::array<QcTarget, kMostFramesTogether> targets_{};
  // For a staircase, whose variables are not in the order of its blocks.
  std::vector<T> in_order_;
};

}  // namespace parifold::cpu
