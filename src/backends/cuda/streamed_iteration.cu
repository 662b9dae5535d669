// One iteration over all slots. It is also the stop test: if every check held and no decision
// changed from its start to its end, the decisions are a codeword.
#include <algorithm>

#include "backends/cuda/compact_rules.cuh"
#include "backends/cuda/streamed_storage.cuh"

namespace parifold::cuda {
namespace {

constexpr unsigned kThreads = 128;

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
__device__ void report_unsettled(const SlotState& state, BundleFlags flags, std::uint32_t slots) {
  slots &= flags.active & ~flags.unsettled;
  auto* const word = reinterpret_cast<std::uint32_t*>(&state.flags[own_bundle()]);
  if (slots != 0 && (slots & ~*static_cast<volatile std::uint32_t*>(word)) != 0)
    atomicOr(word, slots);
}

template <class Storage, class Rule, bool kLayered>
class CheckUpdater {
  using Values = typename Storage::Values;
  using Messages = typename Storage::Messages;

  // One edge, for all slots of the bundle.
  struct Edge {
    Bundle<Values> posteriors;
    Bundle<Messages> messages;
  };

  // One check, for a pair of slots.
  struct PairCheck {
    Rule first;
    Rule second;
    std::uint32_t parity;
    std::uint32_t changes;
  };

 public:
  __device__ CheckUpdater(const StreamedPlan& plan, const SlotState& state, std::uint32_t fresh)
      : plan_(plan),
        posteriors_(state.posteriors, state.bundles, own_bundle()),
        messages_(state.messages, state.bundles, own_bundle()),
        fresh_(fresh) {}

  // Each returns the slots that it found unsettled.
  template <int kDegree>
  __device__ std::uint32_t in_registers(std::uint32_t first_edge, std::uint32_t stride,
                                        std::uint32_t syndromes) const {
    std::uint32_t variables[kDegree];
    Edge edges[kDegree];
#pragma unroll
    for (int j = 0; j < kDegree; ++j) {
      variables[j] = variable_of(first_edge + j * stride);
      edges[j] = load(first_edge + j * stride, variables[j]);
    }
    std::uint32_t unsettled = 0;
    // Each pair comes to the front in turn, which measures faster than unrolling.
#pragma unroll 1
    for (int pair = 0; pair < kPairs; ++pair) {
      const std::uint32_t fresh = marks_of(fresh_, pair);
      std::uint32_t sign = marks_of(syndromes, pair);
      std::uint32_t marks = sign;
      Values before[kDegree];
      __half2 sizes[kDegree];
#pragma unroll
      for (int j = 0; j < kDegree; ++j) {
        before[j] = incoming(edges[j], 0, fresh);
        sizes[j] = Storage::halves(before[j]);
        sign ^= before[j];
        marks ^= edges[j].posteriors.pairs[0];
      }
      CompactRule<Rule>::apply(plan_.rules, sizes);
#pragma unroll
      for (int j = 0; j < kDegree; ++j) {
        marks |= send(edges[j], 0, before[j], Storage::compress(sizes[j], sign ^ before[j]));
        edges[j].posteriors.rotate();
        edges[j].messages.rotate();
      }
      unsettled |= slots_of(marks, pair);
    }
#pragma unroll
    for (int j = 0; j < kDegree; ++j) store(first_edge + j * stride, variables[j], edges[j]);
    return unsettled;
  }

