// One iteration over all slots.
#include <algorithm>

#include "backends/cuda/streamed_checks.cuh"

namespace parifold::cuda {
namespace {

constexpr unsigned kThreads = 128;
// Checks of up to each of these degrees have a kernel that needs fewer registers.
constexpr int kLeastDegree = 4;
constexpr int kLowDegree = 6;
static_assert(kMostSharedDegree == kMostInRegisters * kWarpSize);

__host__ __device__ std::uint32_t lanes_for(std::uint32_t degree) {
  std::uint32_t lanes = 1;
  while (lanes * kMostInRegisters < degree) lanes *= 2;
  return lanes;
}

// x runs over bundles, and y over the members of a group.
struct Geometry {
  dim3 grid;
  dim3 block;
};

Geometry geometry(const SlotState& state, std::uint32_t groups) {
  unsigned width = 1;
  while (width < std::min(state.bundles, 32U)) width *= 2;
  return {dim3(groups, static_cast<unsigned>(ceil_div(state.bundles, width))),
          dim3(width, std::min(kThreads / width, kGroupSize))};
}

__device__ std::uint32_t own_bundle() { return blockIdx.y * blockDim.x + threadIdx.x; }

__device__ BundleFlags own_flags(const SlotState& state) {
  return own_bundle() < state.bundles ? state.flags[own_bundle()] : BundleFlags{};
}

// Most threads have nothing to add, and find that out without an atomic.
__device__ void report_unsettled(const SlotState& state, std::uint32_t bundle, BundleFlags flags,
                                 std::uint32_t slots) {
  slots &= flags.active & ~flags.unsettled;
  auto* const word = reinterpret_cast<std::uint32_t*>(&state.flags[bundle]);
  if (slots != 0 && (slots & ~*static_cast<volatile std::uint32_t*>(word)) != 0)
    atomicOr(word, slots);
}

// A layer's kernel may be started before the one before it has ended, which hides the gap between
// them. Every thread must call this before it touches the slots, or returns.
__device__ void await_the_layer_before() {
#if __CUDA_ARCH__ >= 900
  cudaTriggerProgrammaticLaunchCompletion();
  cudaGridDependencySynchronize();
#endif
}

__device__ std::uint32_t syndromes_of(const SlotState& state, std::size_t check,
                                      std::uint32_t bundle) {
  return state.syndromes[check * state.bundles + bundle];
}

// A thread takes whole checks: in registers up to degree kLargest or, if that is 0, in two passes.
// A group is shared out among `parts` blocks: short blocks leave less of the card idle at the end.
template <class Storage, class Rule, bool kLayered, int kLargest>
__global__ void __launch_bounds__(kThreads, kLargest == kLeastDegree ? 6
                                            : kLargest == 0          ? 3
                                                                     : 4)
    update_checks(const __grid_constant__ StreamedPlan plan, const SlotState state,
                  std::uint32_t first_group, std::uint32_t parts) {
  const std::uint32_t index = first_group + blockIdx.x / parts;
  const NodeGroup group = plan.checks.groups[index];
  const bool has_leaves = kLayered && plan.ends_in_leaf[index] != 0;
  await_the_layer_before();
  const BundleFlags flags = own_flags(state);
  if (flags.active == 0) return;
  const CheckUpdater<Storage, Rule, kLayered> updater(plan, state, own_bundle(), flags.fresh);
  std::uint32_t unsettled = 0;
#pragma unroll 1
  for (std::uint32_t member = blockIdx.x % parts * blockDim.y + threadIdx.y; member < group.count;
       member += parts * blockDim.y) {
    const CheckEdges edges{group.first_link + member, group.count, has_leaves};
    const std::uint32_t syndromes = syndromes_of(state, group.first_node + member, own_bundle());
    with_degree<kLargest>(
        group.degree,
        [&](auto degree) {
          unsettled |=
              updater.template in_registers<decltype(degree)::kDegree>(edges, syndromes, OneLane());
        },
        [&] {
          // Of the low degrees, only the empty check comes here.
          unsettled |= kLargest != 0 ? syndromes
                                     : updater.in_two_passes(group.degree, edges.first,
                                                             edges.stride, syndromes);
        });
  }
  report_unsettled(state, own_bundle(), flags, unsettled);
}

// As many lanes of a warp share a check as it takes to hold it in registers, so that it is read
// only once. A group has `parts` blocks.
template <class Rule, bool kLayered>
__global__ void __launch_bounds__(kThreads, 4)
    update_wide_checks(const __grid_constant__ StreamedPlan plan, const SlotState state,
                       std::uint32_t first_group, std::uint32_t parts) {
  const std::uint32_t index = first_group + blockIdx.x / parts;
  const NodeGroup group = plan.checks.groups[index];
  const bool has_leaves = kLayered && plan.ends_in_leaf[index] != 0;
  const std::uint32_t sharing = lanes_for(group.degree);
  const std::uint32_t distance = kWarpSize / sharing;
  const std::uint32_t lane = threadIdx.x % kWarpSize;
  const std::uint32_t task =
      (blockIdx.x % parts * kThreads + threadIdx.x) / kWarpSize * distance + lane % distance;
  const std::uint32_t member = task / state.bundles;
  const std::uint32_t bundle = task % state.bundles;
  await_the_layer_before();
  const BundleFlags flags = state.flags[bundle];
  const bool has_work = member < group.count && flags.active != 0;
  const SeveralLanes lanes{__ballot_sync(kWholeWarp, has_work), distance};
  if (!has_work) return;

  // The check's lanes take its edges in turn.
  const std::uint32_t turn = lane / distance;
  const std::uint32_t rounds = (group.degree + sharing - 1) / sharing;
  const std::uint32_t last = (rounds - 1) * sharing + turn;
  const CheckEdges edges{.first = group.first_link + turn * group.count + member,
                         .stride = sharing * group.count,
                         .last_is_leaf = has_leaves && last == group.degree - 1,
                         .last_is_absent = last >= group.degree};
  const CheckUpdater<CompactStorage, Rule, kLayered> updater(plan, state, bundle, flags.fresh);
  const std::uint32_t syndromes = syndromes_of(state, group.first_node + member, bundle);
  with_degree<kMostInRegisters, kLeastDegree + 1>(
      rounds,
      [&](auto count) {
        report_unsettled(
            state, bundle, flags,
            updater.template in_registers<decltype(count)::kDegree>(edges, syndromes, lanes));
      },
      [] {});
}

template <class Storage>
__global__ void __launch_bounds__(kThreads)
    update_variables(const StreamedPlan plan, const SlotState state) {
  using Values = typename Storage::Values;
  const NodeGroup group = plan.variables.groups[blockIdx.x];
  const BundleFlags flags = own_flags(state);
  if (flags.active == 0) return;
  const Column<Values> posteriors(state.posteriors, state.bundles, own_bundle());
  const Column<Values> priors(state.priors, state.bundles, own_bundle());
  const Column<typename Storage::Messages> messages(state.messages, state.bundles, own_bundle());

  std::uint32_t unsettled = 0;
  for (std::uint32_t member = threadIdx.y; member < group.count; member += blockDim.y) {
    const std::uint32_t variable = plan.variables.nodes[group.first_node + member];
    const Bundle<Values> prior = priors[variable];
    Bundle<Values> posterior = posteriors[variable];
    float2 sums[kPairs];
#pragma unroll
    for (int pair = 0; pair < kPairs; ++pair) sums[pair] = Storage::widen(prior.pairs[pair]);
#pragma unroll 4
    for (std::uint32_t j = 0; j < group.degree; ++j) {
      const auto message =
          messages[plan.variables.links[group.first_link + j * group.count + member]];
#pragma unroll
      for (int pair = 0; pair < kPairs; ++pair) {
        sums[pair] =
            FloatStorage::add(sums[pair], Storage::widen(Storage::expand(message.pairs[pair])));
      }
    }
#pragma unroll
    for (int pair = 0; pair < kPairs; ++pair) {
      const Values after = Storage::narrow(sums[pair]);
      const std::uint32_t flips = Storage::signs(posterior.pairs[pair]) ^ Storage::signs(after);
      unsettled |= slots_of(flips | (group.degree != 0 ? Storage::zeros(after) : 0), pair);
      posterior.pairs[pair] = after;
    }
    posteriors[variable] = posterior;
  }
  report_unsettled(state, own_bundle(), flags, unsettled);
}

// Counts the unsatisfied checks of the frames that ran out of iterations before they settled.
template <class Storage>
__global__ void __launch_bounds__(kThreads)
    count_unsatisfied(const StreamedPlan plan, const SlotState state) {
  const BundleFlags flags = own_flags(state);
  const std::uint32_t wanted = flags.last & flags.unsettled;
  if (wanted == 0) return;
  const Column<typename Storage::Values> posteriors(state.posteriors, state.bundles, own_bundle());

  std::uint32_t counts[kBundleSlots] = {};
  for (std::uint32_t index = blockIdx.x; index < plan.checks.group_count; index += gridDim.x) {
    const NodeGroup group = plan.checks.groups[index];
    for (std::uint32_t member = threadIdx.y; member < group.count; member += blockDim.y) {
      std::uint32_t odd = syndromes_of(state, group.first_node + member, own_bundle());
      std::uint32_t undecided = 0;
#pragma unroll 4
      for (std::uint32_t j = 0; j < group.degree; ++j) {
        const std::uint32_t edge = group.first_link + j * group.count + member;
        auto posterior = posteriors[plan.checks.links[edge]];
        if (j + 1 == group.degree && plan.ends_in_leaf[index] != 0)
          add_leafs_message<Storage>(state, own_bundle(), edge, wanted, posterior);
#pragma unroll
        for (int pair = 0; pair < kPairs; ++pair) {
          odd ^= slots_of(Storage::signs(posterior.pairs[pair]), pair);
          undecided |= slots_of(Storage::zeros(posterior.pairs[pair]), pair);
        }
      }
#pragma unroll
      for (std::uint32_t slot = 0; slot < kBundleSlots; ++slot) {
        counts[slot] += ((odd | undecided) & wanted) >> slot & 1;
      }
    }
  }
#pragma unroll
  for (std::uint32_t slot = 0; slot < kBundleSlots; ++slot) {
    if (counts[slot] == 0) continue;
    atomicAdd(&state.slots[own_bundle() * kBundleSlots + slot].unsatisfied, counts[slot]);
  }
}

using CheckKernel = void (*)(StreamedPlan, SlotState, std::uint32_t, std::uint32_t);

bool is_wide(const StreamedPlan& plan, std::uint32_t degree) {
  return plan.compact && degree > kLowDegree && degree <= kMostSharedDegree;
}

template <class Rule, bool kLayered>
CheckKernel check_kernel(const StreamedPlan& plan, std::uint32_t degree) {
  if (!plan.compact) return update_checks<FloatStorage, Rule, kLayered, 0>;
  if (degree <= kLeastDegree) return update_checks<CompactStorage, Rule, kLayered, kLeastDegree>;
  if (degree <= kLowDegree) return update_checks<CompactStorage, Rule, kLayered, kLowDegree>;
  return is_wide(plan, degree) ? update_wide_checks<Rule, kLayered>
                               : update_checks<CompactStorage, Rule, kLayered, 0>;
}

template <class Rule>
CheckKernel check_kernel(const StreamedPlan& plan, std::uint32_t degree) {
  return (plan.rules.flooding ? check_kernel<Rule, false> : check_kernel<Rule, true>)(plan, degree);
}

}  // namespace

cudaError_t probe_streamed_kernels(bool& layers_may_overlap) {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, count_unsatisfied<CompactStorage>);
  layers_may_overlap = attributes.ptxVersion >= 90;
  return status;
}

