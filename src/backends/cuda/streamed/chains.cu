// Chains of checks, by sum-product. A thread holds a whole chain, for a part of a bundle.
//
// A chain's rail is the variable at each of its ends, and the joints between them. Every other edge
// is a rung. Like a leaf, a joint keeps its prior, and has one message: the sum of its two.
#include <algorithm>
#include <bit>

#include "backends/cuda/streamed/checks.cuh"
#include "backends/cuda/streamed/layer.cuh"

namespace parifold::cuda {
namespace {

using Storage = CompactStorage;
using Values = Storage::Values;
using Messages = Storage::Messages;

constexpr unsigned kThreads = 128;
// A bundle's parts, and the pairs in each.
constexpr int kParts = 2;
constexpr int kPairsInAPart = kPairs / kParts;

// Odds along the rail are for a 1, and may be either side of even. A product of two must fit, which
// limits a chain's messages to 60.
__device__ float bounded_odds(float odds) { return fminf(fmaxf(odds, 0x1p-60F), 0x1p60F); }

// What a check with these rungs makes of the odds on one side of it, for the other.
__device__ float passed_on(Parts rungs, float odds) {
  float inverse = 0;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(fmaf(rungs.odd, odds, rungs.even)));
  return fmaf(rungs.even, odds, rungs.odd) * inverse;
}

// Turns one slot's incoming LLRs into the answers to them. Every rung counts as positive.
template <int kLength, int kRungs>
__device__ void solve(float (&rungs)[kLength][kRungs], float (&rail)[kLength + 1]) {
  float odds[kLength][kRungs];
  Parts parts[kLength];
  // At each variable of the rail: its own odds, those from the check before, and their product.
  float own[kLength + 1];
  float forward[kLength + 1];
  float left[kLength + 1];
#pragma unroll
  for (int i = 0; i <= kLength; ++i) own[i] = fast_exp2(-rail[i]);
  forward[0] = 1;
#pragma unroll
  for (int i = 0; i < kLength; ++i) {
#pragma unroll
    for (int j = 0; j < kRungs; ++j) odds[i][j] = odds_against(rungs[i][j]);
    parts[i] = parts_of<kRungs>(odds[i]);
    left[i] = bounded_odds(own[i] * forward[i]);
    forward[i + 1] = passed_on(parts[i], left[i]);
  }
  rail[kLength] = -fast_log2(forward[kLength]);
  float backward = 1;
#pragma unroll
  for (int i = kLength - 1; i >= 0; --i) {
    const float right = bounded_odds(own[i + 1] * backward);
    answer_each<kRungs>(Parts{1, left[i]}.with(right), odds[i], rungs[i]);
    backward = passed_on(parts[i], right);
    rail[i] = -fast_log2(forward[i] * backward);
  }
}

// Where a thread's chain is: a member of a group, and a part among those of all bundles.
struct Place {
  std::uint32_t member;
  std::uint32_t part;
};

template <int kDegree, int kLength>
class HeldChain {
 public:
  __device__ HeldChain(const StreamedPlan& plan, const SlotState& state, const ChainGroup& group)
      : plan_(plan), state_(state), group_(group) {}

  __device__ void load(Place place) {
    find_variables(place);
    await_the_layer_before();
    for_each_edge(place, [&](Edge& edge, std::uint32_t number, bool is_joint) {
      edge.posteriors = posteriors(place)[edge.variable];
      edge.messages = is_joint ? Bundle<Messages, kPairsInAPart>{} : messages(place)[number];
    });
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      const std::uint32_t check = group_.first.first_node + i * group_.first.count + place.member;
      syndromes_[i] = syndromes_of(state_, check, place.part / kParts);
    }
  }

  // Returns the slots of the bundle that it found unsettled.
  __device__ std::uint32_t update(Place place, std::uint32_t fresh) {
    std::uint32_t unsettled = 0;
#pragma unroll
    for (int pair = 0; pair < kPairsInAPart; ++pair) {
      const int in_bundle = static_cast<int>(place.part % kParts) * kPairsInAPart + pair;
      unsettled |= slots_of(update_pair(pair, in_bundle, marks_of(fresh, in_bundle)), in_bundle);
    }
    return unsettled;
  }

