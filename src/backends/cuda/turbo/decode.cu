// The iterations. A thread block holds as many pairs of blocks as it has threads for, all of one
// group.
#include "backends/cuda/device/device.hpp"
#include "backends/cuda/device/frame_io.cuh"
#include "backends/cuda/turbo/window.cuh"

namespace parifold::cuda {
namespace {

// What the threads of a pair add up after an iteration.
struct PairTally {
  // Decisions that each decoder changed or left open, in 16 bits for each block.
  unsigned unsettled[2];
  std::uint32_t remainders[2];
};

// What comes before the windows.
__host__ __device__ constexpr unsigned own_bytes_for_a_thread(unsigned shared_checkpoints) {
  return shared_checkpoints * sizeof(PairMetrics) + sizeof(PairTally);
}

static_assert(turbo::kMostWindows *
                  (own_bytes_for_a_thread(shared_checkpoints_on(75)) + turbo::kWindowBytes) <=
              64 * 1024);

// Where a window's warm-ups start: its own metrics of the last iteration, near each of its ends.
struct EdgeMetrics {
  PairMetrics alpha;
  PairMetrics beta;
  // For the last window.
  PairMetrics tail;
};

// Appends a byte to a message whose remainder, times `weight`, is `remainder`. Threads that each
// take a piece, weighted by x to the number of bits after it, can then add up their remainders.
__device__ std::uint32_t append_weighted(std::uint32_t remainder, std::uint32_t byte,
                                         std::uint32_t weight, std::uint32_t polynomial) {
#pragma unroll
  for (unsigned mask = 0x80; mask != 0; mask >>= 1)
    remainder = times_x(remainder, polynomial) ^ ((byte & mask) != 0 ? weight : 0);
  return remainder;
}

template <class Arithmetic, bool kSoft>
class PairDecoder {
 public:
  __device__ PairDecoder(const BlockGroup& group, std::uint8_t* memory, const TurboRules& rules,
                         std::byte* chip)
      : group_(group),
        memory_(memory),
        rules_(rules),
        pair_(threadIdx.x / turbo::windows_of(group.workspaces.k)),
        first_workspace_(2 * ((blockIdx.x - group.first_cta) *
                                  (blockDim.x / turbo::windows_of(group.workspaces.k)) +
                              pair_)),
        checkpoints_(chip),
        tally_(reinterpret_cast<PairTally*>(chip + blockDim.x * Checkpoints::kBytesForAThread) +
               pair_),
        window_(group, {workspace(0), workspace(1)},
                threadIdx.x % turbo::windows_of(group.workspaces.k), chip,
                blockDim.x * own_bytes_for_a_thread(Checkpoints::kShared) +
                    pair_ * turbo::windows_of(group.workspaces.k) * turbo::kWindowBytes),
        warm_up_(group.workspaces.warm_up) {
    if (pair_ >= blockDim.x / turbo::windows_of(group.workspaces.k)) return;
    for (unsigned block = 0; block < 2; ++block) {
      if (first_workspace_ + block < group.workspaces.count && workspace(block).state().passed == 0)
        running_ |= 1U << block;
    }
  }

  __device__ void run(const CrcTables* crcs) {
    // Indexed at run time, these stay out of the registers.
    EdgeMetrics edges[2];
    if (running_ != 0) start(edges);
    for (std::uint32_t iteration = 1; __syncthreads_or(running_) != 0; ++iteration) {
      const bool tested = rules().tests(iteration);
      PairPassCounts first;
      PairPassCounts second;
#pragma unroll 1
      for (unsigned decoder = 0; decoder < 2; ++decoder) {
        first = second;
        second = half_iteration(decoder, tested, edges[decoder]);
        if (decoder == 0 || tested) __syncthreads();
      }
      if (!tested) continue;
      if (running_ != 0) add_to_tally(first, second, crcs);
      __syncthreads();
      if (running_ != 0) retire_those_done(iteration);
    }
  }

 private:
  __device__ TurboRules rules() const { return rules_.limited_to(group_.workspaces.iterations); }

  // A missing block's place is taken by one that exists.
  __device__ turbo::Workspace workspace(unsigned block) const {
    return {workspace_at(memory_, group_.workspaces,
                         min(first_workspace_ + block, group_.workspaces.count - 1)),
            turbo::windows_of(group_.workspaces.k)};
  }

  // A warm-up starts with this many subwindows, and then crosses whole windows.
  __device__ unsigned lead() const { return (warm_up_ - 1) % kWindowSubwindows + 1; }
  // The last window has no forward warm-up, and may not reach that far.
  __device__ unsigned first_subwindow() const {
    return min(kWindowSubwindows - lead(), window_.subwindows() - 1);
  }

