// The update of one check for the slots of a bundle. It is also the stop test: if every check held
// and no decision changed from the start of an iteration to its end, the decisions are a codeword.
#pragma once

#include "backends/cuda/compact_rules.cuh"
#include "backends/cuda/streamed_storage.cuh"

namespace parifold::cuda {

// The edges of a check that one thread has.
struct CheckEdges {
  std::uint32_t first;
  std::uint32_t stride;
  // A leaf keeps its prior in place of its posterior, which is that plus its message. So the one is
  // never written, and the other never read.
  bool last_is_leaf = false;
  bool last_is_absent = false;
};

template <class Storage, class Rule, bool kLayered>
class CheckUpdater {
  using Values = typename Storage::Values;
  using Messages = typename Storage::Messages;

  // One edge, for all slots of the bundle.
  struct Edge {
    Bundle<Values> posteriors;
    Bundle<Messages> messages;
  };

  struct PairMarks {
    std::uint32_t parity = 0;
    std::uint32_t changes = 0;
  };

  // One check, for a pair of slots.
  struct PairCheck : PairMarks {
    Rule first;
    Rule second;
  };

 public:
  __device__ CheckUpdater(const StreamedPlan& plan, const SlotState& state, std::uint32_t bundle,
                          std::uint32_t fresh)
      : plan_(plan),
        posteriors_(state.posteriors, state.bundles, bundle),
        messages_(state.messages, state.bundles, bundle),
        fresh_(fresh) {}

  // Each returns the slots that it found unsettled.
  template <int kEdges, class Lanes>
  __device__ std::uint32_t in_registers(const CheckEdges own, std::uint32_t syndromes,
                                        const Lanes lanes) const {
    constexpr int kLast = kEdges - 1;
    // An absent edge loads the first one again, so that no load waits behind a branch.
    const std::uint32_t last_edge = own.first + (own.last_is_absent ? 0 : kLast * own.stride);
    std::uint32_t variables[kEdges];
    Edge edges[kEdges];
#pragma unroll
    for (int j = 0; j < kLast; ++j) variables[j] = variable_of(own.first + j * own.stride);
    variables[kLast] = variable_of(last_edge);
#pragma unroll
    for (int j = 0; j < kLast; ++j) edges[j] = load(own.first + j * own.stride, variables[j]);
    edges[kLast] = {posteriors_[variables[kLast]], {}};
    if (!own.last_is_leaf) edges[kLast].messages = messages_.load_once(last_edge);
    if (own.last_is_absent) edges[kLast].posteriors = Storage::known_zeros();

    std::uint32_t odd = 0;
    std::uint32_t changed = 0;
    // Each pair comes to the front in turn, which measures faster than unrolling.
#pragma unroll 1
    for (int pair = 0; pair < kPairs; ++pair) {
      const PairMarks marks = update_first_pair(edges, own.last_is_leaf, marks_of(fresh_, pair),
                                                marks_of(syndromes, pair), lanes);
      odd |= slots_of(marks.parity, pair);
      changed |= slots_of(marks.changes, pair);
#pragma unroll
      for (Edge& edge : edges) {
        edge.posteriors.rotate();
        edge.messages.rotate();
      }
    }

#pragma unroll
    for (int j = 0; j < kLast; ++j) store(own.first + j * own.stride, variables[j], edges[j]);
    if (!own.last_is_absent) {
      messages_.store_once(last_edge, edges[kLast].messages);
      if (kLayered && !own.last_is_leaf) posteriors_[variables[kLast]] = edges[kLast].posteriors;
    }
    if constexpr (Lanes::kShares) odd = lanes.parity_of_all(odd);
    return (odd ^ syndromes) | changed;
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
  template <int kEdges, class Lanes>
  __device__ PairMarks update_first_pair(Edge (&edges)[kEdges], bool last_is_leaf,
                                         std::uint32_t fresh, std::uint32_t sign,
                                         const Lanes lanes) const {
    PairMarks marks;
    std::uint32_t own_sign = 0;
    Values before[kEdges];
    __half2 sizes[kEdges];
#pragma unroll
    for (int j = 0; j < kEdges; ++j) {
      before[j] = incoming(edges[j], 0, fresh);
      sizes[j] = Storage::halves(before[j]);
      own_sign ^= before[j];
      marks.parity ^= edges[j].posteriors.pairs[0];
    }
    if constexpr (Lanes::kShares) own_sign = lanes.parity_of_all(own_sign);
    sign ^= own_sign;
    CompactRule<Rule>::apply(plan_.rules, sizes, lanes);
#pragma unroll
    for (int j = 0; j < kEdges; ++j) {
      const std::uint32_t changes =
          send(edges[j], 0, before[j], Storage::compress(sizes[j], sign ^ before[j]));
      // No other check sees a leaf, so it is enough that this one holds with its new decision.
      const bool is_leaf = j == kEdges - 1 && last_is_leaf;
      marks.parity ^= is_leaf ? before[j] ^ edges[j].posteriors.pairs[0] : 0;
      marks.changes |= is_leaf ? Storage::zeros(edges[j].posteriors.pairs[0]) : changes;
    }
    return marks;
  }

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
    return {posteriors_[variable], messages_.load_once(edge)};
  }

  __device__ void store(std::uint32_t edge, std::uint32_t variable, const Edge& values) const {
    messages_.store_once(edge, values.messages);
    if (kLayered) posteriors_[variable] = values.posteriors;
  }

  static __device__ Values incoming(const Edge& edge, int pair, std::uint32_t fresh) {
    const Values message = Storage::expand(edge.messages.pairs[pair]);
    return Storage::subtract(edge.posteriors.pairs[pair], Storage::merge(message, Values{}, fresh));
  }

  static __device__ PairCheck start(std::uint32_t syndromes, int pair) {
    PairCheck check;
    check.parity = marks_of(syndromes, pair);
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

}  // namespace parifold::cuda
