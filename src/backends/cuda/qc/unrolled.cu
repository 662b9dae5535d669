// Min-sum on the matrices of plan/qc/nr_base_graphs.hpp. An iteration is straight code, so most
// messages stay in registers.
#include <utility>

#include "backends/cuda/qc/checks.cuh"
#include "backends/cuda/qc/decode.cuh"
#include "plan/qc/nr_base_graphs.hpp"

namespace parifold::cuda {
namespace {

template <class BaseGraph>
constexpr unsigned vec4s_before(unsigned end_row) {
  unsigned vec4s = 0;
  for (unsigned row = 0; row < end_row; ++row)
    vec4s += (BaseGraph::kDegrees[row] + kEdgesInVec4 - 1) / kEdgesInVec4;
  return vec4s;
}

template <class BaseGraph>
constexpr unsigned words_before(unsigned end_row) {
  unsigned words = 0;
  for (unsigned row = 0; row < end_row; ++row)
    words +=
        row < BaseGraph::kWideRows ? BaseGraph::kDegrees[row] : (BaseGraph::kDegrees[row] + 1) / 2;
  return words;
}

template <class BaseGraph, unsigned kLayer>
constexpr unsigned kFirstRow = BaseGraph::kLayers[kLayer];
template <class BaseGraph, unsigned kRun>
constexpr unsigned kFirstLayer = BaseGraph::kRuns[kRun];

template <class BaseGraph, unsigned kRow>
struct UnrolledRow {
  static constexpr unsigned kDegree = BaseGraph::kDegrees[kRow];
  static constexpr unsigned kFirstWord = words_before<BaseGraph>(kRow);
  static constexpr bool kIsWide = kRow < BaseGraph::kWideRows;
  static constexpr bool kHasLeaf = kRow >= kNrCoreRows;
  // In a record.
  static constexpr unsigned kLeafAt =
      sizeof(__half2) * (BaseGraph::kWordsOnChip + BaseGraph::kCoreColumns + kRow - kNrCoreRows);

  CheckEdges<TwoFrames, kDegree> edges;
  __half2 outside;
};

template <class... Rows>
struct RowsAtOnce : Rows... {
  template <class Visit>
  __device__ __forceinline__ void each(Visit visit) {
    (visit(static_cast<Rows&>(*this)), ...);
  }
};

template <class BaseGraph, unsigned kFirst, unsigned... kIndex>
__host__ __device__ RowsAtOnce<UnrolledRow<BaseGraph, kFirst + kIndex>...> rows_from(
    std::integer_sequence<unsigned, kIndex...>);

template <class BaseGraph, unsigned kFirst, unsigned kEnd>
using RowRange =
    decltype(rows_from<BaseGraph, kFirst>(std::make_integer_sequence<unsigned, kEnd - kFirst>()));

template <class BaseGraph, QcVariant kGraphsVariant>
class UnrolledRows {
 public:
  using Frames = TwoFrames;
  static constexpr QcVariant kVariant = kGraphsVariant;
  static constexpr unsigned kMostThreads = kMostUnrolledThreads;

  static __device__ uint4* program(const QcLayout& /*layout*/) { return offsets(); }

  __device__ UnrolledRows(const MessagePages& /*pages*/, const QcCall& call, Ballot& ballot)
      : ring_(call.tables.layout), rule_(call.tables.rules) {
    const std::uint32_t end_of_leaves = call.tables.layout.certain_column;
    if (end_of_leaves > UnrolledRow<BaseGraph, kNrCoreRows>::kLeafAt)
      layers_ = ballot.any(start_from<kNrCoreRows>(end_of_leaves));
  }

  __device__ __forceinline__ void iterate() {
    run<0>();
    if (any_sent<kFirstLayer<BaseGraph, 1>, kLayerCount>()) runs_from<1>();
  }

  // Of this thread's checks, in each half.
  __device__ unsigned count_unsatisfied(std::uint32_t first_row, std::uint32_t end_row) const {
    unsigned counts = 0;
    RowRange<BaseGraph, 0, kNrCoreRows>().each(
        [&]<unsigned kRow>(UnrolledRow<BaseGraph, kRow>& row) {
          if (kRow < first_row || kRow >= end_row) return;
          locate(row);
          counts += unsatisfied_by(with_posteriors<Frames>(certain_zeros(), row.edges.addresses));
        });
    return counts;
  }