  __device__ void start(EdgeMetrics* edges) {
    next_ = window_.fetch({0, first_subwindow()});
    window_.load_systematic_values();
#pragma unroll 1
    for (unsigned decoder = 0; decoder < 2; ++decoder) {
      EdgeMetrics& own = edges[decoder];
      own = {};
      if (!window_.is_last()) continue;
      own.tail = window_.through_tail(decoder);
      if (window_.subwindows() <= lead()) own.beta = own.tail;
    }
  }

  // Each thread runs over its own window and hands the metrics to its neighbours, so no thread
  // reads an input that another writes.
  __device__ void warm_up(unsigned decoder, const EdgeMetrics& edges, PairMetrics& alpha,
                          PairMetrics& beta) {
    alpha = edges.alpha;
    beta = edges.beta;
    unsigned subwindows = lead();
#pragma unroll 1
    for (unsigned left = warm_up_; left != 0; left -= subwindows, subwindows = kWindowSubwindows) {
      if (left != warm_up_) __syncthreads();
      // Whatever follows this starts at subwindow 0.
      const unsigned back = min(subwindows, window_.subwindows());
      if (running_ != 0 && window_.is_last()) next_ = window_.fetch({decoder, back - 1});
      if (running_ != 0 && !window_.is_last()) {
        checkpoints_.store(
            threadIdx.x + 1, 0,
            window_.run_forward(decoder, kWindowSubwindows - subwindows, kWindowSubwindows, alpha,
                                next_, back - 1, [](unsigned, const PairMetrics&) {}));
      }
      if (running_ != 0) {
        beta = window_.run_backward(decoder, back, beta, next_, 0);
        if (!window_.is_first()) checkpoints_.store(threadIdx.x - 1, 1, beta);
      }
      __syncthreads();
      if (running_ == 0) continue;
      alpha =
          window_.is_first() ? PairTrellis<Arithmetic>::only_state_zero() : checkpoints_.load(0);
      beta = window_.is_last() ? edges.tail : checkpoints_.load(1);
    }
  }

  __device__ PairPassCounts half_iteration(unsigned decoder, bool tested, EdgeMetrics& edges) {
    PairMetrics alpha;
    PairMetrics beta;
    warm_up(decoder, edges, alpha, beta);
    if (running_ == 0) return {};
    if (decoder == 0 && window_.is_first()) *tally_ = {};

    alpha = window_.run_forward(decoder, 0, window_.subwindows() - 1, alpha, next_,
                                window_.subwindows() - 1,
                                [&](unsigned subwindow, const PairMetrics& metrics) {
                                  checkpoints_.store(threadIdx.x, subwindow, metrics);
                                });
    if (!window_.is_last()) edges.alpha = checkpoints_.load(kWindowSubwindows - lead());

    const unsigned last_of_lead = lead() - 1;
    const auto keep_edge = [&](unsigned subwindow, const PairMetrics& metrics) {
      if (subwindow == last_of_lead) edges.beta = metrics;
    };
    const unsigned factor = Arithmetic::factor_of(rules_.scale);
    const unsigned wanted = kSoft && group_.workspaces.soft != 0 ? running_ : 0;
    return tested ? window_.template run_output<true>(decoder, alpha, beta, checkpoints_, factor,
                                                      wanted, next_, first_subwindow(), keep_edge)
                  : window_.template run_output<false>(decoder, alpha, beta, checkpoints_, factor,
                                                       wanted, next_, first_subwindow(), keep_edge);
  }

  // Calls `visit(byte, value)` on the window's packed decisions for a block.
  template <class Visit>
  __device__ void for_each_byte(unsigned block, Visit visit) const {
    const std::uint32_t fillers = workspace(block).state().fillers;
#pragma unroll 1
    for (unsigned subwindow = 0; subwindow < window_.subwindows(); ++subwindow) {
      const unsigned byte = window_.index() * kWindowSubwindows + subwindow;
      const unsigned zeros = min(fillers - min(fillers, byte * kSubwindowSteps), kSubwindowSteps);
      visit(byte, window_.decisions(subwindow) >> 16 * block & 0xFFU >> zeros);
    }
  }

  __device__ void add_to_tally(const PairPassCounts& first, const PairPassCounts& second,
                               const CrcTables* crcs) const {
    const auto add = [](unsigned& total, unsigned more) {
      if (more != 0) atomicAdd(&total, more);
    };
    if (group_.crc() == Crc::none) {
      add(tally_->unsettled[0], first.changed + first.undecided);
      add(tally_->unsettled[1], second.changed + __vmaxu2(first.undecided, second.undecided));
      return;
    }
    add(tally_->unsettled[1], second.undecided);
    const unsigned bytes_after =
        group_.workspaces.k / 8 - window_.index() * kWindowSubwindows - window_.subwindows();
    const std::uint32_t weight = crcs[group_.workspaces.crc].low_powers[bytes_after];
    const std::uint32_t polynomial = polynomial_of(group_.crc());
#pragma unroll 1
    for (unsigned block = 0; block < 2; ++block) {
      if ((running_ >> block & 1) == 0) continue;
      std::uint32_t remainder = 0;
      for_each_byte(block, [&](unsigned /*byte*/, unsigned value) {
        remainder = append_weighted(remainder, value, weight, polynomial);
      });
      atomicXor(&tally_->remainders[block], remainder);
    }
  }

