// Batches of one quasi-cyclic matrix.
#include <hwy/cache_control.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

#include "backends/cpu/cpu.hpp"
#include "backends/cpu/qc/qc_frames.hpp"
#include "backends/host/host_input.hpp"
#include "backends/host/host_ties.hpp"
#include "backends/host/workers.hpp"

namespace parifold::cpu {
namespace {

// The first of the variables that are sent, if the rest follow it in order and the others are
// unknown.
std::optional<std::size_t> first_of_a_run(const LdpcPlan& plan) {
  if (plan.has_shortened) return std::nullopt;
  const auto first =
      static_cast<std::size_t>(std::ranges::find(plan.sources, 0) - plan.sources.begin());
  for (std::size_t i = 0; i < plan.sent; ++i) {
    if (first + i >= plan.n || std::cmp_not_equal(plan.sources[first + i], i)) return std::nullopt;
  }
  return first;
}

template <class T>
class QcWorker {
 public:
  // It takes its memory now, as it may get no frames until a later call.
  QcWorker(const LdpcPlan& plan, std::size_t together)
      : plan_(plan), first_sent_(first_of_a_run(plan)), sent_(plan.sent), llrs_(plan.n) {
    frames_.begin(*plan.quasi_cyclic, plan.rules, together);
    frames_.start();
  }

  void decode(const Batch& batch, std::size_t first, std::size_t count) {
    const LdpcRules& rules = plan_.rules;
    std::array<std::uint32_t, kMostFramesTogether> nans{};
    Ties ties;
    frames_.begin(*plan_.quasi_cyclic, rules, count);
    for (std::size_t i = 0; i < count; ++i) nans[i] = load(batch, first + i, i);
    frames_.start();

    const std::size_t rows = plan_.checks_to_test(batch) / plan_.quasi_cyclic->z;
    const bool wants_all = batch.soft || batch.extrinsic || batch.selection.positions != nullptr;
    std::uint32_t running = ~0U >> (32 - count);
    for (std::uint32_t iteration = 1; running != 0; ++iteration) {
      if (is_time_to_seek_ties(rules, iteration - 1)) seek_ties(batch, first, count, ties);
      frames_.iterate();
      const bool last = iteration == rules.iterations;
      if (!last && !rules.early_stop) continue;
      const LaneCounts counts = frames_.count_unsatisfied(rows, running, last ? running : 0);
      bool unloaded = false;
      for (std::size_t i = 0; i < count; ++i) {
        if ((running >> i & 1) == 0 || (counts[i] != 0 && !last)) continue;
        if (!std::exchange(unloaded, true))
          frames_.unload(wants_all ? plan_.n : batch.selection.count);
        running &= ~(1U << i);
        store(batch, first + i, i);
        // Every variable is in a check, so an undecided one is counted.
        if (batch.outcomes)
          *batch.outcomes[first + i] = {counts[i] == 0 && !ties[i].has_guessed, iteration,
                                        counts[i], nans[i]};
      }
    }
  }

 private:
  using Ties = std::array<TieWatch, kMostFramesTogether>;

  // A short frame is read in less time than memory takes to answer. It is fetched while an earlier
  // frame is fitted, because the iterations would compete for the caches.
  static void prefetch(const Batch& batch, std::size_t frame) {
    constexpr std::size_t kLineBytes = 64;
    constexpr std::size_t kShortBytes = 2048;
    if (frame >= batch.frames || batch.input.stride > kShortBytes) return;
    for (std::size_t at = 0; at < batch.input.stride; at += kLineBytes)
      hwy::Prefetch(batch.input[frame] + at);
  }

  void seek_ties(const Batch& batch, std::size_t first, std::size_t count, Ties& ties) {
    frames_.unload(plan_.n);
    for (std::size_t i = 0; i < count; ++i)
      seek_a_tie(plan_, batch, first + i, ties[i], frames_.posteriors(i).data(), 1,
                 frames_.steps_per_nat(i),
                 std::bind_front(&QcFrames<T>::set_posterior, &frames_, i));
  }

  // Fills `sent_`, and returns how many values were NaN.
  std::uint32_t read_sent(const Batch& batch, std::size_t frame, float gain) {
    read_values(batch.format, batch.input[frame], 0, sent_);
    return apply_gain(gain, sent_);
  }

