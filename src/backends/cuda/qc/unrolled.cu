// Min-sum on the matrices of plan/qc/nr_base_graphs.hpp. An iteration is straight code, so most messages
// stay in registers.
#include <utility>

#include "backends/cuda/qc/checks.cuh"
#include "backends/cuda/qc/decode.cuh"
#include "plan/qc/nr_base_graphs.hpp"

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

template <class Shape, unsigned kLayer>
constexpr unsigned kFirstRow = Shape::kLayers[kLayer];
template <class Shape, unsigned kRun>
constexpr unsigned kFirstLayer = Shape::kRuns[kRun];

template <class Shape, unsigned kRow>
struct Row {
  static constexpr unsigned kDegree = Shape::kDegrees[kRow];
  static constexpr unsigned kFirstWord = words_before<Shape>(kRow);
  static constexpr bool kIsWide = kRow < Shape::kWideRows;
  static constexpr bool kHasLeaf = kRow >= kShapeCoreRows;
  // In a record.
  static constexpr unsigned kLeafAt =
      sizeof(__half2) * (Shape::kWordsOnChip + Shape::kCoreColumns + kRow - kShapeCoreRows);

  Edges<TwoFrames, kDegree> edges;
  __half2 outside;
};

template <class... Rows>
struct RowsAtOnce : Rows... {
  template <class Visit>
  __device__ __forceinline__ void each(Visit visit) {
    (visit(static_cast<Rows&>(*this)), ...);
  }
};

template <class Shape, unsigned kFirst, unsigned... kIndex>
__host__ __device__ RowsAtOnce<Row<Shape, kFirst + kIndex>...> rows_from(
    std::integer_sequence<unsigned, kIndex...>);

template <class Shape, unsigned kFirst, unsigned kEnd>
using RowRange =
    decltype(rows_from<Shape, kFirst>(std::make_integer_sequence<unsigned, kEnd - kFirst>()));

template <class Shape, Walk kShapesWalk>
class ShapedRows {
 public:
  using Frames = TwoFrames;
  static constexpr Walk kWalk = kShapesWalk;
  static constexpr unsigned kMostThreads = kLargestShapedTeam;

  static __device__ uint4* program(const TeamLayout& /*layout*/) { return offsets(); }

  __device__ ShapedRows(const MessagePages& /*pages*/, const TeamCall& call, Ballot& ballot)
      : ring_(call.tables.layout), rule_(call.tables.rules) {
    const std::uint32_t end_of_leaves = call.tables.layout.certain_column;
    if (end_of_leaves > Row<Shape, kShapeCoreRows>::kLeafAt)
      layers_ = ballot.any(start_from<kShapeCoreRows>(end_of_leaves));
  }

  __device__ __forceinline__ void iterate() {
    run<0>();
    if (any_sent<kFirstLayer<Shape, 1>, kLayerCount>()) runs_from<1>();
  }

  // Of this thread's checks, in each half.
  __device__ unsigned count_unsatisfied(std::uint32_t first_row, std::uint32_t end_row) const {
    unsigned counts = 0;
    RowRange<Shape, 0, kShapeCoreRows>().each([&]<unsigned kRow>(Row<Shape, kRow>& row) {
      if (kRow < first_row || kRow >= end_row) return;
      locate(row);
      counts += unsatisfied_by(with_posteriors<Frames>(certain_zeros(), row.edges.addresses));
    });
    return counts;
  }

  __device__ void finish(const MessagePages& /*pages*/) const {}

 private:
  static constexpr unsigned kLayerCount = Shape::kLayers.size() - 1;
  static constexpr unsigned kRunCount = Shape::kRuns.size() - 1;
  static constexpr unsigned kQuads = quads_before<Shape>(Shape::kDegrees.size());
  static constexpr unsigned kRegisterWords =
      words_before<Shape>(Shape::kDegrees.size()) - Shape::kWordsOnChip;

  template <unsigned kLayer>
  using Layer = RowRange<Shape, kFirstRow<Shape, kLayer>, kFirstRow<Shape, kLayer + 1>>;

