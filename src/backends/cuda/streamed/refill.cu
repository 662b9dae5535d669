// Between two iterations: frames that are done leave their lanes, and waiting frames enter them.
#include <algorithm>

#include "backends/cuda/device/frame_io.cuh"
#include "backends/cuda/streamed/storage.cuh"
#include "plan/ldpc/tie_break.hpp"

namespace parifold::cuda {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kTilesForABlock = 4;
// What an overflowed half is reported as.
constexpr float kLargestPosterior = 1e30F;

template <class Visit>
__device__ void for_each_bit(std::uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1)
    visit(static_cast<std::uint32_t>(__ffs(static_cast<int>(mask)) - 1));
}

// Returns the lanes whose frames are done.
__device__ std::uint32_t retire(const LdpcRules& rules, const Batch& batch, VectorFlags flags,
                                bool may_stop, LaneRecord* lanes) {
  const std::uint32_t settled = rules.early_stop && may_stop ? flags.active & ~flags.unsettled : 0;
  const std::uint32_t leaving = flags.last | settled;
  for_each_bit(flags.active, [&](std::uint32_t i) { ++lanes[i].iterations; });
  for_each_bit(leaving, [&](std::uint32_t i) {
    LaneRecord& lane = lanes[i];
    lane.leaving_frame = lane.frame;
    lane.leaving_scale = lane.scale;
    if (!batch.outcomes) return;
    store_outcome(batch.outcomes[lane.frame], {lane.unsatisfied == 0 && !lane.ties.has_guessed,
                                               lane.iterations, lane.unsatisfied, lane.nans});
  });
  return leaving;
}

// One block, with a thread for each vector.
__global__ void __launch_bounds__(kMostVectors)
    schedule(const LdpcRules rules, const StreamedState state, const Batch batch,
             std::uint64_t available, bool is_open) {
  __shared__ unsigned long long next_frame;
  __shared__ unsigned long long first_unfinished;
  __shared__ std::uint32_t ties;
  if (threadIdx.x == 0) {
    ties = 0;
    next_frame = state.counters->next_frame;
    first_unfinished = available;
  }
  __syncthreads();

  const std::uint32_t vector = threadIdx.x;
  LaneRecord* const lanes = state.lanes + vector * kVectorLanes;
  const VectorFlags before = state.flags[vector];
  const std::uint32_t leaving = retire(rules, batch, before, is_open, lanes);
  const std::uint32_t staying = before.active & ~leaving;

  const std::uint32_t open =
      min(state.open_lanes - min(state.open_lanes, vector * kVectorLanes), kVectorLanes);
  const std::uint32_t vacant = is_open ? ((1U << open) - 1) & ~staying : 0;
  std::uint64_t frame = atomicAdd(&next_frame, __popc(vacant));
  std::uint32_t fresh = 0;
  for_each_bit(vacant, [&](std::uint32_t i) {
    if (frame >= available) return;
    LaneRecord& lane = lanes[i];
    lane.frame = frame++;
    lane.ties = {};
    lane.iterations = lane.unsatisfied = lane.nans = 0;
    fresh |= 1U << i;
  });

  std::uint32_t last = 0;
  bool has_tie_next = false;
  std::uint64_t oldest = available;
  for_each_bit(staying | fresh, [&](std::uint32_t i) {
    if (lanes[i].iterations + 1 == rules.iterations) last |= 1U << i;
    if (is_time_to_seek_ties(rules, lanes[i].iterations))
      state.ties[atomicAdd(&ties, 1)] = {vector * kVectorLanes + i, Tie::kNoCheck, 0};
    has_tie_next |= is_time_to_seek_ties(rules, lanes[i].iterations + 1);
    oldest = min(oldest, lanes[i].frame);
  });
  atomicMin(&first_unfinished, oldest);
  state.leaving[vector] = static_cast<std::uint8_t>(leaving);
  state.flags[vector] = {.unsettled = 0,
                         .active = static_cast<std::uint8_t>(staying | fresh),
                         .fresh = static_cast<std::uint8_t>(fresh),
                         .last = static_cast<std::uint8_t>(last)};
  const auto needs_decisions =
      static_cast<std::uint32_t>(__syncthreads_or(has_tie_next || last != 0));
  if (threadIdx.x == 0) {
    *state.counters = {.first_unfinished = min(first_unfinished, next_frame),
                       .next_frame = min(static_cast<std::uint64_t>(next_frame), available),
                       .ties = ties,
                       .needs_decisions = needs_decisions,
                       .moves = 0,
                       .vectors_in_use = state.counters->vectors_in_use};
  }
}

