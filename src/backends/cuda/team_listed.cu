// Any quasi-cyclic matrix: the rows are a list of steps, and their messages are in memory.
#include "backends/cuda/team_checks.cuh"
#include "backends/cuda/team_decode.cuh"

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

  __device__ ListedRows(const TeamLaunch& launch, const TeamCall& call, Ballot& /*ballot*/)
      : layout_(call.tables.layout),
        ring_(layout_),
        rule_(call.tables.rules),
        syndrome_(call, ring_),
        messages_(reinterpret_cast<Quad*>(take_page(launch.pages)) + threadIdx.x % kWarpSize) {
    const std::uint32_t quads = layout_.page_bytes / (kWarpSize * sizeof(Quad));
    for (std::uint32_t quad = 0; quad < quads; ++quad) quad_at(quad) = {};
  }

  __device__ void iterate() {
    fetch(0);
    const std::uint32_t end = layout_.steps_at + layout_.steps * sizeof(TeamStep);
    TeamStep next = on_chip<TeamStep>(layout_.steps_at);
#pragma unroll 1
    for (std::uint32_t at = layout_.steps_at; at != end;) {
      const TeamStep step = next;
      at += sizeof(TeamStep);
      next = on_chip<TeamStep>(at);
      if (step.kind != TeamStep::Kind::update) {
        copy_or_merge(step);
        continue;
      }
      switch (step.count) {
        case 1:
        case 2:
        case 3: update<3>(step); break;
        case 4: update<4>(step); break;
        case 5: update<5>(step); break;
        case 6: update<6>(step); break;
        case 7: update<7>(step); break;
        case 8: update<8>(step); break;
        default: update_in_two_passes(step); break;
      }
    }
  }

  // The page's next owner must not be overwritten by this one's last messages.
  __device__ void finish(const TeamLaunch& launch, const TeamCall& /*call*/) const {
    if (layout_.pages_on_chip) return;
    __threadfence();
    __syncthreads();
    if (threadIdx.x % kWarpSize == 0) atomicExch(launch.pages.taken + page_of_warp(), 0);
  }

 private:
  using Duo = typename Frames::Duo;
  struct alignas(2 * sizeof(Duo)) Quad {
    std::array<Duo, 2> duos;
  };

  static __device__ std::uint32_t& page_of_warp() {
    __shared__ std::uint32_t pages[kLargestTeam / kWarpSize];
    return pages[threadIdx.x / kWarpSize];
  }

  __device__ std::byte* take_page(const MessagePages& pages) const {
    if (layout_.pages_on_chip)
      return &on_chip<std::byte>(layout_.messages_at +
                                 threadIdx.x / kWarpSize * layout_.page_bytes);
    if (threadIdx.x % kWarpSize == 0) {
      std::uint32_t page = likely_page(pages);
      while (atomicExch(pages.taken + page, 1) != 0) page = (page + 1) % pages.count;
      page_of_warp() = page;
      __threadfence();
    }
    __syncthreads();
    return pages.memory + std::size_t{page_of_warp()} * pages.page_bytes;
  }

  __device__ Quad& quad_at(std::uint32_t quad) const { return messages_[quad * kWarpSize]; }

  __device__ void fetch(std::uint32_t first_quad) {
#pragma unroll
    for (unsigned i = 0; i < kQuadsAhead; ++i) ahead_[i] = (&quad_at(first_quad))[i * kWarpSize];
  }

  template <std::size_t kCount>
  __device__ __forceinline__ void send(Edges<Frames, kCount>& edges,
                                       std::uint32_t first_quad) const {
    const auto duos = edges.pack();
    edges.write(rule_);
#pragma unroll
    for (unsigned i = 0; i < duos.size(); i += 2)
      (&quad_at(first_quad))[i / 2 * kWarpSize] = {duos[i],
                                                   i + 1 < duos.size() ? duos[i + 1] : Duo{}};
  }

  template <std::size_t kDegree>
  __device__ __forceinline__ void update(const TeamStep& step) {
    Edges<Frames, kDegree> edges;
    ring_.locate(step.first_quad, edges.addresses);
    edges.unpack([&](unsigned duo) { return ahead_[duo / 2].duos[duo % 2]; });
    fetch(step.first_quad + ceil_div(kDegree, kQuadEdges));
    const __half2 outside = syndrome_.on(rule_.limit(), step.row);
    if (step.waits) __syncthreads();
    edges.read(rule_);
    rule_.answer(edges.incoming, outside, edges.messages);
    send(edges, step.first_quad);
  }

  // Calls `visit(edges, quad)`, and has each quad's messages on their way one quad earlier.
  template <class Visit>
  __device__ __forceinline__ void for_each_quad(std::uint32_t first, std::uint32_t end, Quad next,
                                                Visit visit) const {
#pragma unroll 1
    for (std::uint32_t quad = first; quad < end; ++quad) {
      Edges<Frames, kQuadEdges> edges;
      ring_.locate(quad, edges.addresses);
      edges.unpack([&](unsigned duo) { return next.duos[duo]; });
      next = quad_at(quad + 1);
      edges.read(rule_);
      visit(edges, quad);
    }
  }

  __device__ void update_in_two_passes(const TeamStep& step) {
    constexpr unsigned kQuadsInRange = 8;
    const std::uint32_t end = step.first_quad + (step.count + kQuadEdges - 1) / kQuadEdges;
    const Quad first = ahead_[0];
    fetch(end);
    typename Rule::Totals totals(rule_, syndrome_.on(rule_.limit(), step.row));
    if (step.waits) __syncthreads();
    for_each_quad(step.first_quad, end, first, [&](const auto& edges, std::uint32_t quad) {
#pragma unroll
      for (const __half2 value : edges.incoming) totals.absorb(value);
      if ((quad - step.first_quad + 1) % kQuadsInRange == 0) totals.keep_in_range();
    });
    totals.finish();
    for_each_quad(step.first_quad, end, first, [&](auto& edges, std::uint32_t quad) {
#pragma unroll
      for (unsigned j = 0; j < kQuadEdges; ++j) edges.messages[j] = totals.emit(edges.incoming[j]);
      send(edges, quad);
    });
  }

  __device__ void copy_or_merge(const TeamStep& step) const {
    if (step.waits) __syncthreads();
#pragma unroll 1
    for (std::uint32_t i = 0; i < step.count; ++i) {
      const uint4 entry = ring_.offsets(step.first_quad + i);
      const std::uint32_t edge = ring_.address(entry.x);
      const std::uint32_t copy = ring_.own() + entry.y;
      const std::uint32_t original = ring_.own() + entry.z;
      const bool is_absent = entry.w != 0 && threadIdx.x < layout_.stacks;
      const __half2 value = is_absent ? certain_zeros() : load_value<Frames>(edge);
      if (step.kind == TeamStep::Kind::copy) {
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
  SyndromeSigns<Frames> syndrome_;
  // A page is [quad][thread of the warp].
  Quad* messages_;
  std::array<Quad, kQuadsAhead> ahead_;
};

template <class Frames>
const void* function_for(bool min_sum) {
  return reinterpret_cast<const void*>(
      min_sum ? decode_in_teams<ListedRows<Frames, PairMinSum>>
              : decode_in_teams<ListedRows<Frames, PairSumProduct<Frames>>>);
}

}  // namespace

const void* listed_team_function(Walk walk, bool min_sum) {
  return walk == Walk::listed_pairs ? function_for<TwoFrames>(min_sum)
                                    : function_for<OneFrame>(min_sum);
}

}  // namespace parifold::cuda
