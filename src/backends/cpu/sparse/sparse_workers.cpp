#include "backends/cpu/sparse/sparse_workers.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "backends/cpu/sparse/fixed_point.hpp"
#include "backends/host/host_ties.hpp"
#include "core/os/system.hpp"

namespace parifold::cpu {
namespace {

template <class T>
constexpr float kUnitsPerNat = std::is_integral_v<T> ? kLog2E * kStepsPerLog2 : kLog2E;

template <class T>
void seek_a_tie_in_lane(const LdpcPlan& plan, const Batch& batch, std::size_t frame, TieWatch& ties,
                        T* posteriors, std::size_t width) {
  seek_a_tie(plan, batch, frame, ties, posteriors, width, kUnitsPerNat<T>,
             [&](std::uint32_t variable, T value) { posteriors[variable * width] = value; });
}

// How many values each array has, with room for a vector at its last one.
struct ArraySizes {
  std::size_t posteriors;
  std::size_t priors;
  std::size_t messages;
  std::size_t scratch;
  std::size_t gathered;

  ArraySizes(const LdpcPlan& plan, std::size_t width)
      : posteriors(padded(plan.n * width)),
        priors(plan.rules.flooding ? posteriors : 0),
        messages(padded(plan.edges * width)),
        scratch(padded(2 * kVectorsAtOnce * kMostLanes * plan.checks.largest_degree + kGroupSize)),
        gathered(padded(std::size_t{kGroupSize} *
                        std::max(plan.checks.largest_degree, plan.variables.largest_degree))) {}

  static std::size_t padded(std::size_t size) { return round_up(size, kMostLanes) + kMostLanes; }
  std::size_t total() const { return posteriors + priors + messages + scratch + gathered; }
};

}  // namespace

template <class T>
LaneMemory<T>::LaneMemory(const LdpcPlan& plan, std::size_t width) : syndromes_(plan.m) {
  const ArraySizes sizes(plan, width);
  values_ = hwy::AllocateAligned<T>(sizes.total());
  if (!values_) throw std::bad_alloc();
  T* next = values_.get();
  prefer_huge_pages(next, sizes.total() * sizeof(T));
  std::fill_n(next, sizes.total(), T{0});
  const auto take = [&](std::size_t size) {
    return size == 0 ? nullptr : std::exchange(next, next + size);
  };
  state = {.posteriors = take(sizes.posteriors),
           .messages = take(sizes.messages),
           .priors = take(sizes.priors),
           .syndromes = syndromes_.data(),
           .scratch = take(sizes.scratch),
           .gathered = take(sizes.gathered),
           .fresh = 0};
}

template <class T>
std::size_t LaneMemory<T>::bytes(const LdpcPlan& plan, std::size_t width) {
  return ArraySizes(plan, width).total() * sizeof(T);
}

template <class T>
ChecksInLanesWorker<T>::ChecksInLanesWorker(const LdpcPlan& plan, const LdpcKernels<T>& kernels)
    : plan_(plan),
      kernels_(kernels.checks_in_lanes),
      memory_(plan, 1),
      frame_(plan, kUnitsPerNat<T>) {}

template <class T>
void ChecksInLanesWorker<T>::decode(const Batch& batch, std::size_t frame) {
  LaneState<T>& state = memory_.state;
  const std::span posteriors(state.posteriors, plan_.n);
  Outcome outcome;
  TieWatch ties;
  outcome.nans = frame_.load(batch, frame, posteriors);
  known_.load(0, posteriors);
  if (plan_.rules.flooding) std::ranges::copy(posteriors, state.priors);
  std::fill_n(state.messages, plan_.edges, T{0});
  load_syndrome(batch.syndromes ? batch.syndromes[frame] : nullptr);

  while (true) {
    if (is_time_to_seek_ties(plan_.rules, outcome.iterations))
      seek_a_tie_in_lane(plan_, batch, frame, ties, state.posteriors, 1);
    kernels_.iterate(plan_, state);
    known_.restore(state.posteriors, 1);
    const bool last = ++outcome.iterations == plan_.rules.iterations;
    if (!last && !plan_.rules.early_stop) continue;
    outcome.unsatisfied = kernels_.count_unsatisfied(plan_, state, 1, last ? 1 : 0).front();
    if (last || outcome.unsatisfied == 0) break;
  }
  outcome.ok = !ties.has_guessed;
  frame_.store(batch, frame, posteriors, outcome);
}

template <class T>
void ChecksInLanesWorker<T>::load_syndrome(const std::uint8_t* syndrome) {
  std::ranges::transform(plan_.checks.groups, memory_.state.syndromes, [&](const NodeGroup& group) {
    std::uint32_t mask = 0;
    for (std::uint32_t member = 0; syndrome != nullptr && member < group.count; ++member) {
      mask |= (get_bit(syndrome, plan_.checks.nodes[group.first_node + member]) ? 1U : 0U)
              << member;
    }
    return mask;
  });
}

template <class T>
FramesInLanesWorker<T>::FramesInLanesWorker(const LdpcPlan& plan, const LdpcKernels<T>& kernels)
    : plan_(plan),
      kernels_(kernels.frames_in_lanes),
      memory_(plan, kernels.lanes),
      frame_(plan, kUnitsPerNat<T>),
      lanes_(kernels.lanes),
      llrs_(plan.n) {}

template <class T>
void FramesInLanesWorker<T>::decode(const Batch& batch, WorkQueue& frames) {
  const LdpcRules& rules = plan_.rules;
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) refill(batch, frames, lane);
  while (active_ != 0) {
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      if ((active_ >> lane & 1) != 0 &&
          is_time_to_seek_ties(rules, lanes_[lane].outcome.iterations))
        seek_a_tie_in_lane(plan_, batch, lanes_[lane].frame, lanes_[lane].ties,
                           memory_.state.posteriors + lane, lanes_.size());
    }
    kernels_.iterate(plan_, memory_.state);
    known_.restore(memory_.state.posteriors, lanes_.size());
    memory_.state.fresh = 0;