  static __device__ uint4* offsets() {
    __shared__ uint4 quads[kQuads];
    static_assert(sizeof quads + sizeof(TeamState) + sizeof(uint4) <= kTeamOwnBytes);
    return quads;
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
      if (Row<Shape, kFirstRow<Shape, kLayer>>::kLeafAt >= end_of_leaves) return 0;
      unsigned leaves = 0;
      Layer<kLayer>().each([&](const auto& row) { leaves |= start(row); });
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

  template <unsigned kFirst, unsigned kEnd>
  __device__ __forceinline__ bool any_sent() const {
    constexpr auto kLayers = static_cast<std::uint32_t>((1ULL << kEnd) - (1ULL << kFirst));
    return kFirst < kShapeCoreRows || (layers_ & kLayers) != 0;
  }

  template <unsigned kRun>
  __device__ __forceinline__ void runs_from() {
    if constexpr (kRun < kRunCount) {
      if (any_sent<kFirstLayer<Shape, kRun>, kFirstLayer<Shape, kRun + 1>>()) run<kRun>();
      runs_from<kRun + 1>();
    }
  }

  template <unsigned kRun>
  __device__ __forceinline__ void run() {
    Layer<kFirstLayer<Shape, kRun>> first;
    first.each([&](auto& row) { locate(row); });
    update_from<kFirstLayer<Shape, kRun>, kFirstLayer<Shape, kRun + 1>>(first);
  }

  // All threads wait at once between layers, so the next one's addresses are found before that.
  template <unsigned kLayer, unsigned kEnd>
  __device__ __forceinline__ void update_from(Layer<kLayer>& layer) {
    __syncthreads();
    layer.each([&](auto& row) { read(row); });
    if constexpr (kLayer + 1 < kEnd) {
      Layer<kLayer + 1> next;
      next.each([&](auto& row) { locate(row); });
      layer.each([&](auto& row) { answer(row); });
      if (any_sent<kLayer + 1, kEnd>()) update_from<kLayer + 1, kEnd>(next);
    } else {
      layer.each([&](auto& row) { answer(row); });
    }
  }

  template <unsigned kRow>
  __device__ __forceinline__ void locate(Row<Shape, kRow>& row) const {
    if constexpr (kRow == 0) {
      constexpr auto kColumns = Shape::kFirstRow;
#pragma unroll
      for (unsigned j = 0; j < kColumns.size(); ++j)
        row.edges.addresses[j] =
            ring_.own() + sizeof(__half2) * (Shape::kWordsOnChip + kColumns[j]);
    } else {
      constexpr unsigned kFirstQuad = quads_before<Shape>(kRow);
      ring_.locate(offsets() + kFirstQuad, row.edges.addresses);
#pragma unroll
      for (std::uint32_t& address : row.edges.addresses) pin(address);
    }
  }

  template <class Own>
  __device__ __forceinline__ void read(Own& row) {
    if constexpr (Own::kIsWide) {
#pragma unroll
      for (unsigned j = 0; j < Own::kDegree; ++j)
        row.edges.messages[j] = pair_of(word(Own::kFirstWord + j));
    } else {
      row.edges.unpack([&](unsigned duo) { return word(Own::kFirstWord + duo); });
    }
    row.outside = Own::kHasLeaf ? on_chip<__half2>(ring_.own() + Own::kLeafAt) : rule_.limit();
    row.edges.read(rule_);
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
  // A bit for each layer after the core that was sent.
  std::uint32_t layers_ = 0;
  std::array<std::uint32_t, kRegisterWords> registers_{};
};

}  // namespace

const void* shaped_team_function(Walk walk) {
  return reinterpret_cast<const void*>(
      walk == Walk::large_shape ? decode_in_teams<ShapedRows<LargeShape, Walk::large_shape>>
                                : decode_in_teams<ShapedRows<SmallShape, Walk::small_shape>>);
}

}  // namespace parifold::cuda