  __device__ void store(Place place) {
    find_variables(place);
    for_each_edge(place, [&](Edge& edge, std::uint32_t number, bool is_joint) {
      messages(place)[number] = edge.messages;
      if (!is_joint) posteriors(place)[edge.variable] = edge.posteriors;
    });
  }

 private:
  static constexpr int kRungs = kDegree - 2;

  struct Edge {
    Bundle<Values, kPairsInAPart> posteriors;
    Bundle<Messages, kPairsInAPart> messages;
    std::uint32_t variable;

    __device__ PairEdge<Storage, true> of(int pair) {
      return {posteriors.pairs[pair], messages.pairs[pair]};
    }
  };

  static __device__ constexpr bool is_joint(int i) { return i != 0 && i != kLength; }

  __device__ Column<Values, kPairsInAPart> posteriors(Place place) const {
    return {state_.posteriors, state_.bundles * kParts, place.part};
  }
  __device__ Column<Messages, kPairsInAPart> messages(Place place) const {
    return {state_.messages, state_.bundles * kParts, place.part};
  }

  template <class Visit>
  __device__ void for_each_edge(Place place, Visit visit) {
    // Tells the compiler the degree.
    ChainGroup group = group_;
    group.first.degree = kDegree;
    const auto number = [&](int check, int j) { return group.edge(check, j, place.member); };
    visit(rail_[0], number(0, kRungs), false);
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
#pragma unroll
      for (int j = 0; j < kRungs; ++j) visit(rungs_[i][j], number(i, j), false);
      visit(rail_[i + 1], number(i, kDegree - 1), is_joint(i + 1));
    }
  }

  __device__ void find_variables(Place place) {
    for_each_edge(place, [&](Edge& edge, std::uint32_t number, bool /*is_joint*/) {
      edge.variable = __ldg(&plan_.checks.links[number]);
    });
  }

  // Marks the slots that are unsettled.
  __device__ std::uint32_t update_pair(int pair, int in_bundle, std::uint32_t fresh) {
    // Each check's signs and syndrome turn the rest of the rail over, which leaves all checks even.
    std::uint32_t turns[kLength + 1] = {};
    std::uint32_t parities[kLength];
    Values rungs_before[kLength][kRungs];
    Values rail_before[kLength + 1];
    float rungs[2][kLength][kRungs];
    float rail[2][kLength + 1];
    const auto split = [](Values values, float& low, float& high) {
      const float2 both = Storage::widen(values);
      low = both.x;
      high = both.y;
    };
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      parities[i] = marks_of(syndromes_[i], in_bundle);
      turns[i + 1] = turns[i] ^ parities[i];
#pragma unroll
      for (int j = 0; j < kRungs; ++j) {
        rungs_before[i][j] = rungs_[i][j].of(pair).incoming(fresh);
        split(rungs_before[i][j], rungs[0][i][j], rungs[1][i][j]);
        turns[i + 1] ^= rungs_before[i][j];
        parities[i] ^= rungs_[i][j].posteriors.pairs[pair];
      }
    }
#pragma unroll
    for (int i = 0; i <= kLength; ++i) {
      rail_before[i] =
          is_joint(i) ? rail_[i].posteriors.pairs[pair] : rail_[i].of(pair).incoming(fresh);
      split(turned(rail_before[i], turns[i]), rail[0][i], rail[1][i]);
    }

    solve(rungs[0], rail[0]);
    solve(rungs[1], rail[1]);

    const auto send = [&](Edge& edge, Values before, float low, float high, std::uint32_t turn) {
      const Values message = turned(Storage::narrow({low, high}), turn);
      return edge.of(pair).send(before, Storage::compress(Storage::halves(message)));
    };
    std::uint32_t unsettled = 0;
    Values decisions[kLength + 1];