  __device__ std::uint32_t in_two_passes(std::uint32_t degree, std::uint32_t first_edge,
                                         std::uint32_t stride, std::uint32_t syndromes) const {
    PairCheck checks[kPairs];
    const auto each_pair = [&](auto action) {
#pragma unroll
      for (int pair = 0; pair < kPairs; ++pair) action(checks[pair], pair);
    };
    each_pair([&](PairCheck& check, int pair) { check = start(syndromes, pair); });
    for_each_edge<true>(degree, first_edge, stride, [&](Edge& edge, std::uint32_t j) {
      each_pair([&](PairCheck& check, int pair) { absorb(check, edge, pair); });
      if (j % 64 != 63) return;
      each_pair([&](PairCheck& check, int /*pair*/) {
        check.first.keep_in_range();
        check.second.keep_in_range();
      });
    });
    each_pair([&](PairCheck& check, int /*pair*/) { finish(check); });
    for_each_edge<false>(degree, first_edge, stride, [&](Edge& edge, std::uint32_t /*j*/) {
      each_pair([&](PairCheck& check, int pair) { emit(check, edge, pair); });
    });
    std::uint32_t unsettled = 0;
    each_pair([&](PairCheck& check, int pair) {
      unsettled |= slots_of(check.parity | check.changes, pair);
    });
    return unsettled;
  }

 private:
  // Loads a few edges before it uses any, to keep the memory busy. The second pass goes backward,
  // starting with what is most likely still in the cache.
  template <bool kFirstPass, class Visit>
  __device__ void for_each_edge(std::uint32_t degree, std::uint32_t first_edge,
                                std::uint32_t stride, Visit visit) const {
    constexpr int kAhead = Storage::kFitsRegisters ? 4 : 1;
    const auto edge_at = [&](std::uint32_t j) {
      return first_edge + (kFirstPass ? j : degree - 1 - j) * stride;
    };
    for (std::uint32_t first = 0; first < degree; first += kAhead) {
      std::uint32_t variables[kAhead];
      Edge edges[kAhead];
#pragma unroll
      for (int i = 0; i < kAhead; ++i) {
        const std::uint32_t edge = edge_at(min(first + i, degree - 1));
        variables[i] = variable_of(edge);
        edges[i] = load(edge, variables[i]);
      }
#pragma unroll
      for (int i = 0; i < kAhead; ++i) {
        if (first + i >= degree) break;
        visit(edges[i], first + i);
        if (!kFirstPass) store(edge_at(first + i), variables[i], edges[i]);
      }
    }
  }

  __device__ std::uint32_t variable_of(std::uint32_t edge) const {
    return __ldg(&plan_.checks.links[edge]);
  }

  __device__ Edge load(std::uint32_t edge, std::uint32_t variable) const {
    return {posteriors_[variable], messages_[edge]};
  }

  __device__ void store(std::uint32_t edge, std::uint32_t variable, const Edge& values) const {
    messages_[edge] = values.messages;
    if (kLayered) posteriors_[variable] = values.posteriors;
  }

  static __device__ Values incoming(const Edge& edge, int pair, std::uint32_t fresh) {
    const Values message = Storage::expand(edge.messages.pairs[pair]);
    return Storage::subtract(edge.posteriors.pairs[pair], Storage::merge(message, Values{}, fresh));
  }

  static __device__ PairCheck start(std::uint32_t syndromes, int pair) {
    PairCheck check;
    check.parity = marks_of(syndromes, pair);
    check.changes = 0;
    check.first.start(check.parity << 16);
    check.second.start(check.parity);
    return check;
  }

  __device__ void absorb(PairCheck& check, const Edge& edge, int pair) const {
    const float2 values = Storage::widen(incoming(edge, pair, marks_of(fresh_, pair)));
    check.first.absorb(values.x);
    check.second.absorb(values.y);
    check.parity ^= Storage::signs(edge.posteriors.pairs[pair]);
  }

  __device__ void finish(PairCheck& check) const {
    check.first.finish(plan_.rules);
    check.second.finish(plan_.rules);
  }

  __device__ void emit(PairCheck& check, Edge& edge, int pair) const {
    const Values before = incoming(edge, pair, marks_of(fresh_, pair));
    const float2 values = Storage::widen(before);
    check.changes |=
        send(edge, pair, before,
             Storage::compress({check.first.emit(values.x), check.second.emit(values.y)}));
  }

