#pragma once

#include <bit>
#include <memory>
#include <vector>

#include "backends/cpu/sparse/frame_lanes.hpp"
#include "core/thread_pool.hpp"
#include "plan/relay/relay.hpp"

namespace parifold::cpu {

// One thread's Relay-BP. A lane takes a new frame as soon as its own is done. A few frames take
// hundreds of times as long as the rest, so a batch's last ones go on alone, with checks in the
// lanes.
template <class T>
class RelayWorker {
 public:
  RelayWorker(const LdpcPlan& plan, const LdpcKernels<T>& kernels, bool has_frames_in_lanes)
      : plan_(plan),
        remember_(kernels.remember),
        values_(plan, kernels, has_frames_in_lanes),
        lanes_(values_.width(), {.priors = std::vector<T>(plan.n), .best = std::vector<T>(plan.n)}),
        alone_(has_frames_in_lanes ? std::make_unique<RelayWorker>(plan, kernels, false)
                                   : nullptr) {}

  void decode(const Batch& batch, WorkQueue& frames) {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) refill(batch, frames, lane, false);
    // Frames that share their input need only their syndromes.
    const bool shares_priors = batch.input.stride == 0 && !batch.noise;
    while (static_cast<std::size_t>(std::popcount(active_)) > lanes_.size() / kLanesOfALoneFrame) {
      for (std::uint32_t done = iterate(batch); done != 0; done &= done - 1)
        refill(batch, frames, static_cast<std::size_t>(std::countr_zero(done)), shares_priors);
    }
    for (; active_ != 0; active_ &= active_ - 1)
      alone_->finish(batch, *this, static_cast<std::size_t>(std::countr_zero(active_)));
  }

 private:
  // An iteration of a lone frame takes as long as one of about so many lanes.
  static constexpr std::size_t kLanesOfALoneFrame = 3;

  struct RelayLane {
    std::size_t frame = 0;
    std::uint32_t nans = 0;
    RelayProgress progress = {};
    std::vector<T> priors;
    // The posteriors of the likeliest solution so far.
    std::vector<T> best;
  };

  void refill(const Batch& batch, WorkQueue& frames, std::size_t index, bool has_priors) {
    const auto frame = frames.take();
    active_ = frame ? active_ | 1U << index : active_ & ~(1U << index);
    if (!frame) return;
    RelayLane& lane = lanes_[index];
    lane.frame = *frame;
    lane.progress = {};
    if (has_priors) return values_.load_syndrome(batch, *frame, index);
    lane.nans = values_.load(batch, *frame, index);
    std::ranges::copy(values_.posteriors_of(index), lane.priors.begin());
  }

  void finish(const Batch& batch, RelayWorker& other, std::size_t index) {
    std::swap(lanes_.front(), other.lanes_[index]);
    values_.load(batch, lanes_.front().frame, 0);
    values_.take_over(other.values_, index);
    for (active_ = 1; active_ != 0;) active_ &= ~iterate(batch);
  }

  // Returns a mask of the lanes whose frames it has written out.
  std::uint32_t iterate(const Batch& batch) {
    const std::uint32_t limit = plan_.rules.limited_to(batch.iterations).iterations;
    std::uint32_t in_first_leg = 0;
    std::uint32_t at_limit = 0;
    for (std::size_t index = 0; index < lanes_.size(); ++index) {
      const RelayProgress& progress = lanes_[index].progress;
      in_first_leg |= progress.is_in_first_leg() ? values_.mask_of(index) : 0;
      at_limit |= progress.iterations() + 1 == limit ? 1U << index : 0;
    }
    remember_(values_.state, plan_.n * lanes_.size(), in_first_leg);
    values_.iterate();
    const LaneCounts counts = values_.count_unsatisfied(active_, at_limit);

    std::uint32_t done = 0;
    for (std::uint32_t left = active_; left != 0; left &= left - 1) {
      const auto index = static_cast<std::size_t>(std::countr_zero(left));
      RelayProgress& progress = lanes_[index].progress;
      if (counts[index] == 0) weigh(index);
      if (!progress.goes_on(limit, plan_.edges)) {
        write_out(batch, index, counts[index]);
        done |= 1U << index;
      } else if (progress.starts_a_leg()) {
        values_.state.fresh |= values_.mask_of(index);
        values_.put(std::span(plan_.strengths).subspan(progress.strength_offset(), plan_.n),
                    values_.state.strengths, index);
      }
    }
    return done;
  }

  void weigh(std::size_t index) {
    RelayLane& lane = lanes_[index];
    const std::span<const T> posteriors = values_.posteriors_of(index);
    const T certain = HeldLlrs<T>{kUnitsPerNat<T>}.held(CERTAIN_LLR);
    WordWeight word;
    for (std::size_t i = 0; i < plan_.n; ++i) word.add(lane.priors[i], posteriors[i], certain);
    if (word.faults == 0 && lane.progress.add_solution(word.weight))
      std::ranges::copy(posteriors, lane.best.begin());
  }

  void write_out(const Batch& batch, std::size_t index, std::uint32_t unsatisfied) {
    const RelayLane& lane = lanes_[index];
    const bool ok = lane.progress.has_a_solution();
    values_.store(batch, lane.frame, ok ? lane.best : values_.posteriors_of(index),
                  {ok, lane.progress.iterations(), ok ? 0 : unsatisfied, lane.nans});
  }

  const LdpcPlan& plan_;
  decltype(LdpcKernels<T>::remember) remember_;
  FrameLanes<T> values_;
  std::vector<RelayLane> lanes_;
  // Null if this one has checks in the lanes.
  std::unique_ptr<RelayWorker> alone_;
  // A mask of the lanes that hold a frame.
  std::uint32_t active_ = 0;
};

}  // namespace parifold::cpu
