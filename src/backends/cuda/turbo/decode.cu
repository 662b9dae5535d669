// The iterations. A team holds as many pairs of blocks as it has threads for, all of one group.
#include "backends/cuda/device/device.hpp"
#include "backends/cuda/device/round.cuh"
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
  return shared_checkpoints * sizeof(Metrics) + sizeof(PairTally);
}

static_assert(turbo::kLargestTeam *
                  (own_bytes_for_a_thread(shared_checkpoints_on(75)) + turbo::kWindowBytes) <=
              64 * 1024);

// Where a window's warm-ups start: its own metrics of the last iteration, near each of its ends.
struct Edges {
  Metrics alpha;
  Metrics beta;
  // For the last window.
  Metrics tail;
};

template <class Arithmetic, bool kSoft>
class PairDecoder {
 public:
  __device__ PairDecoder(const BlockGroup& group, const TurboRules& rules, std::byte* chip)
      : group_(group),
        rules_(rules),
        pair_(threadIdx.x / turbo::windows_of(group.k)),
        first_slot_(
            2 *
            ((blockIdx.x - group.first_team) * (blockDim.x / turbo::windows_of(group.k)) + pair_)),
        checkpoints_(chip),
        tally_(reinterpret_cast<PairTally*>(chip + blockDim.x * Checkpoints::kBytesForAThread) +
               pair_),
        window_(group, {slot(0), slot(1)}, threadIdx.x % turbo::windows_of(group.k), chip,
                blockDim.x * own_bytes_for_a_thread(Checkpoints::kShared) +
                    pair_ * turbo::windows_of(group.k) * turbo::kWindowBytes),
        warm_up_(group.warm_up) {
    if (pair_ >= blockDim.x / turbo::windows_of(group.k)) return;
    for (unsigned block = 0; block < 2; ++block) {
      if (first_slot_ + block < group.slot_count && slot(block).state().passed == 0)
        running_ |= 1U << block;
    }
  }

  __device__ void run(const CrcPowers* powers) {
    // Indexed at run time, these stay out of the registers.
    Edges edges[2];
    if (running_ != 0) start(edges);
    for (std::uint32_t iteration = 1; __syncthreads_or(running_) != 0; ++iteration) {
      const bool tested = rules_.tests(iteration);
      PassCounts first;
      PassCounts second;
#pragma unroll 1
      for (unsigned decoder = 0; decoder < 2; ++decoder) {
        first = second;
        second = half_iteration(decoder, tested, edges[decoder]);
        if (decoder == 0 || tested) __syncthreads();
      }
      if (!tested) continue;
      if (running_ != 0) add_to_tally(first, second, powers);
      __syncthreads();
      if (running_ != 0) retire_those_done(iteration);
    }
  }

 private:
  // A missing block's place is taken by one that exists.
  __device__ turbo::Slot slot(unsigned block) const {
    return turbo::slot_of(group_, min(first_slot_ + block, group_.slot_count - 1));
  }

  // A warm-up starts with this many octets, and then crosses whole windows.
  __device__ unsigned lead() const { return (warm_up_ - 1) % kWindowOctets + 1; }
  // The last window has no forward warm-up, and may not reach that far.
  __device__ unsigned first_octet() const {
    return min(kWindowOctets - lead(), window_.octets() - 1);
  }

  __device__ void start(Edges* edges) {
    next_ = window_.fetch({0, first_octet()});
    window_.load_systematic_values();
#pragma unroll 1
    for (unsigned decoder = 0; decoder < 2; ++decoder) {
      Edges& own = edges[decoder];
      own = {};
      if (!window_.is_last()) continue;
      own.tail = window_.through_tail(decoder);
      if (window_.octets() <= lead()) own.beta = own.tail;
    }
  }

  // Each thread runs over its own window and hands the metrics to its neighbours, so no thread
  // reads an input that another writes.
  __device__ void warm_up(unsigned decoder, const Edges& edges, Metrics& alpha, Metrics& beta) {
    alpha = edges.alpha;
    beta = edges.beta;
    unsigned octets = lead();
#pragma unroll 1
    for (unsigned left = warm_up_; left != 0; left -= octets, octets = kWindowOctets) {
      if (left != warm_up_) __syncthreads();
      // Whatever follows this starts at octet 0.
      const unsigned back = min(octets, window_.octets());
      if (running_ != 0 && window_.is_last()) next_ = window_.fetch({decoder, back - 1});
      if (running_ != 0 && !window_.is_last()) {
        checkpoints_.store(
            threadIdx.x + 1, 0,
            window_.run_forward(decoder, kWindowOctets - octets, kWindowOctets, alpha, next_,
                                back - 1, [](unsigned, const Metrics&) {}));
      }
      if (running_ != 0) {
        beta = window_.run_backward(decoder, back, beta, next_, 0);
        if (!window_.is_first()) checkpoints_.store(threadIdx.x - 1, 1, beta);
      }
      __syncthreads();
      if (running_ == 0) continue;
      alpha = window_.is_first() ? Trellis<Arithmetic>::only_state_zero() : checkpoints_.load(0);
      beta = window_.is_last() ? edges.tail : checkpoints_.load(1);
    }
  }

