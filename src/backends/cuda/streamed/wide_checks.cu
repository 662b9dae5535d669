// Checks that are too wide for registers. A block copies one's rows to shared memory, makes both
// passes there with a thread for each pair of lanes, and copies them back. So device memory sees
// each row once, and whole: in pieces, it is a third slower.
#include "backends/cuda/device/cache_policy.cuh"
#include "backends/cuda/device/frame_io.cuh"
#include "backends/cuda/streamed/checks.cuh"
#include "backends/cuda/streamed/layer.cuh"

namespace parifold::cuda {
namespace {

using WideValues = CompactStorage::Values;
using WideMessages = CompactStorage::Messages;

constexpr unsigned kThreads = kWarpSize * kPairs;

// A block has a warp's width of tasks. Each is a vector of one check.
struct WideRow {
  LaneVector<WideValues> posteriors[kWarpSize];
  LaneVector<WideMessages> messages[kWarpSize];
};
static_assert(sizeof(WideRow) == kWideRowBytes);

struct Task {
  std::uint32_t member;
  std::uint32_t vector;

  __device__ Task(const LayerPart& part, std::uint32_t index)
      : member(index / part.vectors), vector(part.first_vector + index % part.vectors) {}
};

// A warp copies every few rows, and a lane its task's part of them.
class Copier {
 public:
  __device__ Copier(const StreamedPlan& plan, const StreamedState& state, NodeGroup group,
                    Task task, WideRow* rows)
      : links_(plan.checks.links),
        posteriors_(state.posteriors, state.vectors, task.vector),
        messages_(state.messages, state.vectors, task.vector),
        group_(group),
        first_edge_(group.first_link + task.member),
        edges_(plan.wide_edges[(group.first_node + min(task.member, group.count - 1)) * kWideWarps +
                               threadIdx.x / kWarpSize]),
        rows_(rows) {}

  __device__ void fetch_messages() const {
    for (std::uint32_t j = threadIdx.x / kWarpSize; j < group_.degree; j += kWarps) {
      prefetch_line(&links_[edge_of(j)]);
      passing_.fetch(rows_[j].messages[lane_], messages_[edge_of(j)]);
    }
  }

  __device__ void fetch_posteriors() const {
    for_each_row([&](std::uint32_t j, std::uint32_t variable) {
      if (is_in(edges_.are_kept, j)) {
        keeping_.fetch(rows_[j].posteriors[lane_], posteriors_[variable]);
      } else {
        passing_.fetch(rows_[j].posteriors[lane_], posteriors_[variable]);
      }
    });
  }

  template <bool kLayered>
  __device__ void store() const {
    for_each_row([&](std::uint32_t j, std::uint32_t variable) {
      passing_.store(messages_[edge_of(j)], rows_[j].messages[lane_]);
      if (!kLayered) return;
      if (is_in(edges_.are_kept, j)) {
        keeping_.store(posteriors_[variable], rows_[j].posteriors[lane_]);
      } else {
        passing_.store(posteriors_[variable], rows_[j].posteriors[lane_]);
      }
    });
  }

  // Of the variables that this check is the last to change. Returns the lanes in which any of them
  // is undecided.
  __device__ std::uint32_t store_signs(std::uint8_t* stored) const {
    std::uint32_t undecided = 0;
#pragma unroll 1
    for (std::uint32_t left = edges_.are_last; left != 0; left &= left - 1) {
      const std::uint32_t j =
          (__ffs(static_cast<int>(left)) - 1) * kWarps + threadIdx.x / kWarpSize;
      const LaneVector<WideValues> values = rows_[j].posteriors[lane_];
      std::uint32_t signs = 0;
#pragma unroll
      for (int pair = 0; pair < kPairs; ++pair) {
        signs |= lanes_of(CompactStorage::signs(values.pairs[pair]), pair);
        undecided |= lanes_of(CompactStorage::zeros(values.pairs[pair]), pair);
      }
      stored[std::size_t{__ldg(&links_[edge_of(j)])} * kSignVectors] =
          static_cast<std::uint8_t>(signs);
    }
    return undecided;
  }

 private:
  static constexpr std::uint32_t kWarps = kThreads / kWarpSize;

  static_assert(kWarps == kWideWarps);

  static __device__ bool is_in(std::uint32_t mask, std::uint32_t j) {
    return (mask >> j / kWarps & 1) != 0;
  }

  __device__ std::uint32_t edge_of(std::uint32_t j) const { return first_edge_ + j * group_.count; }

  // Many links are loaded before any is used.
  template <class Visit>
  __device__ void for_each_row(Visit visit) const {
    constexpr std::uint32_t kAhead = 8;
    for (std::uint32_t first = threadIdx.x / kWarpSize; first < group_.degree;
         first += kAhead * kWarps) {
      std::uint32_t variables[kAhead];
#pragma unroll
      for (std::uint32_t i = 0; i < kAhead; ++i)
        variables[i] = __ldg(&links_[edge_of(min(first + i * kWarps, group_.degree - 1))]);
#pragma unroll
      for (std::uint32_t i = 0; i < kAhead; ++i) {
        if (first + i * kWarps < group_.degree) visit(first + i * kWarps, variables[i]);
      }
    }
  }