    std::uint32_t at_limit = 0;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (++lanes_[lane].outcome.iterations == rules.iterations) at_limit |= active_ & 1U << lane;
    }
    const std::uint32_t tested = rules.early_stop ? active_ : at_limit;
    if (tested == 0) continue;
    const LaneCounts counts = kernels_.count_unsatisfied(plan_, memory_.state, tested, at_limit);
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      const std::uint32_t may_leave = counts[lane] == 0 ? tested : at_limit;
      if ((may_leave & 1U << lane) == 0) continue;
      lanes_[lane].outcome.unsatisfied = counts[lane];
      write_out(batch, lane);
      refill(batch, frames, lane);
    }
  }
}

template <class T>
void FramesInLanesWorker<T>::refill(const Batch& batch, WorkQueue& frames, std::size_t lane) {
  const std::uint32_t bit = 1U << lane;
  const auto frame = frames.take();
  active_ = frame ? active_ | bit : active_ & ~bit;
  if (!frame) return;

  LaneState<T>& state = memory_.state;
  const std::size_t width = lanes_.size();
  lanes_[lane] = {*frame, {.nans = frame_.load(batch, *frame, llrs_)}};
  known_.load(lane, llrs_);
  state.fresh |= bit;
  for (T* const array : {state.posteriors, state.priors}) {
    if (array == nullptr) continue;
    for (std::size_t i = 0; i < llrs_.size(); ++i) array[i * width + lane] = llrs_[i];
  }

  if (!batch.syndromes && (with_syndrome_ & bit) == 0) return;
  with_syndrome_ = batch.syndromes ? with_syndrome_ | bit : with_syndrome_ & ~bit;
  for (std::size_t check = 0; check < plan_.m; ++check) {
    const bool odd = batch.syndromes && get_bit(batch.syndromes[*frame], plan_.checks.nodes[check]);
    state.syndromes[check] = (state.syndromes[check] & ~bit) | (odd ? bit : 0);
  }
}

template <class T>
void FramesInLanesWorker<T>::write_out(const Batch& batch, std::size_t lane) {
  const T* const posteriors = memory_.state.posteriors + lane;
  const std::size_t width = lanes_.size();
  for (std::size_t i = 0; i < llrs_.size(); ++i) llrs_[i] = posteriors[i * width];
  lanes_[lane].outcome.ok = !lanes_[lane].ties.has_guessed;
  frame_.store(batch, lanes_[lane].frame, llrs_, lanes_[lane].outcome);
}

template class LaneMemory<std::int16_t>;
template class LaneMemory<float>;
template class ChecksInLanesWorker<std::int16_t>;
template class ChecksInLanesWorker<float>;
template class FramesInLanesWorker<std::int16_t>;
template class FramesInLanesWorker<float>;

}  // namespace parifold::cpu
