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
class ListedRows {
 public:
  using Frames = FramesOfAValue;
  static constexpr Walk kWalk = Frames::kFrames == 2 ? Walk::listed_pairs : Walk::listed_singles;
  static constexpr unsigned kMostThreads = kLargestTeam;

  static __device__ uint4* program(const TeamLayout& layout) {
    return &on_chip<uint4>(layout.offsets_at);
  }

  __device__ ListedRows(const MessagePages& pages, const TeamCall& call, Ballot& /*ballot*/)
      : layout_(call.tables.layout),
        ring_(layout_),
        rule_(call.tables.rules),
        offsets_(program(layout_)),
        near_quads_(layout_.near_quads),
        near_(&on_chip<Quad>(layout_.messages_at + threadIdx.x / kWarpSize * layout_.near_bytes) +
              threadIdx.x % kWarpSize),
        far_(layout_.page_bytes == 0
                 ? near_
                 : take_page(pages) + threadIdx.x % kWarpSize - near_quads_ * kWarpSize) {
    const auto clear = [](Quad* first, std::uint32_t bytes) {
#pragma unroll 2
      for (std::uint32_t i = 0; i < bytes / sizeof(Quad); i += kWarpSize) first[i] = {};
    };
    clear(near_, layout_.near_bytes);
    clear(far_ + near_quads_ * kWarpSize, layout_.page_bytes);
  }

  __device__ void iterate() {
    fetch(0);
    Cursor cursor(layout_, ring_);
#pragma unroll 1
    while (cursor.step.kind != TeamStep::kEnd) {
      const std::uint32_t kind = cursor.step.kind;
      if (kind < TeamStep::kLongUpdate) {
        copy_or_merge(cursor.take());
      } else if (kind == TeamStep::kLongUpdate) {
        update_in_two_passes(cursor.take(), cursor.with_syndrome(rule_.limit()));
      } else {
        update_rows<TeamStep::kLeastDegree, TeamStep::kMostDegree>(cursor);
      }
    }
  }