  const std::uint32_t* links_;
  VectorColumn<WideValues> posteriors_;
  VectorColumn<WideMessages> messages_;
  NodeGroup group_;
  std::uint32_t first_edge_;
  WideEdges edges_;
  CachePolicy passing_ = CachePolicy::evict_first();
  CachePolicy keeping_ = CachePolicy::evict_normal();
  WideRow* rows_;
  std::uint32_t lane_ = threadIdx.x % kWarpSize;
};

// Returns the lanes that it found unsettled.
template <class Rule, bool kLayered>
__device__ std::uint32_t update_own_pair(const LdpcRules& rules, WideRow* rows,
                                         std::uint32_t degree, std::uint32_t syndromes,
                                         std::uint32_t fresh) {
  const int pair = static_cast<int>(threadIdx.x % kPairs);
  const auto edge = [&](std::uint32_t j) {
    return PairEdge<CompactStorage, kLayered>{rows[j].posteriors[threadIdx.x / kPairs].pairs[pair],
                                              rows[j].messages[threadIdx.x / kPairs].pairs[pair]};
  };
  PairCheck<CompactStorage, Rule, kLayered> check;
  check.start(syndromes, fresh, pair);
  for (std::uint32_t first = 0; first < degree; first += 64) {
    if (first != 0) check.keep_in_range();
#pragma unroll 4
    for (std::uint32_t j = first; j < min(first + 64, degree); ++j) check.absorb(edge(j));
  }
  check.finish(rules, degree);
  // The compiler would not move a load above the store before it.
  const auto emit = [&]<int kEdges>(std::uint32_t first, Degree<kEdges> /*count*/) {
    WideValues posteriors[kEdges];
    WideMessages messages[kEdges];
#pragma unroll
    for (int i = 0; i < kEdges; ++i) {
      posteriors[i] = edge(first + i).posteriors;
      messages[i] = edge(first + i).messages;
      check.emit({posteriors[i], messages[i]});
    }
#pragma unroll
    for (int i = 0; i < kEdges; ++i) {
      edge(first + i).posteriors = posteriors[i];
      edge(first + i).messages = messages[i];
    }
  };
  std::uint32_t j = 0;
#pragma unroll 1
  for (; j + 4 <= degree; j += 4) emit(j, Degree<4>());
#pragma unroll 1
  for (; j < degree; ++j) emit(j, Degree<1>());
  return check.unsettled(pair);
}

template <class Rule, bool kLayered>
__global__ void __launch_bounds__(kThreads, 8)
    update_wide_checks(const __grid_constant__ StreamedPlan plan, const StreamedState state,
                       LayerPart part, std::uint32_t blocks) {
  extern __shared__ uint4 room[];
  WideRow* const rows = reinterpret_cast<WideRow*>(room);
  const NodeGroup group = plan.checks.groups[part.layer.first_group + blockIdx.x / blocks];
  // With shorter rows, a block takes several checks, and the last blocks of a group take none.
  if (const std::uint32_t used = state.counters->vectors_in_use; used != 0)
    part.vectors = min(part.vectors, used);
  if (blockIdx.x % blocks >= part.vectors) return await_the_launch_before();
  const Task copied(part, blockIdx.x % blocks * kWarpSize + threadIdx.x % kWarpSize);
  const Task updated(part, blockIdx.x % blocks * kWarpSize + threadIdx.x / kPairs);
  const auto flags_of = [&](Task task) {
    return task.member < group.count ? state.flags[task.vector] : VectorFlags{};
  };
  const Copier copier(plan, state, group, copied, rows);

  // No other layer touches these messages, or says which lanes are active.
  // Memory is slower at a part of a line than at all of it, so idle vectors go along with their
  // neighbours.
  const unsigned active = __ballot_sync(kWholeWarp, flags_of(copied).active != 0);
  const bool copies =
      copied.member < group.count &&
      (active >> (threadIdx.x % kWarpSize & ~(kLineVectors - 1)) & ((1U << kLineVectors) - 1)) != 0;
  if (copies) copier.fetch_messages();
  await_the_launch_before();
  if (copies) copier.fetch_posteriors();
  __pipeline_commit();
  const VectorFlags flags = flags_of(updated);
  const std::uint32_t syndromes =
      flags.active != 0 ? syndromes_of(state, group.first_node + updated.member, updated.vector)
                        : 0;
  __pipeline_wait_prior(0);
  __syncthreads();

  const std::uint32_t unsettled =
      flags.active != 0
          ? update_own_pair<Rule, kLayered>(plan.rules, rows, group.degree, syndromes, flags.fresh)
          : 0;
  __syncthreads();
  if (copies) copier.template store<kLayered>();
  if (!plan.tests_signs) {
    report_unsettled(state, updated.vector, flags, unsettled);
  } else if (copies && needs_decisions(state, part.is_open)) {
    report_unsettled(state, copied.vector, flags_of(copied),
                     copier.store_signs(signs_of(plan, state, copied.vector)));
  }
}

LayerKernel kernel_for(const LdpcRules& rules) {
  return with_rule(rules.check_rule, [&]<class Rule>() -> LayerKernel {
    return rules.flooding ? update_wide_checks<Rule, false> : update_wide_checks<Rule, true>;
  });
}

}  // namespace

cudaError_t prepare_wide_checks(const StreamedPlan& plan) {
  return cudaFuncSetAttribute(kernel_for(plan.rules), cudaFuncAttributeMaxDynamicSharedMemorySize,
                              static_cast<int>(plan.widest_degree * sizeof(WideRow)));
}

void launch_wide_checks(const StreamedPlan& plan, const StreamedState& state, const LayerPart& part,
                        cudaStream_t stream) {
  static_assert(kGroupSize == kWarpSize, "a group has a block for each vector");
  launch_layer(kernel_for(plan.rules),
               {.gridDim = part.layer.groups,
                .blockDim = kThreads,
                .dynamicSmemBytes = part.layer.largest_degree * sizeof(WideRow),
                .stream = stream},
               plan, state, part, part.vectors);
}

}  // namespace parifold::cuda
