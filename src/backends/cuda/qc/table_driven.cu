// Any quasi-cyclic matrix: the rows are a list of steps, and their messages are in memory.
#include <utility>

#include "backends/cuda/qc/checks.cuh"
#include "backends/cuda/qc/decode.cuh"

namespace parifold::cuda {
namespace {

// The page of the hardware's own place for a warp is almost always free.
__device__ std::uint32_t likely_page(const MessagePages& pages) {
  unsigned multiprocessor = 0;
  unsigned warp = 0;
#ifdef __CUDA_ARCH__
  asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
#endif
  return (multiprocessor * pages.per_multiprocessor + warp % pages.per_multiprocessor) %
         pages.count;
}

template <class FramesOfAValue, class Rule>
class TableDrivenRows {
 public:
  using Frames = FramesOfAValue;
  static constexpr QcVariant kVariant =
      Frames::kFrames == 2 ? QcVariant::table_two_frames : QcVariant::table_one_frame;
  static constexpr unsigned kMostThreads = kMostQcThreads;

  static __device__ uint4* program(const QcLayout& layout) {
    return &on_chip<uint4>(layout.offsets_at);
  }

  __device__ TableDrivenRows(const MessagePages& pages, const QcCall& call, Ballot& /*ballot*/)
      : layout_(call.tables.layout),
        ring_(layout_),
        rule_(call.tables.rules),
        offsets_(program(layout_)),
        near_vec4s_(layout_.near_vec4s),
        near_(&on_chip<Vec4>(layout_.messages_at + threadIdx.x / kWarpSize * layout_.near_bytes) +
              threadIdx.x % kWarpSize),
        far_(layout_.page_bytes == 0
                 ? near_
                 : take_page(pages) + threadIdx.x % kWarpSize - near_vec4s_ * kWarpSize) {
    const auto clear = [](Vec4* first, std::uint32_t bytes) {
#pragma unroll 2
      for (std::uint32_t i = 0; i < bytes / sizeof(Vec4); i += kWarpSize) first[i] = {};
    };
    clear(near_, layout_.near_bytes);
    clear(far_ + near_vec4s_ * kWarpSize, layout_.page_bytes);
  }

  __device__ void iterate() {
    fetch(0);
    Cursor cursor(layout_, ring_);
#pragma unroll 1
    while (cursor.step.kind != STEP_END) {
      const std::uint32_t kind = cursor.step.kind;
      if (kind < STEP_END) {
        copy_or_merge(cursor.take());
      } else if (kind > MOST_STEP_DEGREE) {
        update_in_two_passes(cursor.take(), cursor.with_syndrome(rule_.limit()));
      } else {
        update_rows<LEAST_STEP_DEGREE, MOST_STEP_DEGREE>(cursor);
      }
    }
  }

  // Of this thread's checks, in each half.
  __device__ unsigned count_unsatisfied(std::uint32_t first_row, std::uint32_t end_row) const {
    unsigned counts = 0;
#pragma unroll 1
    for (std::uint32_t row = first_row; row < end_row; ++row) {
      const QcStep test = on_chip<QcStep>(layout_.tests_at + row * sizeof(QcStep));
      const unsigned signs = bits_of(load_value<Frames>(ring_.own() + layout_.syndrome_columns +
                                                        syndrome_column<Frames>(STEP_ROW(test))));
      __half2 least = pair_of(bits_of(certain_zeros()) |
                              (signs << STEP_ROW(test) % kRowsInASyndromeColumn & kPairSigns));
      if (row == 0 && layout_.open_edge != kNoOffset && threadIdx.x >= layout_.stacks)
        least = signed_least(least, load_value<Frames>(ring_.address(layout_.open_edge)));
#pragma unroll 1
      for (std::uint32_t vec4 = test.first_vec4; vec4 < test.end_vec4; ++vec4) {
        std::array<std::uint32_t, kEdgesInVec4> addresses;
        ring_.locate(offsets_ + vec4, addresses);
        least = with_posteriors<Frames>(least, addresses);
      }
      counts += unsatisfied_by(least);
    }
    return counts;
  }