  // Marks the slots whose decision changed, or is open.
  static __device__ std::uint32_t send(Edge& edge, int pair, Values before, Messages message) {
    edge.messages.pairs[pair] = message;
    if (!kLayered) return 0;
    // The posterior gets the message as it was stored, so that the next visit takes out the same.
    const Values old = edge.posteriors.pairs[pair];
    const Values after = Storage::add(before, Storage::expand(message));
    edge.posteriors.pairs[pair] = after;
    return (Storage::signs(old) ^ Storage::signs(after)) | Storage::zeros(after);
  }

  const StreamedPlan& plan_;
  Column<Values> posteriors_;
  Column<Messages> messages_;
  std::uint32_t fresh_;
};

// A layer whose degrees are all at most this gets a kernel that needs fewer registers.
constexpr int kLowDegree = 6;

// A group is shared out among `parts` blocks: short blocks leave less of the card idle at the end.
template <class Storage, class Rule, bool kLayered, bool kLowDegrees>
__global__ void __launch_bounds__(kThreads, kLowDegrees ? 4 : 3)
    update_checks(const __grid_constant__ StreamedPlan plan, const SlotState state,
                  std::uint32_t first_group, std::uint32_t parts) {
  const NodeGroup group = plan.checks.groups[first_group + blockIdx.x / parts];
  const BundleFlags flags = own_flags(state);
  if (flags.active == 0) return;
  const CheckUpdater<Storage, Rule, kLayered> updater(plan, state, flags.fresh);
  std::uint32_t unsettled = 0;
#pragma unroll 1
  for (std::uint32_t member = blockIdx.x % parts * blockDim.y + threadIdx.y; member < group.count;
       member += parts * blockDim.y) {
    const std::uint32_t edge = group.first_link + member;
    const std::size_t check = group.first_node + member;
    const std::uint32_t syndromes = __ldg(&state.syndromes[check * state.bundles + own_bundle()]);
    with_degree<!Storage::kFitsRegisters ? 0
                : kLowDegrees            ? kLowDegree
                                         : kMostInRegisters>(
        group.degree,
        [&](auto degree) {
          unsettled |= updater.template in_registers<decltype(degree)::kDegree>(edge, group.count,
                                                                                syndromes);
        },
        [&] {
          // Of the low degrees, only the empty check comes here.
          unsettled |= kLowDegrees
                           ? syndromes
                           : updater.in_two_passes(group.degree, edge, group.count, syndromes);
        });
  }
  report_unsettled(state, flags, unsettled);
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
  report_unsettled(state, flags, unsettled);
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
      const std::size_t check = group.first_node + member;
      std::uint32_t odd = state.syndromes[check * state.bundles + own_bundle()];
      std::uint32_t undecided = 0;
#pragma unroll 4
      for (std::uint32_t j = 0; j < group.degree; ++j) {
        const auto posterior =
            posteriors[plan.checks.links[group.first_link + j * group.count + member]];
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

template <class Storage, bool kLowDegrees>
auto check_kernel(const LdpcRules& rules) {
  if (rules.min_sum) {
    return rules.flooding ? update_checks<Storage, MinSum, false, kLowDegrees>
                          : update_checks<Storage, MinSum, true, kLowDegrees>;
  }
  return rules.flooding ? update_checks<Storage, SumProduct, false, kLowDegrees>
                        : update_checks<Storage, SumProduct, true, kLowDegrees>;
}

}  // namespace

cudaError_t probe_streamed_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, count_unsatisfied<CompactStorage>);
}

void launch_check_updates(const StreamedPlan& plan, const SlotState& state, const Layer& layer,
                          cudaStream_t stream) {
  const auto kernel = !plan.compact ? check_kernel<FloatStorage, false>(plan.rules)
                      : layer.largest_degree <= kLowDegree
                          ? check_kernel<CompactStorage, true>(plan.rules)
                          : check_kernel<CompactStorage, false>(plan.rules);
  Geometry shape = geometry(state, layer.groups);
  constexpr unsigned kChecksForAThread = 2;
  const unsigned parts = std::max(kGroupSize / shape.block.y / kChecksForAThread, 1U);
  shape.grid.x *= parts;
  kernel<<<shape.grid, shape.block, 0, stream>>>(plan, state, layer.first_group, parts);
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
