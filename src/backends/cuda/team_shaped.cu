// Min-sum on the matrices of plan/team_shapes.hpp. An iteration is straight code, so most messages
// stay in registers.
#include <utility>

#include "backends/cuda/team_checks.cuh"
#include "backends/cuda/team_decode.cuh"
#include "plan/team_shapes.hpp"

namespace parifold::cuda {
namespace {

template <class Shape>
constexpr unsigned quads_before(unsigned end_row) {
  unsigned quads = 0;
  for (unsigned row = 0; row < end_row; ++row)
    quads += (Shape::kDegrees[row] + kQuadEdges - 1) / kQuadEdges;
  return quads;
}

template <class Shape>
constexpr unsigned words_before(unsigned end_row) {
  unsigned words = 0;
  for (unsigned row = 0; row < end_row; ++row)
    words += row < Shape::kWideRows ? Shape::kDegrees[row] : (Shape::kDegrees[row] + 1) / 2;
  return words;
}

template <class Shape, unsigned kRow>
struct Row {
  static constexpr unsigned kDegree = Shape::kDegrees[kRow];
  static constexpr unsigned kFirstQuad = quads_before<Shape>(kRow);
  static constexpr unsigned kFirstWord = words_before<Shape>(kRow);
  static constexpr bool kIsWide = kRow < Shape::kWideRows;
  static constexpr bool kHasLeaf = kRow >= kShapeCoreRows;
  // In a record.
  static constexpr unsigned kLeafAt =
      sizeof(__half2) * (Shape::kWordsOnChip + Shape::kCoreColumns + kRow - kShapeCoreRows);

  Edges<TwoFrames, kDegree> edges;
  __half2 outside;
};

template <class Shape, Walk kShapesWalk>
class ShapedRows {
 public:
  using Frames = TwoFrames;
  static constexpr Walk kWalk = kShapesWalk;
  static constexpr unsigned kMostThreads = kLargestShapedTeam;

  __device__ ShapedRows(const TeamLaunch& /*launch*/, const TeamCall& call, Ballot& ballot)
      : ring_(call.tables.layout), rule_(call.tables.rules) {
    layers_ = ballot.any(start_from<kShapeCoreRows>(call.tables.layout.certain_column));
  }

  __device__ __forceinline__ void iterate() { update_from<0>(); }
  __device__ void finish(const TeamLaunch& /*launch*/, const TeamCall& /*call*/) const {}

 private:
  static constexpr unsigned kLayerCount = Shape::kLayers.size() - 1;
  static constexpr unsigned kRegisterWords =
      words_before<Shape>(Shape::kDegrees.size()) - Shape::kWordsOnChip;

  template <unsigned kLayer>
  static constexpr unsigned kFirstRow = Shape::kLayers[kLayer];

  // Calls `visit` with all the layer's rows.
  template <unsigned kLayer, class Visit>
  static __device__ __forceinline__ void with_rows(Visit visit) {
    [&]<unsigned... kIndex>(std::integer_sequence<unsigned, kIndex...> /*rows*/) {
      visit(Row<Shape, kFirstRow<kLayer> + kIndex>()...);
    }(std::make_integer_sequence<unsigned, kFirstRow<kLayer + 1> - kFirstRow<kLayer>>());
  }

  __device__ __forceinline__ std::uint32_t& word(unsigned index) {
    return index < kRegisterWords ? registers_[index]
                                  : on_chip<std::uint32_t>(ring_.own() + (index - kRegisterWords) *
                                                                             sizeof(std::uint32_t));
  }

  // Returns the layers in which this thread has a leaf that is not zero. A row whose leaves are all
  // zero was never sent, and tells the others nothing.
  template <unsigned kLayer>
  __device__ __forceinline__ std::uint32_t start_from(std::uint32_t end_of_leaves) {
    if constexpr (kLayer < kLayerCount) {
      if (Row<Shape, kFirstRow<kLayer>>::kLeafAt >= end_of_leaves) return 0;
      unsigned leaves = 0;
      with_rows<kLayer>([&](auto... rows) { ((leaves |= start(rows)), ...); });
      return ((leaves & ~kPairSigns) != 0 ? 1U << kLayer : 0) |
             start_from<kLayer + 1>(end_of_leaves);
    }
    return 0;
  }

  // Clears the row's messages, and returns its leaf, which it bounds.
  template <unsigned kRow>
  __device__ __forceinline__ unsigned start(const Row<Shape, kRow>& /*row*/) {
    using Own = Row<Shape, kRow>;
    constexpr unsigned kWords = Own::kIsWide ? Own::kDegree : (Own::kDegree + 1) / 2;
#pragma unroll
    for (unsigned i = 0; i < kWords; ++i) word(Own::kFirstWord + i) = 0;
    auto& leaf = on_chip<__half2>(ring_.own() + Own::kLeafAt);
    leaf = signed_least(leaf, rule_.limit());
    return bits_of(leaf);
  }

  template <unsigned kLayer>
  __device__ __forceinline__ void update_from() {
    if constexpr (kLayer < kLayerCount) {
      if (kLayer < kShapeCoreRows || (layers_ >> kLayer & 1) != 0) {
        with_rows<kLayer>([&](auto... rows) {
          (prepare(rows), ...);
          __syncthreads();
          (rows.edges.read(rule_), ...);
          (answer(rows), ...);
        });
      } else if (layers_ >> kLayer == 0) {
        return;
      }
      update_from<kLayer + 1>();
    }
  }

  // What needs no other thread is done before the wait.
  template <class Own>
  __device__ __forceinline__ void prepare(Own& row) {
    ring_.locate(Own::kFirstQuad, row.edges.addresses);
    if constexpr (Own::kIsWide) {
#pragma unroll
      for (unsigned j = 0; j < Own::kDegree; ++j)
        row.edges.messages[j] = pair_of(word(Own::kFirstWord + j));
    } else {
      row.edges.unpack([&](unsigned duo) { return word(Own::kFirstWord + duo); });
    }
    row.outside = Own::kHasLeaf ? on_chip<__half2>(ring_.own() + Own::kLeafAt) : rule_.limit();
  }

  template <class Own>
  __device__ __forceinline__ void answer(Own& row) {
    rule_.answer(row.edges.incoming, row.outside, row.edges.messages);
    if constexpr (Own::kIsWide) {
      row.edges.write(rule_);
#pragma unroll
      for (unsigned j = 0; j < Own::kDegree; ++j)
        word(Own::kFirstWord + j) = bits_of(row.edges.messages[j]);
    } else {
      const auto duos = row.edges.pack();
      row.edges.write(rule_);
#pragma unroll
      for (unsigned i = 0; i < duos.size(); ++i) word(Own::kFirstWord + i) = duos[i];
    }
  }

  Ring ring_;
  PairMinSum rule_;
  // A bit for each layer after the core that is run.
  std::uint32_t layers_;
  std::array<std::uint32_t, kRegisterWords> registers_{};
};

}  // namespace

const void* shaped_team_function(Walk walk) {
  return reinterpret_cast<const void*>(
      walk == Walk::large_shape ? decode_in_teams<ShapedRows<LargeShape, Walk::large_shape>>
                                : decode_in_teams<ShapedRows<SmallShape, Walk::small_shape>>);
}

}  // namespace parifold::cuda