  __device__ void finish(const MessagePages& /*pages*/) const {}

 private:
  static constexpr unsigned kLayerCount = BaseGraph::kLayers.size() - 1;
  static constexpr unsigned kRunCount = BaseGraph::kRuns.size() - 1;
  static constexpr unsigned kVec4s = vec4s_before<BaseGraph>(BaseGraph::kDegrees.size());
  static constexpr unsigned kRegisterWords =
      words_before<BaseGraph>(BaseGraph::kDegrees.size()) - BaseGraph::kWordsOnChip;

  template <unsigned kLayer>
  using Layer = RowRange<BaseGraph, kFirstRow<BaseGraph, kLayer>, kFirstRow<BaseGraph, kLayer + 1>>;

  static __device__ uint4* offsets() {
    __shared__ uint4 vec4s[kVec4s];
    static_assert(sizeof vec4s + sizeof(CtaState) + sizeof(uint4) <= kCtaOwnBytes);
    return vec4s;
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
      if (UnrolledRow<BaseGraph, kFirstRow<BaseGraph, kLayer>>::kLeafAt >= end_of_leaves) return 0;
      unsigned leaves = 0;
      Layer<kLayer>().each([&](const auto& row) { leaves |= start(row); });
      return ((leaves & ~kPairSigns) != 0 ? 1U << kLayer : 0) |
             start_from<kLayer + 1>(end_of_leaves);
    }
    return 0;
  }

  // Clears the row's messages, and returns its leaf, which it bounds.
  template <unsigned kRow>
  __device__ __forceinline__ unsigned start(const UnrolledRow<BaseGraph, kRow>& /*row*/) {
    using Own = UnrolledRow<BaseGraph, kRow>;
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
    return kFirst < kNrCoreRows || (layers_ & kLayers) != 0;
  }

  template <unsigned kRun>
  __device__ __forceinline__ void runs_from() {
    if constexpr (kRun < kRunCount) {
      if (any_sent<kFirstLayer<BaseGraph, kRun>, kFirstLayer<BaseGraph, kRun + 1>>()) run<kRun>();
      runs_from<kRun + 1>();
    }
  }

  template <unsigned kRun>
  __device__ __forceinline__ void run() {
    Layer<kFirstLayer<BaseGraph, kRun>> first;
    first.each([&](auto& row) { locate(row); });
    update_from<kFirstLayer<BaseGraph, kRun>, kFirstLayer<BaseGraph, kRun + 1>>(first);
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
  __device__ __forceinline__ void locate(UnrolledRow<BaseGraph, kRow>& row) const {
    if constexpr (kRow == 0) {
      constexpr auto kColumns = BaseGraph::kFirstRow;
#pragma unroll
      for (unsigned j = 0; j < kColumns.size(); ++j)
        row.edges.addresses[j] =
            ring_.own() + sizeof(__half2) * (BaseGraph::kWordsOnChip + kColumns[j]);
    } else {
      constexpr unsigned kFirstVec4 = vec4s_before<BaseGraph>(kRow);
      ring_.locate(offsets() + kFirstVec4, row.edges.addresses);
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
      row.edges.unpack([&](unsigned edge_pair) { return word(Own::kFirstWord + edge_pair); });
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
      const auto edge_pairs = row.edges.pack();
      row.edges.write(rule_);
#pragma unroll
      for (unsigned i = 0; i < edge_pairs.size(); ++i) word(Own::kFirstWord + i) = edge_pairs[i];
    }
  }

  Ring ring_;
  PairMinSum rule_;
  // A bit for each layer after the core that was sent.
  std::uint32_t layers_ = 0;
  std::array<std::uint32_t, kRegisterWords> registers_{};
};

}  // namespace

const void* unrolled_function(QcVariant variant) {
  return reinterpret_cast<const void*>(
      variant == QcVariant::nr_graph_1 ? decode_qc<UnrolledRows<NrGraph1, QcVariant::nr_graph_1>>
                                       : decode_qc<UnrolledRows<NrGraph2, QcVariant::nr_graph_2>>);
}

}  // namespace parifold::cuda
