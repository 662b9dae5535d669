// plan/ldpc/tie_break.hpp, for the lanes that the schedule has listed.
#include "backends/cuda/streamed/layer.cuh"
#include "backends/cuda/streamed/storage.cuh"
#include "plan/ldpc/tie_break.hpp"

namespace parifold::cuda {
namespace {

constexpr unsigned kThreads = 256;

template <class Storage>
class LanePosteriors {
 public:
  __device__ LanePosteriors(const StreamedPlan& plan, const StreamedState& state,
                            std::uint32_t lane)
      : plan_(plan), state_(state), vector_(lane / kVectorLanes), place_(lane % kVectorLanes) {}

  __device__ float operator()(std::uint32_t edge) const {
    const std::uint32_t variable = plan_.checks.links[edge];
    Values values = values_of(variable);
    if (const std::uint32_t own = plan_.leaf_edges[variable]; own != kNoLeaf)
      add_leafs_message<Storage>(state_, vector_, own, 1U << place_, values);
    const float2 pair = Storage::widen(values.pairs[place_ / 2]);
    return place_ % 2 == 0 ? pair.x : pair.y;
  }

  __device__ void add(std::uint32_t edge, float change) const {
    auto& value =
        reinterpret_cast<typename Storage::Value*>(&values_of(plan_.checks.links[edge]))[place_];
    value = static_cast<float>(value) + change;
  }

  __device__ CheckOfFrame<LanePosteriors> check(std::uint32_t index) const {
    return {plan_.checks.groups[index / kGroupSize], index % kGroupSize, *this};
  }

 private:
  using Values = LaneVector<typename Storage::Values>;

  __device__ Values& values_of(std::uint32_t variable) const {
    return VectorColumn<typename Storage::Values>(state_.posteriors, state_.vectors,
                                                  vector_)[variable];
  }

  const StreamedPlan& plan_;
  const StreamedState& state_;
  std::uint32_t vector_;
  std::uint32_t place_;
};

// A frame that is far from done has enough odd checks among the first few, and so costs little.
template <class Storage>
__global__ void __launch_bounds__(kThreads)
    find_odd_checks(const __grid_constant__ StreamedPlan plan,
                    const __grid_constant__ StreamedState state) {
  for (std::uint32_t entry = blockIdx.y; entry < state.counters->ties; entry += gridDim.y) {
    Tie& tie = state.ties[entry];
    const LanePosteriors<Storage> posteriors(plan, state, tie.lane);
    const volatile std::uint32_t& found = tie.odd_checks;
    for (std::uint32_t index = blockIdx.x * kThreads + threadIdx.x;
         index < plan.checks.group_count * kGroupSize && found <= MOST_ODD_CHECKS;
         index += gridDim.x * kThreads) {
      const auto check = posteriors.check(index);
      if (check.member >= check.group.count) continue;
      const std::uint32_t syndromes =
          syndromes_of(state, check.group.first_node + check.member, tie.lane / kVectorLanes);
      if (!check.is_odd((syndromes >> tie.lane % kVectorLanes & 1) != 0)) continue;
      atomicMin(&tie.first_odd_check, index);
      atomicAdd(&tie.odd_checks, 1);
    }
  }
}

template <class Storage>
__global__ void __launch_bounds__(kThreads)
    turn_decisions(const __grid_constant__ StreamedPlan plan,
                   const __grid_constant__ StreamedState state) {
  for (std::uint32_t entry = threadIdx.x; entry < state.counters->ties; entry += kThreads) {
    const Tie tie = state.ties[entry];
    TieWatch& watch = state.lanes[tie.lane].ties;
    if (!watch.note(tie.odd_checks)) continue;
    const LanePosteriors<Storage> posteriors(plan, state, tie.lane);
    posteriors.check(tie.first_odd_check).turn_the_weakest([&](std::uint32_t edge, float change) {
      posteriors.add(edge, change);
      watch.has_guessed = true;
    });
  }
}

template <class Storage>
void launch(const StreamedPlan& plan, const StreamedState& state, cudaStream_t stream) {
  constexpr unsigned kBlocksForALane = 32;
  constexpr unsigned kLanesAtOnce = 16;
  find_odd_checks<Storage>
      <<<dim3(kBlocksForALane, kLanesAtOnce), kThreads, 0, stream>>>(plan, state);
  turn_decisions<Storage><<<1, kThreads, 0, stream>>>(plan, state);
}

}  // namespace

void launch_tie_breaks(const StreamedPlan& plan, const StreamedState& state, cudaStream_t stream) {
  (plan.compact ? launch<CompactStorage> : launch<FloatStorage>)(plan, state, stream);
}

}  // namespace parifold::cuda