  // Follows a wait. The page's next owner must not be overwritten by this one's last messages.
  __device__ void finish(const MessagePages& pages) const {
    if (layout_.page_bytes == 0 || threadIdx.x % kWarpSize != 0) return;
    __threadfence();
    atomicExch(pages.taken + page_of_warp(), 0);
  }

 private:
  using Vec4 = typename Frames::Vec4;
  // Pages do not all stay in the cache, and a row is over before device memory answers.
  static constexpr unsigned kVec4sToTheCache = 8;

  // It has the next step at hand.
  struct Cursor {
    const QcStep* at;
    QcStep step;
    std::uint32_t next_syndromes;
    std::uint32_t row = 0;
    unsigned signs = 0;

    __device__ Cursor(const QcLayout& layout, const Ring& ring)
        : at(&on_chip<QcStep>(layout.steps_at)),
          step(*at),
          next_syndromes(ring.own() + layout.syndrome_columns) {}

    __device__ QcStep take() { return std::exchange(step, *++at); }

    // Gives positive values the signs of the next row's syndrome bits.
    __device__ __half2 with_syndrome(__half2 values) {
      if (row++ % kRowsInASyndromeColumn == 0) {
        const __half2 both = load_value<Frames>(next_syndromes);
        signs = bits_of(Frames::kFrames == 2 ? both : __low2half2(both));
        next_syndromes += sizeof(typename Frames::Value);
      }
      return pair_of(bits_of(values) | (std::exchange(signs, signs << 1) & kPairSigns));
    }
  };

  static __device__ std::uint32_t& page_of_warp() {
    __shared__ std::uint32_t pages[kMostQcThreads / kWarpSize];
    return pages[threadIdx.x / kWarpSize];
  }

  __device__ Vec4* take_page(const MessagePages& pages) const {
    if (threadIdx.x % kWarpSize == 0) {
      std::uint32_t page = likely_page(pages);
      while (atomicExch(pages.taken + page, 1) != 0) page = (page + 1) % pages.count;
      page_of_warp() = page;
      __threadfence();
    }
    __syncthreads();
    return reinterpret_cast<Vec4*>(pages.memory + std::size_t{page_of_warp()} * pages.page_bytes);
  }

  // Moves on to the row that starts there.
  __device__ void fetch(std::uint32_t first_vec4) {
    row_ = (first_vec4 < near_vec4s_ ? near_ : far_) + first_vec4 * kWarpSize;
#pragma unroll
    for (unsigned i = 0; i < kVec4sAhead; ++i) {
      ahead_[i] = row_[i * kWarpSize];
      prefetch_line(row_ + (kVec4sToTheCache + i) * kWarpSize);
    }
  }

  template <std::size_t kCount>
  __device__ __forceinline__ void send(CheckEdges<Frames, kCount>& edges, Vec4* vec4s) const {
    const auto words = edges.pack();
    edges.write(rule_);
#pragma unroll
    for (unsigned first = 0; first < words.size(); first += Frames::kFrames) {
      Vec4 vec4;
#pragma unroll
      for (unsigned i = 0; i < Frames::kFrames; ++i)
        vec4.words[i] = first + i < words.size() ? words[first + i] : 0;
      vec4s[first / Frames::kFrames * kWarpSize] = vec4;
    }
  }

  // Rows of one degree tend to come together, and then need no search.
  template <unsigned kLeast, unsigned kMost>
  __device__ __forceinline__ void update_rows(Cursor& cursor) {
    constexpr unsigned kMiddle = (kLeast + kMost) / 2;
    if constexpr (kLeast == kMost) {
#pragma unroll 1
      do {
        update<kLeast>(cursor.take(), cursor.with_syndrome(rule_.limit()));
      } while (cursor.step.kind == kLeast);
    } else if (cursor.step.kind <= kMiddle) {
      update_rows<kLeast, kMiddle>(cursor);
    } else {
      update_rows<kMiddle + 1, kMost>(cursor);
    }
  }

