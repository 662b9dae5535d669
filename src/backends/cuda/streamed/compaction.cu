// Once a batch has no more frames to let in, those that are left thin out, but still touch nearly
// every line of memory. So they move together, which costs about a third of an iteration.
#include "backends/cuda/streamed/storage.cuh"

namespace parifold::cuda {
namespace {

constexpr unsigned kThreads = 256;
constexpr std::uint32_t kNoLane = ~0U;

// The order in which lines are kept. Where each half of a row has its own launches, they take
// turns.
__device__ std::uint32_t rank_of(std::uint32_t line, std::uint32_t lines, bool has_halves) {
  if (!has_halves) return line;
  return line < lines / 2 ? 2 * line : min(2 * (line - lines / 2) + 1, lines - 1);
}

// One block, with a thread for each vector. It moves the lanes' records and flags.
__global__ void __launch_bounds__(kMostVectors)
    choose_moves(const StreamedState state, std::uint64_t frames, bool has_halves) {
  constexpr std::uint32_t kLineLanes = kLineVectors * kVectorLanes;
  __shared__ std::uint16_t movers[kMostVectors * kVectorLanes];
  __shared__ VectorFlags flags[kMostVectors];
  __shared__ std::uint32_t active_lanes;
  __shared__ std::uint32_t mover_count;
  __shared__ std::uint32_t placed;
  const std::uint32_t vector = threadIdx.x;
  VectorFlags own = flags[vector] = state.flags[vector];
  if (vector == 0) active_lanes = mover_count = placed = state.counters->moves = 0;
  if (state.counters->next_frame != frames) return;
  __syncthreads();
  atomicAdd(&active_lanes, __popc(own.active));
  bool is_in_busy_line = false;
  for (std::uint32_t i = 0; i < kLineVectors; ++i) is_in_busy_line |= flags[vector ^ i].active != 0;
  const std::uint32_t busy_lines = __syncthreads_count(is_in_busy_line) / kLineVectors;
  const std::uint32_t needed_lines = (active_lanes + kLineLanes - 1) / kLineLanes;
  if (4 * needed_lines > 3 * busy_lines) return;

  const bool is_kept =
      rank_of(vector / kLineVectors, state.vectors / kLineVectors, has_halves) < needed_lines;
  for (std::uint32_t i = 0; i < kVectorLanes && !is_kept; ++i) {
    if ((own.active >> i & 1) != 0)
      movers[atomicAdd(&mover_count, 1)] = static_cast<std::uint16_t>(vector * kVectorLanes + i);
  }
  __syncthreads();
  for (std::uint32_t i = 0; i < kVectorLanes; ++i) {
    const std::uint32_t lane = vector * kVectorLanes + i;
    const std::uint32_t turn =
        is_kept && (own.active >> i & 1) == 0 ? atomicAdd(&placed, 1) : kNoLane;
    const std::uint32_t from = state.moves_from[lane] = turn < mover_count ? movers[turn] : kNoLane;
    if (from == kNoLane) continue;
    state.lanes[lane] = state.lanes[from];
    for (const auto mask : {&VectorFlags::active, &VectorFlags::fresh, &VectorFlags::last})
      own.*mask |= static_cast<std::uint8_t>(
          (flags[from / kVectorLanes].*mask >> from % kVectorLanes & 1) << i);
  }
  state.flags[vector] = is_kept ? own : VectorFlags{};
  if (vector != 0) return;
  state.counters->moves = mover_count;
  state.counters->vectors_in_use =
      (has_halves ? (needed_lines + 1) / 2 : needed_lines) * kLineVectors;
}

// The frames that move into one vector. x runs over vectors, and y over rows.
class Arrivals {
 public:
  __device__ explicit Arrivals(const StreamedState& state)
      : vectors_(state.vectors), vector_(blockIdx.y * blockDim.x + threadIdx.x) {
#pragma unroll
    for (std::uint32_t i = 0; i < kVectorLanes; ++i)
      from_[i] = vector_ < vectors_ ? state.moves_from[vector_ * kVectorLanes + i] : kNoLane;
  }

  __device__ bool any() const {
    bool any = false;
#pragma unroll
    for (const std::uint32_t from : from_) any |= from != kNoLane;
    return any;
  }

  // `Lane` is an unsigned type of the size of one lane's value.
  template <class Lane>
  __device__ void move_values(void* array, std::uint32_t rows) const {
    using Vector = LaneVector<Lane, kVectorLanes>;
    move(static_cast<Vector*>(array), rows, [&](Vector& own, const Vector* row, std::uint32_t i) {
      own.pairs[i] = reinterpret_cast<const Lane*>(row)[from_[i]];
    });
  }

  __device__ void move_bits(std::uint8_t* array, std::uint32_t rows) const {
    move(array, rows, [&](std::uint8_t& own, const std::uint8_t* row, std::uint32_t i) {
      const unsigned bit = row[from_[i] / kVectorLanes] >> from_[i] % kVectorLanes & 1;
      own = static_cast<std::uint8_t>((own & ~(1U << i)) | bit << i);
    });
  }

 private:
  // Several rows are read before any is written. Past the last, that one is repeated.
  template <class Vector, class Take>
  __device__ void move(Vector* array, std::uint32_t rows, Take take) const {
    constexpr std::uint32_t kAtOnce = 4;
    const auto row = [&](std::uint32_t index) {
      return array + std::size_t{min(index, rows - 1)} * vectors_;
    };
    for (std::uint32_t first = (blockIdx.x * blockDim.y + threadIdx.y) * kAtOnce; first < rows;
         first += gridDim.x * blockDim.y * kAtOnce) {
      Vector own[kAtOnce];
#pragma unroll
      for (std::uint32_t j = 0; j < kAtOnce; ++j) {
        own[j] = row(first + j)[vector_];
#pragma unroll
        for (std::uint32_t i = 0; i < kVectorLanes; ++i) {
          if (from_[i] != kNoLane) take(own[j], row(first + j), i);
        }
      }
#pragma unroll
      for (std::uint32_t j = 0; j < kAtOnce; ++j) row(first + j)[vector_] = own[j];
    }
  }

  std::uint32_t vectors_;
  std::uint32_t vector_;
  std::uint32_t from_[kVectorLanes];
};

template <class Value, class Message>
__global__ void __launch_bounds__(kThreads)
    move_frames(const __grid_constant__ StreamedPlan plan, const StreamedState state) {
  if (state.counters->moves == 0) return;
  const Arrivals arrivals(state);
  if (!arrivals.any()) return;
  arrivals.move_values<Value>(state.posteriors, plan.n);
  if (plan.rules.flooding) arrivals.move_values<Value>(state.priors, plan.n);
  arrivals.move_values<Message>(state.messages, plan.edges);
  arrivals.move_bits(state.syndromes, plan.m);
}

}  // namespace

void launch_compaction(const StreamedPlan& plan, const StreamedState& state, std::size_t frames,
                       bool has_halves, cudaStream_t stream) {
  constexpr unsigned kWidth = 4 * kLineVectors;
  if (state.vectors <= kLineVectors) return;
  choose_moves<<<1, state.vectors, 0, stream>>>(state, frames, has_halves);
  const auto kernel = plan.compact ? move_frames<std::uint16_t, std::uint8_t>
                                   : move_frames<std::uint32_t, std::uint32_t>;
  const dim3 grid(4 * plan.multiprocessors, static_cast<unsigned>(ceil_div(state.vectors, kWidth)));
  kernel<<<grid, dim3(kWidth, kThreads / kWidth), 0, stream>>>(plan, state);
}

}  // namespace parifold::cuda