  __device__ PassCounts half_iteration(unsigned decoder, bool tested, Edges& edges) {
    Metrics alpha;
    Metrics beta;
    warm_up(decoder, edges, alpha, beta);
    if (running_ == 0) return {};
    if (decoder == 0 && window_.is_first()) *tally_ = {};

    alpha = window_.run_forward(decoder, 0, window_.octets() - 1, alpha, next_,
                                window_.octets() - 1, [&](unsigned octet, const Metrics& metrics) {
                                  checkpoints_.store(threadIdx.x, octet, metrics);
                                });
    if (!window_.is_last()) edges.alpha = checkpoints_.load(kWindowOctets - lead());

    const unsigned last_of_lead = lead() - 1;
    const auto keep_edge = [&](unsigned octet, const Metrics& metrics) {
      if (octet == last_of_lead) edges.beta = metrics;
    };
    const unsigned factor = Arithmetic::factor_of(rules_.scale);
    const unsigned wanted = kSoft && group_.soft ? running_ : 0;
    return tested ? window_.template run_output<true>(decoder, alpha, beta, checkpoints_, factor,
                                                      wanted, next_, first_octet(), keep_edge)
                  : window_.template run_output<false>(decoder, alpha, beta, checkpoints_, factor,
                                                       wanted, next_, first_octet(), keep_edge);
  }

  // Calls `visit(byte, value)` on the window's packed decisions for a block.
  template <class Visit>
  __device__ void for_each_byte(unsigned block, Visit visit) const {
    const std::uint32_t fillers = slot(block).state().fillers;
#pragma unroll 1
    for (unsigned octet = 0; octet < window_.octets(); ++octet) {
      const unsigned byte = window_.index() * kWindowOctets + octet;
      const unsigned zeros = min(fillers - min(fillers, byte * kOctetSteps), kOctetSteps);
      visit(byte, window_.decisions(octet) >> 16 * block & 0xFFU >> zeros);
    }
  }

  __device__ void add_to_tally(const PassCounts& first, const PassCounts& second,
                               const CrcPowers* powers) const {
    const auto add = [](unsigned& total, unsigned more) {
      if (more != 0) atomicAdd(&total, more);
    };
    if (group_.crc == Crc::none) {
      add(tally_->unsettled[0], first.changed + first.undecided);
      add(tally_->unsettled[1], second.changed + __vmaxu2(first.undecided, second.undecided));
      return;
    }
    add(tally_->unsettled[1], second.undecided);
    const unsigned bytes_after = group_.k / 8 - window_.index() * kWindowOctets - window_.octets();
    const std::uint32_t weight = powers[static_cast<unsigned>(group_.crc)].low[bytes_after];
    const std::uint32_t polynomial = polynomial_of(group_.crc);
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
        return min(tally_->unsettled[decoder] >> 16 * block & 0xFFFF, group_.k);
      };
      // Before the first iteration, nothing was decided.
      const Verdict verdict =
          group_.crc == Crc::none
              ? Verdict::by_changes(iteration == 1 ? group_.k : unsettled(0), unsettled(1))
              : Verdict::by_crc(tally_->remainders[block], unsettled(1) != 0);
      if ((running_ >> block & 1) == 0 || !rules_.stops(iteration, verdict)) continue;
      running_ &= ~(1U << block);
      const turbo::Slot done = slot(block);
      for_each_byte(block, [&](unsigned byte, unsigned value) {
        done.bits()[byte] = static_cast<std::uint8_t>(value);
      });
      if (!window_.is_first()) continue;
      done.state().iterations = iteration;
      done.state().unsatisfied = verdict.unsatisfied;
    }
  }

  const BlockGroup& group_;
  const TurboRules& rules_;
  // In the team, and among the group's slots.
  unsigned pair_;
  unsigned first_slot_;
  Checkpoints checkpoints_;
  PairTally* tally_;
  Window<Arithmetic, kSoft> window_;
  unsigned warm_up_;
  Fetched next_{};
  // A bit for each of the two blocks that is still being decoded.
  unsigned running_ = 0;
};

template <bool kLogMap, bool kSoft>
__global__ void __launch_bounds__(turbo::kLargestTeam, kSoft || !Checkpoints::kAllShared ? 2 : 3)
    decode(Round round, TurboRules rules, const CrcPowers* powers) {
  extern __shared__ uint4 chip[];
  const BlockGroup& group =
      owner_of(blockIdx.x, round.groups, round.group_count, &BlockGroup::first_team);
  PairDecoder<TurboArithmetic<kLogMap>, kSoft>(group, rules, reinterpret_cast<std::byte*>(chip))
      .run(powers);
}

auto decode_function(const TurboRules& rules, bool soft) {
  if (rules.log_map) return soft ? decode<true, true> : decode<true, false>;
  return soft ? decode<false, true> : decode<false, false>;
}

}  // namespace

SlotDecoderFit load_slot_decoder(const TurboRules& rules) {
  cudaFuncAttributes built{};
  check(cudaFuncGetAttributes(&built, decode_function(rules, false)), "load the turbo decoder");
  const std::size_t for_a_thread =
      own_bytes_for_a_thread(shared_checkpoints_on(built.ptxVersion)) + turbo::kWindowBytes;
  const auto bytes = static_cast<int>(turbo::kLargestTeam * for_a_thread);
  for (const bool soft : {false, true}) {
    check(cudaFuncSetAttribute(decode_function(rules, soft),
                               cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
          "give the turbo decoder its shared memory");
  }
  int teams = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&teams, decode_function(rules, false),
                                                      turbo::kLargestTeam, bytes),
        "size the turbo decoder's launch");
  return {for_a_thread, static_cast<std::size_t>(std::max(teams, 1))};
}

void decode_slots(cudaStream_t stream, const Round& round, const TurboRules& rules,
                  const SlotDecoderFit& fit, const CrcPowers* powers) {
  const auto kernel = decode_function(rules, round.soft);
  const std::size_t bytes = round.team_threads * fit.bytes_for_a_thread;
  kernel<<<round.teams, round.team_threads, bytes, stream>>>(round, rules, powers);
}

}  // namespace parifold::cuda