  // A block that is done rides along with its partner, but is not written again.
  __device__ void retire_those_done(std::uint32_t iteration) {
#pragma unroll 1
    for (unsigned block = 0; block < 2; ++block) {
      const auto unsettled = [&](unsigned decoder) {
        return min(tally_->unsettled[decoder] >> 16 * block & 0xFFFF, group_.workspaces.k);
      };
      // Before the first iteration, nothing was decided.
      const Verdict verdict =
          group_.crc() == Crc::none
              ? Verdict::by_changes(iteration == 1 ? group_.workspaces.k : unsettled(0),
                                    unsettled(1))
              : Verdict::by_crc(tally_->remainders[block], unsettled(1) != 0);
      if ((running_ >> block & 1) == 0 || !rules().stops(iteration, verdict)) continue;
      running_ &= ~(1U << block);
      const turbo::Workspace done = workspace(block);
      for_each_byte(block, [&](unsigned byte, unsigned value) {
        done.bits()[byte] = static_cast<std::uint8_t>(value);
      });
      if (!window_.is_first()) continue;
      done.state().iterations = iteration;
      done.state().unsatisfied = verdict.unsatisfied;
    }
  }

  const BlockGroup& group_;
  std::uint8_t* memory_;
  const TurboRules& rules_;
  // In the thread block, and among the group's workspaces.
  unsigned pair_;
  unsigned first_workspace_;
  Checkpoints checkpoints_;
  PairTally* tally_;
  PairWindow<Arithmetic, kSoft> window_;
  unsigned warm_up_;
  Fetched next_{};
  // A bit for each of the two blocks that is still being decoded.
  unsigned running_ = 0;
};

template <bool kLogMap, bool kSoft>
__global__ void __launch_bounds__(turbo::kMostWindows, kSoft || !Checkpoints::kAllShared ? 2 : 3)
    decode(const RoundTables round, const TurboRules rules) {
  extern __shared__ uint4 chip[];
  const BlockGroup& group = owner_of(blockIdx.x, round.groups, &BlockGroup::first_cta);
  PairDecoder<TurboArithmetic<kLogMap>, kSoft>(group, round.memory, rules,
                                               reinterpret_cast<std::byte*>(chip))
      .run(round.crcs);
}

auto decode_function(const TurboRules& rules, bool soft) {
  if (rules.log_map) return soft ? decode<true, true> : decode<true, false>;
  return soft ? decode<false, true> : decode<false, false>;
}

}  // namespace

TurboOccupancy load_turbo_decoder(const TurboRules& rules) {
  cudaFuncAttributes built{};
  check(cudaFuncGetAttributes(&built, decode_function(rules, false)), "load the turbo decoder");
  const std::size_t for_a_thread =
      own_bytes_for_a_thread(shared_checkpoints_on(built.ptxVersion)) + turbo::kWindowBytes;
  const auto bytes = static_cast<int>(turbo::kMostWindows * for_a_thread);
  const int for_one_cta =
      std::max(bytes, static_cast<int>(attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor) / 2));
  for (const bool soft : {false, true}) {
    check(cudaFuncSetAttribute(decode_function(rules, soft),
                               cudaFuncAttributeMaxDynamicSharedMemorySize, for_one_cta),
          "give the turbo decoder its shared memory");
  }
  int ctas = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&ctas, decode_function(rules, false),
                                                      turbo::kMostWindows, bytes),
        "size the turbo decoder's launch");
  return {for_a_thread, static_cast<std::size_t>(std::max(ctas, 1)),
          static_cast<std::size_t>(for_one_cta), attribute(cudaDevAttrMultiProcessorCount) / 4};
}

void decode_turbo_workspaces(cudaStream_t stream, const Round& round, const TurboRules& rules,
                             turbo::CtaGrid grid, const TurboOccupancy& occupancy) {
  const std::size_t bytes = grid.ctas <= occupancy.few_ctas
                                ? occupancy.bytes_when_few
                                : grid.threads * occupancy.shared_bytes_for_a_thread;
  decode_function(rules, round.soft)<<<grid.ctas, grid.threads, bytes, stream>>>(round.on_device,
                                                                                 rules);
}

}  // namespace parifold::cuda