// A block for each lane.
__global__ void __launch_bounds__(kThreads)
    fit_scales(const StreamedState state, const __grid_constant__ Batch batch) {
  if ((state.flags[blockIdx.x / kVectorLanes].fresh >> (blockIdx.x % kVectorLanes) & 1) == 0)
    return;
  LaneRecord& lane = state.lanes[blockIdx.x];
  const FrameScale scale = scale_of_frame(batch, lane.frame);
  if (threadIdx.x == 0) lane.scale = scale;
}

// One variable of one lane, as a frame leaves it and another enters. A warp has 32 variables in a
// row.
template <class Value>
class VariableExchange {
 public:
  __device__ VariableExchange(const StreamedPlan& plan, const StreamedState& state,
                              const Batch& batch, std::uint32_t variable)
      : state_(state),
        batch_(batch),
        variable_(variable),
        words_(static_cast<std::uint32_t>(ceil_div(plan.n, kWarpSize))),
        exists_(variable < plan.n),
        source_(exists_ ? plan.sources[variable] : kNotSent) {}

  __device__ void write_out(std::uint32_t lane_index, float posterior) const {
    const std::uint32_t ones = __ballot_sync(kWholeWarp, exists_ && posterior < 0);
    if (!exists_) return;
    if (variable_ % kWarpSize == 0) {
      state_.decisions[std::size_t{lane_index} * words_ + variable_ / kWarpSize] = __brev(ones);
    }
    if (posterior != 0 && !batch_.soft && !batch_.extrinsic) return;

    const LaneRecord& lane = state_.lanes[lane_index];
    const std::uint64_t frame = lane.leaving_frame;
    posterior = fminf(fmaxf(posterior, -kLargestPosterior), kLargestPosterior);
    if (posterior == 0 && batch_.outcomes) batch_.outcomes[frame]->ok = false;
    const FrameScale scale = lane.leaving_scale;
    if (batch_.soft)
      batch_.soft[frame][variable_] = common::soft_output_of(posterior * kLn2, scale.output_gain);
    if (batch_.extrinsic && source_ >= 0) {
      const Value prior = read_prior(batch_.format, batch_.input[frame], source_, scale.gain).llr;
      batch_.extrinsic[frame][source_] =
          common::soft_output_of((posterior - static_cast<float>(prior)) * kLn2, scale.output_gain);
    }
  }

  __device__ void prefetch(std::uint32_t lane_index) const {
    if (source_ < 0) return;
    prefetch_to_own_cache(batch_.input[state_.lanes[lane_index].frame] +
                          static_cast<std::size_t>(source_) *
                              whole_bytes_of(batch_.format.encoding));
  }

  __device__ Value read_in(std::uint32_t lane_index) const {
    LaneRecord& lane = state_.lanes[lane_index];
    const Prior prior =
        read_prior(batch_.format, batch_.input[lane.frame], source_, lane.scale.gain);
    if (prior.was_nan) atomicAdd(&lane.nans, 1);
    return prior.llr;
  }

 private:
  const StreamedState& state_;
  const Batch& batch_;
  std::uint32_t variable_;
  std::uint32_t words_;
  bool exists_;
  std::int32_t source_;
};

// A thread's rows of a tile, which are `kStep` variables apart. All their loads are in flight at
// once. Rows past the last variable repeat it.
template <class Storage, std::uint32_t kStep>
__device__ auto read_rows(const StreamedPlan& plan, const StreamedState& state,
                          std::uint32_t vector, std::uint32_t first, std::uint32_t leaving) {
  using Values = typename Storage::Values;
  using Messages = typename Storage::Messages;
  constexpr std::uint32_t kRows = kWarpSize / kStep;
  std::array<LaneVector<Values>, kRows> rows;
  std::array<std::uint32_t, kRows> edges;
  std::array<LaneVector<Messages>, kRows> messages{};
#pragma unroll
  for (std::uint32_t i = 0; i < kRows; ++i) {
    const std::uint32_t variable = min(first + i * kStep, plan.n - 1);
    edges[i] = __ldg(&plan.leaf_edges[variable]);
    rows[i] = VectorColumn<Values>(state.posteriors, state.vectors, vector)[variable];
  }
#pragma unroll
  for (std::uint32_t i = 0; i < kRows; ++i) {
    if (edges[i] != kNoLeaf && leaving != 0)
      messages[i] = VectorColumn<Messages>(state.messages, state.vectors, vector)[edges[i]];
  }
#pragma unroll
  for (std::uint32_t i = 0; i < kRows; ++i) {
    if (edges[i] != kNoLeaf) add_in_lanes<Storage>(messages[i], leaving, rows[i]);
  }
  return rows;
}

