// Batches of one quasi-cyclic matrix.
#include <hwy/cache_control.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "backends/cpu/cpu.hpp"
#include "backends/cpu/qc/qc_frames.hpp"
#include "backends/host/host_frame.hpp"
#include "backends/host/host_ties.hpp"
#include "backends/host/workers.hpp"

namespace parifold::cpu {
namespace {

template <class T>
class QcWorker {
 public:
  // The worker takes its memory now, because it may get no frames until a later call.
  QcWorker(const LdpcPlan& plan, std::size_t together)
      : plan_(plan), sent_(plan.sent), llrs_(plan.n) {
    frames_.begin(*plan.quasi_cyclic, plan.row_order, plan.rules, together);
    frames_.start();
  }

  void decode(const Batch& batch, std::size_t first, std::size_t count) {
    const LdpcRules rules = plan_.rules.limited_to(batch.iterations);
    std::array<std::uint32_t, kMostFramesTogether> nans{};
    Ties ties;
    frames_.begin(*plan_.quasi_cyclic, plan_.row_order, rules, count);
    // Each step of a fit waits for the one before. With all fits in a row, the CPU overlaps them.
    for (std::size_t i = 0; i < count; ++i) {
      prefetch(batch, first + i + 2);
      scales_[i] = fitter_.of_frame(batch, first + i);
    }
    for (std::size_t i = 0; i < count; ++i) nans[i] = load(batch, first + i, i);
    frames_.start();

    const std::size_t rows = plan_.checks_to_test(batch) / plan_.quasi_cyclic->z;
    const bool wants_all = batch.soft || batch.extrinsic || batch.selection.positions != nullptr;
    const auto before_iteration = [&](std::uint32_t iterations_done) {
      if (is_time_to_seek_ties(rules, iterations_done)) seek_ties(batch, first, count, ties);
    };
    const auto retire = [&](std::size_t i, std::uint32_t unsatisfied, std::uint32_t iteration) {
      store(batch, first + i, i);
      // Every variable is in a check, so an undecided one counts as an unsatisfied check.
      const bool ok = unsatisfied == 0 && !ties[i].has_guessed;
      if (batch.outcomes) *batch.outcomes[first + i] = {ok, iteration, unsatisfied, nans[i]};
      return true;
    };
    frames_.decode(~0U, rows, wants_all ? plan_.n : batch.selection.count, before_iteration,
                   retire);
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

  std::uint32_t load(const Batch& batch, std::size_t frame, std::size_t lane) {
    const std::uint8_t* const syndrome = batch.syndromes ? batch.syndromes[frame] : nullptr;
    const FrameScale scale = scales_[lane];
    if (batch.format.encoding == ENCODING_I8 && scale.magnitude != 0 && plan_.first_sent) {
      const std::span sent(reinterpret_cast<const std::int8_t*>(batch.input[frame]), plan_.sent);
      frames_.load(lane, sent, *plan_.first_sent, scale.gain, scale.magnitude, syndrome);
      return 0;
    }
    const std::uint32_t nans = read_sent(batch, frame, scale.gain, sent_);
    if (plan_.first_sent) {
      std::ranges::copy(sent_, &llrs_[*plan_.first_sent]);
    } else {
      std::ranges::transform(plan_.sources, llrs_.begin(),
                             [&](std::int32_t source) { return llr_from(sent_, source); });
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
    read_sent(batch, frame, scale.gain, sent_);
    for (std::size_t variable = 0; variable < plan_.n; ++variable) {
      const std::int32_t source = plan_.sources[variable];
      const float llr = llr_from(sent_, source);
      const float soft = frames_.soft_output(lane, posteriors[variable], llr);
      if (batch.soft) batch.soft[frame][variable] = common::soft_output_of(soft, scale.output_gain);
      if (batch.extrinsic && source >= 0)
        batch.extrinsic[frame][source] = common::soft_output_of(soft - llr, scale.output_gain);
    }
  }

  const LdpcPlan& plan_;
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
  if (request.plan.matrix()->rules.check_rule != CheckRule::sum_product)
    return std::make_unique<CpuQcKernel<std::int8_t>>(request);
  return std::make_unique<CpuQcKernel<std::int16_t>>(request);
}

}  // namespace parifold::cpu