  // Of this thread's checks, in each half.
  __device__ unsigned count_unsatisfied(std::uint32_t first_row, std::uint32_t end_row) const {
    unsigned counts = 0;
#pragma unroll 1
    for (std::uint32_t row = first_row; row < end_row; ++row) {
      const TeamStep test = on_chip<TeamStep>(layout_.tests_at + row * sizeof(TeamStep));
      const unsigned signs = bits_of(load_value<Frames>(ring_.own() + layout_.syndrome_columns +
                                                        syndrome_column<Frames>(row)));
      __half2 least =
          pair_of(bits_of(certain_zeros()) | (signs << row % kRowsInASyndromeColumn & kPairSigns));
      if (row == 0 && layout_.open_edge != kNoOffset && threadIdx.x >= layout_.stacks)
        least = signed_least(least, load_value<Frames>(ring_.address(layout_.open_edge)));
#pragma unroll 1
      for (std::uint32_t quad = test.first_quad; quad < test.end_quad; ++quad) {
        std::array<std::uint32_t, kQuadEdges> addresses;
        ring_.locate(offsets_ + quad, addresses);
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
  using Quad = typename Frames::Quad;
  // Pages do not all stay in the cache, and a row is over before device memory answers.
  static constexpr unsigned kQuadsToTheCache = 8;

  // It has the next step at hand.
  struct Cursor {
    const TeamStep* at;
    TeamStep step;
    std::uint32_t next_syndromes;
    std::uint32_t row = 0;
    unsigned signs = 0;

    __device__ Cursor(const TeamLayout& layout, const Ring& ring)
        : at(&on_chip<TeamStep>(layout.steps_at)),
          step(*at),
          next_syndromes(ring.own() + layout.syndrome_columns) {}

    __device__ TeamStep take() { return std::exchange(step, *++at); }

    // Gives positive values the signs of the next row's syndrome bits.
    __device__ __half2 with_syndrome(__half2 values) {
      if (row++ % kRowsInASyndromeColumn == 0) {
        signs = bits_of(load_value<Frames>(next_syndromes));
        next_syndromes += sizeof(typename Frames::Value);
      }
      return pair_of(bits_of(values) | (std::exchange(signs, signs << 1) & kPairSigns));
    }
  };

  static __device__ std::uint32_t& page_of_warp() {
    __shared__ std::uint32_t pages[kLargestTeam / kWarpSize];
    return pages[threadIdx.x / kWarpSize];
  }

  __device__ Quad* take_page(const MessagePages& pages) const {
    if (threadIdx.x % kWarpSize == 0) {
      std::uint32_t page = likely_page(pages);
      while (atomicExch(pages.taken + page, 1) != 0) page = (page + 1) % pages.count;
      page_of_warp() = page;
      __threadfence();
    }
    __syncthreads();
    return reinterpret_cast<Quad*>(pages.memory + std::size_t{page_of_warp()} * pages.page_bytes);
  }

  // Moves on to the row that starts there.
  __device__ void fetch(std::uint32_t first_quad) {
    row_ = (first_quad < near_quads_ ? near_ : far_) + first_quad * kWarpSize;
#pragma unroll
    for (unsigned i = 0; i < kQuadsAhead; ++i) {
      ahead_[i] = row_[i * kWarpSize];
      prefetch_line(row_ + (kQuadsToTheCache + i) * kWarpSize);
    }
  }

  template <std::size_t kCount>
  __device__ __forceinline__ void send(Edges<Frames, kCount>& edges, Quad* quads) const {
    const auto duos = edges.pack();
    edges.write(rule_);
#pragma unroll
    for (unsigned i = 0; i < duos.size(); i += 2)
      quads[i / 2 * kWarpSize] = Frames::quad_of({duos[i], i + 1 < duos.size() ? duos[i + 1] : 0});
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
  __device__ __forceinline__ void update(const TeamStep& step, __half2 outside) {
    Quad* const quads = row_;
    Edges<Frames, kDegree> edges;
    ring_.locate(offsets_ + step.first_quad, edges.addresses);
    edges.unpack([&](unsigned duo) { return Frames::duos_of(ahead_[duo / 2])[duo % 2]; });
    fetch(step.end_quad);
    if (step.waits != 0) __syncthreads();
    edges.read(rule_);
    rule_.answer(edges.incoming, outside, edges.messages);
    send(edges, quads);
  }

  // Calls `visit(edges, index)`, and has each quad's messages on their way one quad earlier.
  template <class Visit>
  __device__ __forceinline__ void for_each_quad(const TeamStep& step, const Quad* quads, Quad next,
                                                Visit visit) const {
#pragma unroll 1
    for (std::uint32_t index = 0; index < step.end_quad - step.first_quad; ++index) {
      Edges<Frames, kQuadEdges> edges;
      ring_.locate(offsets_ + step.first_quad + index, edges.addresses);
      edges.unpack([&](unsigned duo) { return Frames::duos_of(next)[duo]; });
      next = quads[(index + 1) * kWarpSize];
      prefetch_line(quads + (index + kQuadsToTheCache) * kWarpSize);
      edges.read(rule_);
      visit(edges, index);
    }
  }

  __device__ void update_in_two_passes(const TeamStep& step, __half2 outside) {
    constexpr unsigned kQuadsInRange = 8;
    Quad* const quads = row_;
    const Quad first = ahead_[0];
    fetch(step.end_quad);
    typename Rule::Totals totals(rule_, outside);
    if (step.waits != 0) __syncthreads();
    for_each_quad(step, quads, first, [&](const auto& edges, std::uint32_t index) {
#pragma unroll
      for (const __half2& value : edges.incoming) totals.absorb(value);
      if ((index + 1) % kQuadsInRange == 0) totals.keep_in_range();
    });
    totals.finish();
    for_each_quad(step, quads, first, [&](auto& edges, std::uint32_t index) {
#pragma unroll
      for (unsigned j = 0; j < kQuadEdges; ++j) edges.messages[j] = totals.emit(edges.incoming[j]);
      send(edges, quads + index * kWarpSize);
    });
  }

  __device__ void copy_or_merge(const TeamStep& step) const {
    if (step.waits != 0) __syncthreads();
#pragma unroll 1
    for (std::uint32_t quad = step.first_quad; quad < step.end_quad; ++quad) {
      const uint4 entry = offsets_[quad];
      const std::uint32_t edge = ring_.address(entry.x);
      const std::uint32_t copy = ring_.own() + entry.y;
      const std::uint32_t original = ring_.own() + entry.z;
      const bool is_absent = entry.w != 0 && threadIdx.x < layout_.stacks;
      const __half2 value = is_absent ? certain_zeros() : load_value<Frames>(edge);
      if (step.kind == TeamStep::kCopy) {
        store_value<Frames>(copy, value);
        store_value<Frames>(original, value);
      } else if (!is_absent) {
        store_value<Frames>(
            edge, __hadd2(value, __hsub2(load_value<Frames>(copy), load_value<Frames>(original))));
      }
    }
  }

  const TeamLayout& layout_;
  Ring ring_;
  Rule rule_;
  const uint4* offsets_;
  // Messages are [quad][thread of the warp]. Both pointers are to where quad 0 would be.
  std::uint32_t near_quads_;
  Quad* near_;
  Quad* far_;
  // The next row's, and its first ones.
  Quad* row_ = nullptr;
  std::array<Quad, kQuadsAhead> ahead_;
};

template <class Frames>
const void* function_for(bool min_sum) {
  return reinterpret_cast<const void*>(
      min_sum ? decode_in_teams<ListedRows<Frames, PairMinSum>>
              : decode_in_teams<ListedRows<Frames, PairSumProduct<Frames::kFrames>>>);
}

}  // namespace

const void* listed_team_function(Walk walk, bool min_sum) {
  return walk == Walk::listed_pairs ? function_for<TwoFrames>(min_sum)
                                    : function_for<OneFrame>(min_sum);
}

}  // namespace parifold::cuda