// Posteriors run along the lanes, and the caller's frames along the variables. So tiles of 32
// variables by 32 vectors are turned round in shared memory. Leaving and entering share one pass,
// as both touch the same sectors, and vectors that have neither are not touched.
template <class Storage>
__global__ void __launch_bounds__(kThreads, Storage::kFitsRegisters ? 5 : 2)
    exchange_posteriors(const __grid_constant__ StreamedPlan plan,
                        const __grid_constant__ StreamedState state,
                        const __grid_constant__ Batch batch) {
  using Value = typename Storage::Value;
  using Values = typename Storage::Values;
  constexpr std::uint32_t kWarps = kThreads / kWarpSize;
  __shared__ LaneVector<Values> tile[kWarpSize][kWarpSize + 1];

  const std::uint32_t warp_lane = threadIdx.x % kWarpSize;
  const std::uint32_t warp = threadIdx.x / kWarpSize;
  const std::uint32_t first_vector = blockIdx.y * kWarpSize;
  const std::uint32_t vector = first_vector + warp_lane;
  const std::uint32_t leaving = vector < state.vectors ? state.leaving[vector] : 0;
  const std::uint32_t fresh = vector < state.vectors ? state.flags[vector].fresh : 0;
  if (__all_sync(kWholeWarp, (leaving | fresh) == 0)) return;
  const VectorColumn<Values> posteriors(state.posteriors, state.vectors, vector);
  // Warp w looks after lane w of every vector.
  static_assert(kWarps == kVectorLanes);
  const std::uint32_t own_leaving = __ballot_sync(kWholeWarp, (leaving >> warp & 1) != 0);
  const std::uint32_t own_fresh = __ballot_sync(kWholeWarp, (fresh >> warp & 1) != 0);
  const auto lane_of = [&](std::uint32_t column) {
    return (first_vector + column) * kVectorLanes + warp;
  };

  for (std::uint32_t first = blockIdx.x * kWarpSize; first < plan.n;
       first += gridDim.x * kWarpSize) {
    const VariableExchange<Value> exchange(plan, state, batch, first + warp_lane);
    for_each_bit(own_fresh, [&](std::uint32_t column) { exchange.prefetch(lane_of(column)); });
    if ((leaving | fresh) != 0) {
      const auto rows = read_rows<Storage, kWarps>(plan, state, vector, first + warp, leaving);
#pragma unroll
      for (std::uint32_t i = 0; i < rows.size(); ++i) tile[i * kWarps + warp][warp_lane] = rows[i];
    }
    __syncthreads();

    for_each_bit(own_leaving | own_fresh, [&](std::uint32_t column) {
      Value& value = reinterpret_cast<Value*>(&tile[warp_lane][column])[warp];
      if ((own_leaving >> column & 1) != 0) exchange.write_out(lane_of(column), value);
      if ((own_fresh >> column & 1) != 0) value = exchange.read_in(lane_of(column));
    });
    __syncthreads();

#pragma unroll
    for (std::uint32_t row = warp; row < kWarpSize; row += kWarps) {
      const std::uint32_t variable = first + row;
      if (fresh == 0 || variable >= plan.n) break;
      const LaneVector<Values> cell = tile[row][warp_lane];
      posteriors[variable] = cell;
      if (!plan.rules.flooding) continue;
      const VectorColumn<Values> priors(state.priors, state.vectors, vector);
      LaneVector<Values> prior = priors[variable];
#pragma unroll
      for (int pair = 0; pair < kPairs; ++pair) {
        prior.pairs[pair] =
            Storage::merge(prior.pairs[pair], cell.pairs[pair], marks_of(fresh, pair));
      }
      priors[variable] = prior;
    }
  }
}

constexpr std::uint32_t kSyndromesForAThread = 16;