  template <std::size_t kDegree>
  __device__ __forceinline__ void update(const QcStep& step, __half2 outside) {
    Vec4* const vec4s = row_;
    CheckEdges<Frames, kDegree> edges;
    ring_.locate(offsets_ + step.first_vec4, edges.addresses);
    edges.unpack([&](unsigned word) {
      return ahead_[word / Frames::kFrames].words[word % Frames::kFrames];
    });
    fetch(step.end_vec4);
    if ((step.facts & STEP_WAITS) != 0) __syncthreads();
    edges.read(rule_);
    rule_.template answer<kDegree>(edges.incoming, outside, edges.messages);
    send(edges, vec4s);
  }

  // Calls `visit(edges, index)`, and has each vec4's messages on their way one vec4 earlier.
  template <class Visit>
  __device__ __forceinline__ void for_each_vec4(const QcStep& step, const Vec4* vec4s, Vec4 next,
                                                Visit visit) const {
#pragma unroll 1
    for (std::uint32_t index = 0; index < step.end_vec4 - step.first_vec4; ++index) {
      CheckEdges<Frames, kEdgesInVec4> edges;
      ring_.locate(offsets_ + step.first_vec4 + index, edges.addresses);
      edges.unpack([&](unsigned word) { return next.words[word]; });
      next = vec4s[(index + 1) * kWarpSize];
      prefetch_line(vec4s + (index + kVec4sToTheCache) * kWarpSize);
      edges.read(rule_);
      visit(edges, index);
    }
  }

  __device__ void update_in_two_passes(const QcStep& step, __half2 outside) {
    constexpr unsigned kVec4sInRange = 8;
    Vec4* const vec4s = row_;
    const Vec4 first = ahead_[0];
    fetch(step.end_vec4);
    typename Rule::Totals totals(rule_, outside);
    if ((step.facts & STEP_WAITS) != 0) __syncthreads();
    for_each_vec4(step, vec4s, first, [&](const auto& edges, std::uint32_t index) {
#pragma unroll
      for (const __half2& value : edges.incoming) totals.absorb(value);
      if ((index + 1) % kVec4sInRange == 0) totals.keep_in_range();
    });
    totals.finish(step.kind);
    for_each_vec4(step, vec4s, first, [&](auto& edges, std::uint32_t index) {
#pragma unroll
      for (unsigned j = 0; j < edges.kPairs; ++j)
        edges.messages[j] = totals.emit(edges.incoming[j]);
      send(edges, vec4s + index * kWarpSize);
    });
  }

  __device__ void copy_or_merge(const QcStep& step) const {
    if ((step.facts & STEP_WAITS) != 0) __syncthreads();
#pragma unroll 1
    for (std::uint32_t vec4 = step.first_vec4; vec4 < step.end_vec4; ++vec4) {
      const uint4 entry = offsets_[vec4];
      const std::uint32_t edge = ring_.address(entry.x);
      const std::uint32_t copy = ring_.own() + entry.y;
      const std::uint32_t original = ring_.own() + entry.z;
      const bool is_absent = entry.w != 0 && threadIdx.x < layout_.stacks;
      const __half2 value = is_absent ? certain_zeros() : load_value<Frames>(edge);
      if (step.kind == STEP_COPY) {
        store_value<Frames>(copy, value);
        store_value<Frames>(original, value);
      } else if (!is_absent) {
        store_value<Frames>(
            edge, __hadd2(value, __hsub2(load_value<Frames>(copy), load_value<Frames>(original))));
      }
    }
  }

  const QcLayout& layout_;
  Ring ring_;
  Rule rule_;
  const uint4* offsets_;
  // Messages are [vec4][thread of the warp]. Both pointers are to where vec4 0 would be.
  std::uint32_t near_vec4s_;
  Vec4* near_;
  Vec4* far_;
  // The next row's, and its first ones.
  Vec4* row_ = nullptr;
  std::array<Vec4, kVec4sAhead> ahead_;
};

template <class Frames>
const void* function_for(CheckRule rule) {
  return with_rule(rule, [&]<class Rule>() {
    return reinterpret_cast<const void*>(
        decode_qc<TableDrivenRows<Frames, PairRule<Rule, Frames::kFrames>>>);
  });
}

}  // namespace

const void* table_driven_function(QcVariant variant, CheckRule rule) {
  return variant == QcVariant::table_two_frames ? function_for<TwoFrames>(rule)
                                                : function_for<OneFrame>(rule);
}

}  // namespace parifold::cuda
