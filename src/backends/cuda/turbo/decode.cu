// The iterations. A thread block holds as many pairs of blocks as it has threads for, all of one
// group.
#include "backends/cuda/device/early_start.cuh"
#include "backends/cuda/device/frame_io.cuh"
#include "backends/cuda/turbo/mirrored_passes.cuh"
#include "backends/cuda/turbo/paired_passes.cuh"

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

// Appends a byte to a message whose remainder, times `weight`, is `remainder`. Threads that each
// take a piece, weighted by x to the number of bits after it, can then add up their remainders.
__device__ std::uint32_t append_weighted(std::uint32_t remainder, std::uint32_t byte,
                                         std::uint32_t weight, std::uint32_t polynomial) {
#pragma unroll
  for (unsigned mask = 0x80; mask != 0; mask >>= 1)
    remainder = times_x(remainder, polynomial) ^ ((byte & mask) != 0 ? weight : 0);
  return remainder;
}

// `Passes` has two blocks in each thread, or else a pair is one block alone.
template <class Passes>
class PairDecoder {
 public:
  __device__ PairDecoder(const BlockGroup& group, std::uint8_t* memory, const TurboRules& rules,
                         std::byte* chip)
      : group_(group),
        memory_(memory),
        rules_(rules),
        pair_(threadIdx.x / turbo::windows_of(group.workspaces.k)),
        first_workspace_(
            Passes::kBlocks *
            ((blockIdx.x - group.first_cta) * (blockDim.x / turbo::windows_of(group.workspaces.k)) +
             pair_)),
        tally_(reinterpret_cast<PairTally*>(chip + blockDim.x * Passes::kCheckpoints *
                                                       sizeof(PairMetrics)) +
               pair_),
        window_(group, {workspace(0), workspace(Passes::kBlocks - 1)},
                threadIdx.x % turbo::windows_of(group.workspaces.k), chip,
                blockDim.x * own_bytes_for_a_thread(Passes::kCheckpoints) +
                    pair_ * turbo::windows_of(group.workspaces.k) * turbo::kWindowBytes),
        passes_(window_, chip, group.workspaces.warm_up) {
    if (pair_ >= blockDim.x / turbo::windows_of(group.workspaces.k)) return;
    for (unsigned block = 0; block < Passes::kBlocks; ++block) {
      if (first_workspace_ + block < group.workspaces.count && workspace(block).state().passed == 0)
        running_ |= 1U << block;
    }
  }

  __device__ void run(const CrcTables* crcs) {
    // Indexed at run time, these stay out of the registers.
    typename Passes::EdgeMetrics edges[2];
    if (running_ != 0) passes_.start(edges);
    for (std::uint32_t iteration = 1; __syncthreads_or(running_) != 0; ++iteration) {
      const bool tested = rules().tests(iteration);
      if (running_ != 0 && window_.is_first()) *tally_ = {};
      const PassOrders orders{running_, rules_.scale, group_.workspaces.soft != 0};
      PairPassCounts first;
      PairPassCounts second;
#pragma unroll 1
      for (unsigned decoder = 0; decoder < 2; ++decoder) {
        first = second;
        second = passes_.half_iteration(decoder, tested, edges[decoder], orders);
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
    for (unsigned block = 0; block < Passes::kBlocks; ++block) {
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
    for (unsigned block = 0; block < Passes::kBlocks; ++block) {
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
  PairTally* tally_;
  typename Passes::Window window_;
  Passes passes_;
  // A bit for each of the two blocks that is still being decoded.
  unsigned running_ = 0;
};

template <class Passes>
__device__ void decode_by(const RoundTables& round, const TurboRules& rules) {
  extern __shared__ uint4 chip[];
  const BlockGroup& group = owner_of(blockIdx.x, round.groups, &BlockGroup::first_cta);
  await_the_launch_before();
  PairDecoder<Passes>(group, round.memory, rules, reinterpret_cast<std::byte*>(chip))
      .run(round.crcs);
}

template <bool kLogMap, bool kSoft>
__global__ void __launch_bounds__(turbo::kMostWindows, kSoft || !Checkpoints::kAllShared ? 2 : 3)
    decode(const RoundTables round, const TurboRules rules) {
  decode_by<PairedPasses<TurboArithmetic<kLogMap>, kSoft>>(round, rules);
}

__global__ void __launch_bounds__(turbo::kMostWindows, 1)
    decode_mirrored(const RoundTables round, const TurboRules rules) {
  if constexpr (Checkpoints::kAllShared) decode_by<MirroredPasses>(round, rules);
}

auto decode_function(const TurboRules& rules, bool soft) {
  if (rules.log_map) return soft ? decode<true, true> : decode<true, false>;
  return soft ? decode<false, true> : decode<false, false>;
}

constexpr std::size_t kMirroredBytesForAThread =
    own_bytes_for_a_thread(MirroredPasses::kCheckpoints) + turbo::kWindowBytes;

// Returns whether the device can run it. Log-MAP's sums would round in another order.
bool load_mirrored_decoder(const TurboRules& rules, int architecture) {
  constexpr std::size_t kBytes = turbo::kMostWindows * kMirroredBytesForAThread;
  if (rules.log_map || architecture < 80 || kBytes > shared_bytes_for_a_block()) return false;
  check(cudaFuncSetAttribute(decode_mirrored, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes),
        "give the turbo decoder its shared memory");
  return true;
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
  return {for_a_thread,
          static_cast<std::size_t>(std::max(ctas, 1)),
          static_cast<std::size_t>(for_one_cta),
          attribute(cudaDevAttrMultiProcessorCount) / 4,
          load_mirrored_decoder(rules, built.ptxVersion),
          runs_sm_90_code()};
}

void decode_turbo_workspaces(cudaStream_t stream, const Round& round, const TurboRules& rules,
                             turbo::CtaGrid grid, const TurboOccupancy& occupancy) {
  const bool is_mirrored = grid.blocks_in_a_thread == 1;
  const std::size_t bytes = is_mirrored ? grid.threads * kMirroredBytesForAThread
                            : grid.ctas <= occupancy.few_ctas
                                ? occupancy.bytes_when_few
                                : grid.threads * occupancy.shared_bytes_for_a_thread;
  launch_kernel(
      is_mirrored ? decode_mirrored : decode_function(rules, round.soft),
      {.gridDim = grid.ctas, .blockDim = grid.threads, .dynamicSmemBytes = bytes, .stream = stream},
      occupancy.may_start_early && round.is_small(), round.on_device, rules);
}

}  // namespace parifold::cuda