std::vector<Layer> check_launches(const LdpcPlan& plan, bool compact) {
  // A kernel takes degrees below its first group's down to these.
  const auto least_beside = [&](std::uint32_t degree) -> std::uint32_t {
    if (!compact || degree <= kLowDegree) return 0;
    return degree > kMostSharedDegree
               ? kMostSharedDegree + 1
               : std::max<std::uint32_t>(lanes_for(degree) * kMostInRegisters / 4, kLeastDegree) +
                     1;
  };
  std::vector<Layer> launches;
  for (const Layer& layer : plan.layers) {
    for (std::uint32_t index = layer.first_group; index < layer.first_group + layer.groups;
         ++index) {
      const std::uint32_t degree = plan.checks.groups[index].degree;
      if (index == layer.first_group || degree < least_beside(launches.back().largest_degree))
        launches.push_back({index, 0, degree});
      ++launches.back().groups;
    }
  }
  return launches;
}

void launch_check_updates(const StreamedPlan& plan, const SlotState& state, const Layer& layer,
                          cudaStream_t stream) {
  constexpr unsigned kChecksForAThread = 2;
  Geometry shape = geometry(state, layer.groups);
  unsigned parts = std::max(kGroupSize / shape.block.y / kChecksForAThread, 1U);
  if (is_wide(plan, layer.largest_degree)) {
    shape = {dim3(layer.groups), dim3(kThreads)};
    parts = static_cast<unsigned>(ceil_div(
        std::size_t{kGroupSize} * state.bundles * lanes_for(layer.largest_degree), kThreads));
  }
  shape.grid.x *= parts;
  cudaLaunchAttribute overlap{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = shape.grid,
                                  .blockDim = shape.block,
                                  .stream = stream,
                                  .attrs = &overlap,
                                  .numAttrs = plan.layers_may_overlap ? 1U : 0U};
  const CheckKernel kernel = plan.rules.min_sum
                                 ? check_kernel<MinSum>(plan, layer.largest_degree)
                                 : check_kernel<SumProduct>(plan, layer.largest_degree);
  cudaLaunchKernelEx(&config, kernel, plan, state, layer.first_group, parts);
}

void launch_variable_updates(const StreamedPlan& plan, const SlotState& state,
                             cudaStream_t stream) {
  const auto kernel =
      plan.compact ? update_variables<CompactStorage> : update_variables<FloatStorage>;
  const Geometry shape = geometry(state, plan.variables.group_count);
  kernel<<<shape.grid, shape.block, 0, stream>>>(plan, state);
}

void launch_final_count(const StreamedPlan& plan, const SlotState& state, cudaStream_t stream) {
  const auto kernel =
      plan.compact ? count_unsatisfied<CompactStorage> : count_unsatisfied<FloatStorage>;
  // In most steps there is nothing to count, and a small grid finds that out soonest.
  const Geometry shape =
      geometry(state, std::min(plan.checks.group_count, 12 * plan.multiprocessors));
  kernel<<<shape.grid, shape.block, 0, stream>>>(plan, state);
}

}  // namespace parifold::cuda