  float llr_from(std::int32_t source) const {
    return source < 0 ? llr_without_input(source) : sent_[static_cast<std::size_t>(source)];
  }

  std::uint32_t load(const Batch& batch, std::size_t frame, std::size_t lane) {
    const std::uint8_t* const syndrome = batch.syndromes ? batch.syndromes[frame] : nullptr;
    prefetch(batch, frame + 2);
    const FrameScale scale = scales_[lane] = fitter_.of_frame(batch, frame);
    if (batch.format.encoding == ENCODING_I8 && scale.magnitude != 0 && first_sent_) {
      const std::span sent(reinterpret_cast<const std::int8_t*>(batch.input[frame]), plan_.sent);
      frames_.load(lane, sent, *first_sent_, scale.gain, scale.magnitude, syndrome);
      return 0;
    }
    const std::uint32_t nans = read_sent(batch, frame, scale.gain);
    if (first_sent_) {
      std::ranges::copy(sent_, &llrs_[*first_sent_]);
    } else {
      std::ranges::transform(plan_.sources, llrs_.begin(),
                             [&](std::int32_t source) { return llr_from(source); });
    }
    frames_.load(lane, llrs_, scale.magnitude, syndrome);
    return nans;
  }

  void store(const Batch& batch, std::size_t frame, std::size_t lane) {
    const std::span<const T> posteriors = frames_.posteriors(lane);
    const BitSelection selection = batch.selection;
    if (batch.bits && selection.positions == nullptr) {
      frames_.kernels().decide(posteriors.first(selection.count), batch.bits[frame]);
    } else if (batch.bits) {
      pack_bits(batch.bits[frame], selection.count,
                [&](std::size_t i) { return posteriors[selection[i]] < 0; });
    }
    if (!batch.soft && !batch.extrinsic) return;
    const FrameScale scale = scales_[lane];
    read_sent(batch, frame, scale.gain);
    for (std::size_t variable = 0; variable < plan_.n; ++variable) {
      const std::int32_t source = plan_.sources[variable];
      const float llr = llr_from(source);
      const float soft = frames_.soft_output(lane, posteriors[variable], llr);
      if (batch.soft) batch.soft[frame][variable] = common::soft_output_of(soft, scale.output_gain);
      if (batch.extrinsic && source >= 0)
        batch.extrinsic[frame][source] = common::soft_output_of(soft - llr, scale.output_gain);
    }
  }

  const LdpcPlan& plan_;
  std::optional<std::size_t> first_sent_;
  QcFrames<T> frames_;
  ScaleFitter fitter_{sizeof(T) == 1};
  std::array<FrameScale, kMostFramesTogether> scales_;
  std::vector<float> sent_;
  std::vector<float> llrs_;
};

template <class T>
class CpuQcKernel : public MatrixKernel {
 public:
  explicit CpuQcKernel(const KernelRequest& request)
      : plan_(request.plan.matrix()),
        threads_(request.threads),
        together_(frames_to_fill(*plan_->quasi_cyclic, make_qc_lanes<T>()->lanes(),
                                 plan_->rules.early_stop)) {
    if (const std::size_t most = request.plan.options.frames_in_flight; most > 0)
      together_ = std::min(together_, std::bit_floor(most / threads_.size()));
  }

  std::size_t frames_in_flight() const override { return threads_.size() * together_; }

  // A few frames are spread over the threads rather than put together.
  void decode(Queue /*queue*/, const Batch& batch) override {
    const std::size_t together =
        std::min(together_, std::bit_ceil(ceil_div(batch.frames, threads_.size())));
    const auto work = [&](QcWorker<T>& worker, std::size_t group) {
      worker.decode(batch, group * together, std::min(together, batch.frames - group * together));
    };
    workers_.share_out(ceil_div(batch.frames, together), work, *plan_, together_);
  }

 private:
  std::shared_ptr<const LdpcPlan> plan_;
  ThreadPool& threads_;
  std::size_t together_;
  Workers<QcWorker<T>> workers_{threads_};
};

}  // namespace

std::unique_ptr<MatrixKernel> make_qc_kernel(const KernelRequest& request) {
  if (request.plan.matrix()->rules.check_rule == CheckRule::min_sum)
    return std::make_unique<CpuQcKernel<std::int8_t>>(request);
  return std::make_unique<CpuQcKernel<std::int16_t>>(request);
}

}  // namespace parifold::cpu