// A warp's threads run along the vectors. They take the checks in the caller's order, in which
// their bits are side by side.
__global__ void __launch_bounds__(kThreads)
    load_syndromes(const StreamedPlan plan, const StreamedState state, const Batch batch) {
  const std::uint32_t vector = blockIdx.y * kWarpSize + threadIdx.x % kWarpSize;
  const std::uint32_t first =
      (blockIdx.x * kThreads + threadIdx.x) / kWarpSize * kSyndromesForAThread;
  const std::uint32_t fresh = vector < state.vectors ? state.flags[vector].fresh : 0;
  if (fresh == 0 || first >= plan.m) return;
  const auto stored = [&](std::uint32_t i) -> std::uint8_t& {
    return state.syndromes[std::size_t{__ldg(&plan.check_places[min(first + i, plan.m - 1)])} *
                               state.vectors +
                           vector];
  };

  std::uint32_t bits[kSyndromesForAThread];
#pragma unroll
  for (std::uint32_t i = 0; i < kSyndromesForAThread; ++i) bits[i] = stored(i) & ~fresh;
  for_each_bit(fresh, [&](std::uint32_t lane) {
    const std::uint8_t* const syndrome =
        batch.syndromes[state.lanes[vector * kVectorLanes + lane].frame];
    const std::uint8_t bytes[] = {syndrome[first / 8], syndrome[min(first + 8, plan.m - 1) / 8]};
#pragma unroll
    for (std::uint32_t i = 0; i < kSyndromesForAThread; ++i)
      bits[i] |= (get_bit(bytes, i) ? 1U : 0U) << lane;
  });
#pragma unroll
  for (std::uint32_t i = 0; i < kSyndromesForAThread; ++i) {
    if (first + i < plan.m) stored(i) = static_cast<std::uint8_t>(bits[i]);
  }
}

// A thread for each byte of output.
__global__ void __launch_bounds__(kThreads)
    write_bits(const StreamedPlan plan, const StreamedState state, const Batch batch) {
  const std::size_t byte = blockIdx.x * kThreads + threadIdx.x;
  const BitSelection selection = batch.selection;
  const std::uint32_t first_vector = blockIdx.y * kWarpSize;
  const std::uint32_t own = first_vector + threadIdx.x % kWarpSize;
  const std::uint32_t changed =
      __ballot_sync(kWholeWarp, own < state.vectors && state.leaving[own] != 0);
  if (byte >= batch.bits.stride) return;
  for_each_bit(changed, [&](std::uint32_t column) {
    for_each_bit(state.leaving[first_vector + column], [&](std::uint32_t i) {
      const std::uint32_t lane = (first_vector + column) * kVectorLanes + i;
      const std::uint32_t* const words = state.decisions + lane * ceil_div(plan.n, 32);
      const auto decision = [&](std::size_t index) {
        const std::size_t variable = selection[index];
        return (words[variable / 32] >> (31 - variable % 32) & 1) != 0;
      };
      batch.bits[state.lanes[lane].leaving_frame][byte] =
          selection.positions == nullptr && 8 * byte + 8 <= selection.count
              ? static_cast<std::uint8_t>(words[byte / 4] >> (24 - 8 * (byte % 4)))
              : pack_byte(byte, selection.count, decision);
    });
  });
}

}  // namespace

void launch_refill(const StreamedPlan& plan, const StreamedState& state, const Batch& batch,
                   const StreamedStep& step, cudaStream_t stream) {
  const auto launch = [&](auto kernel, std::size_t blocks) {
    const dim3 grid(static_cast<unsigned>(blocks),
                    static_cast<unsigned>(ceil_div(state.vectors, kWarpSize)));
    kernel<<<grid, kThreads, 0, stream>>>(plan, state, batch);
  };
  schedule<<<1, state.vectors, 0, stream>>>(plan.rules.limited_to(batch.iterations), state, batch,
                                            step.available, step.is_open);
  if (!step.may_end_frames) return;
  if (step.is_open) fit_scales<<<state.open_lanes, kThreads, 0, stream>>>(state, batch);
  launch(plan.compact ? exchange_posteriors<CompactStorage> : exchange_posteriors<FloatStorage>,
         ceil_div(plan.n, kWarpSize * kTilesForABlock));
  if (batch.syndromes)
    launch(load_syndromes, ceil_div(plan.m, kThreads / kWarpSize * kSyndromesForAThread));
  if (batch.bits) launch(write_bits, ceil_div(batch.bits.stride, kThreads));
}

}  // namespace parifold::cuda