#pragma unroll
    for (int i = 0; i <= kLength; ++i) {
      const std::uint32_t changed =
          send(rail_[i], rail_before[i], rail[0][i], rail[1][i], turns[i]);
      decisions[i] = rail_[i].posteriors.pairs[pair];
      // No other check sees a joint, so it is enough that its two hold with its new decision.
      unsettled |= is_joint(i) ? Storage::zeros(decisions[i]) : changed;
    }
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      unsettled |= parities[i] ^ decisions[i] ^ decisions[i + 1];
#pragma unroll
      for (int j = 0; j < kRungs; ++j) {
        const Values before = rungs_before[i][j];
        unsettled |= send(rungs_[i][j], before, rungs[0][i][j], rungs[1][i][j], before);
      }
    }
    return unsettled;
  }

  static __device__ Values turned(Values values, std::uint32_t signs) {
    return values ^ (signs & 0x80008000U);
  }

  const StreamedPlan& plan_;
  const SlotState& state_;
  const ChainGroup& group_;
  Edge rungs_[kLength][kRungs];
  Edge rail_[kLength + 1];
  std::uint32_t syndromes_[kLength];
};

// Calls `visit<kDegree, kLength>()` with the group's shape.
template <int kDegree = kLeastChainedDegree, int kLength = 2, class Visit>
__device__ __forceinline__ void with_shape(const ChainGroup& group, Visit visit) {
  if (group.first.degree == kDegree && group.length == kLength) {
    visit.template operator()<kDegree, kLength>();
  } else if constexpr (kLength < longest_chain_of(kDegree)) {
    with_shape<kDegree, kLength + 1>(group, visit);
  } else if constexpr (kDegree < kMostChainedDegree) {
    with_shape<kDegree + 1, 2>(group, visit);
  }
}

// x runs over the parts of bundles, and y over the members of a group.
__global__ void __launch_bounds__(kThreads, 3)
    update_chains(const __grid_constant__ StreamedPlan plan,
                  const __grid_constant__ SlotState state, const LayerPart part,
                  std::uint32_t blocks) {
  const ChainGroup group = plan.chains[part.layer.first_group + blockIdx.x / blocks];
  const std::uint32_t member = blockIdx.x % blocks * blockDim.y + threadIdx.y;
  const std::uint32_t own = blockIdx.y * blockDim.x + threadIdx.x;
  const std::uint32_t bundle = part.first_bundle + own / kParts;
  // No layer changes which slots are active or fresh, so this need not wait for the one before.
  const BundleFlags flags = own / kParts < part.bundles ? state.flags[bundle] : BundleFlags{};
  if (member >= group.first.count || flags.active == 0) {
    await_the_layer_before();
    return;
  }
  with_shape(group, [&]<int kDegree, int kLength>() {
    HeldChain<kDegree, kLength> chain(plan, state, group);
    const Place place{member, bundle * kParts + own % kParts};
    chain.load(place);
    const std::uint32_t unsettled = chain.update(place, flags.fresh);
    // The compiler cannot tell that this is zero. So it works the addresses out again, where it
    // would otherwise keep them all, and spill.
    const std::uint32_t zero = unsettled & (blocks >> 16);
    chain.store({place.member + zero, place.part + zero});
    report_unsettled(state, bundle, flags, unsettled);
  });
}

}  // namespace

void launch_chains(const StreamedPlan& plan, const SlotState& state, const LayerPart& part,
                   cudaStream_t stream) {
  const std::uint32_t parts = part.bundles * kParts;
  const std::uint32_t width = std::clamp(std::bit_ceil(parts), kThreads / kGroupSize, kThreads);
  const dim3 block(width, kThreads / width);
  launch_layer(update_chains,
               {.gridDim = dim3(part.layer.groups, static_cast<unsigned>(ceil_div(parts, width))),
                .blockDim = block,
                .stream = stream},
               plan, state, part, kGroupSize / block.y);
}

}  // namespace parifold::cuda
