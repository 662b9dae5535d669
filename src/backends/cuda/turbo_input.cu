// From the caller's values to slots. A thread block takes a code block.
#include <algorithm>

#include "backends/cuda/turbo_arithmetic.cuh"
#include "backends/cuda/turbo_recovery.cuh"
#include "plan/decisive_magnitude.hpp"

namespace parifold::cuda {
namespace {

constexpr unsigned kMostFillThreads = 1024;
// Where a block's decisive magnitude is put. Log-MAP needs true LLRs, unless they are so large
// that its correction makes no difference.
constexpr float kDecisiveUnits = 2;
constexpr float kMostDecisiveUnitsForLogMap = 16;

struct Decisive {
  float magnitude;
  // Whether many values are so far below it that it may be the mark of known bits.
  bool is_doubtful;
};

// A warp calls this, and each lane reads one dozen as a sample. Values from `certain` on are known.
__device__ Decisive find_decisive(const RoundBlock& block, const Recovery& recovery,
                                  float certain) {
  // An odd stride meets every column of the sub-block interleaver.
  const std::uint32_t stride = (recovery.dozens() + kWarpSize - 1) / kWarpSize | 1;
  const std::uint32_t lanes = (recovery.dozens() + stride - 1) / stride;
  Dozen<float> values{};
  std::uint32_t nans = 0;
  if (threadIdx.x < lanes) values = recovery.recover(threadIdx.x * stride, nans);
  const auto count_from = [&](std::int32_t level) {
    std::uint32_t count = 0;
#pragma unroll
    for (const float value : values) count += level_of(value) >= level ? 1 : 0;
    return total_over_warp(count);
  };
  const float magnitude = decisive_magnitude<std::uint32_t>(
      lanes * kDozen,
      static_cast<std::uint32_t>(turbo::needed_variables(block.group.k, block.series.fillers)),
      turbo::variables(block.group.k), certain, count_from);
  return {magnitude, 16 * count_from(level_of(magnitude / 64)) < 15 * count_from(1)};
}

// A dozen is half an octet of each stream or, if `is_tail`, one and a half of the tails'.
template <class Arithmetic>
__device__ void write_channel(const turbo::Slot& slot, std::uint32_t windows, std::uint32_t dozen,
                              bool is_tail, const Dozen<float>& values, float units) {
  auto* const half_octets = reinterpret_cast<uint2*>(slot.channel());
  const auto two = [&](unsigned first, unsigned second, float limit) {
    return Arithmetic::from_units(values[first] * units, values[second] * units, limit);
  };
  if (is_tail) {
#pragma unroll
    for (unsigned i = 0; i < kDozen; i += 4) {
      half_octets[2 * slot.tail_place() + i / 4] = {two(i, i + 1, kLimitInUnits),
                                                    two(i + 2, i + 3, kLimitInUnits)};
    }
    return;
  }
#pragma unroll
  for (unsigned stream = 0; stream < 3; ++stream) {
    const float limit = stream == 0 ? Arithmetic::kLargestSystematic : kLimitInUnits;
    half_octets[2 * turbo::place_of_octet(windows, stream, dozen / 2) + dozen % 2] = {
        two(stream, stream + 3, limit), two(stream + 6, stream + 9, limit)};
  }
}

template <bool kLogMap>
__global__ void __launch_bounds__(kMostFillThreads) fill(Round round) {
  __shared__ Decisive decisive;
  __shared__ std::uint32_t all_nans;
  __shared__ bool is_silence;
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  Recovery recovery(block);
  recovery.prefetch_input();
  const turbo::Slot slot = turbo::slot_of(block.group, block.in_group());
  const bool repeats = block.repeats();
  const bool passed = block.passed_earlier() && !repeats;
  const auto share_decisive = [&](float certain) {
    if (threadIdx.x < kWarpSize) {
      const Decisive found = find_decisive(block, recovery, certain);
      if (threadIdx.x == 0) decisive = found;
    }
    __syncthreads();
  };
  // The last warp has nothing else to do meanwhile.
  if (threadIdx.x == blockDim.x - 1) {
    all_nans = 0;
    is_silence = is_silent(block.job.batch.format, block.job.batch.input[block.frame]);
  }
  share_decisive(LARGEST_SUM / 2);
  if (is_silence) recovery.ignore_input();
  const bool is_doubtful = decisive.is_doubtful || is_silence;
  // Max-log-MAP decides the same at any scale, so its bits alone seldom need the fit.
  FrameScale scale;
  if (kLogMap || is_doubtful || block.group.soft || block.series.needs_evidence)
    scale = fit_block(block, block.series, recovery.earlier_sums(), recovery.gain(),
                      turbo_fillers_of(block.series));
  if (is_doubtful) share_decisive(fminf(kCertainLlr / scale.gain, LARGEST_SUM / 2));
  const float units = kLogMap ? fminf(scale.gain, kMostDecisiveUnitsForLogMap / decisive.magnitude)
                              : kDecisiveUnits / decisive.magnitude;
  const std::uint32_t windows = turbo::windows_of(block.group.k);
  const bool soft = block.group.soft;
  std::uint32_t nans = 0;
#pragma unroll 1
  for (std::uint32_t dozen = threadIdx.x; dozen < recovery.dozens(); dozen += blockDim.x) {
    Dozen<float> values = recovery.recover(dozen, nans);
    write_channel<TurboArithmetic<kLogMap>>(slot, windows, dozen, dozen + 1 == recovery.dozens(),
                                            values, units);
    recovery.remember(dozen, values);
    if (!soft) continue;
    const float limit = kLimitInUnits / units;
#pragma unroll
    for (float& value : values) value = bounded_llr((value - clamped(value, limit)) * scale.gain);
    store_dozen(slot.excess(), dozen, values);
  }
  if (passed) block.recall_bits();
  if (nans != 0) atomicAdd(&all_nans, nans);
  __syncthreads();
  if (threadIdx.x != 0) return;
  slot.state() = {.nats_per_unit = scale.gain / units,
                  .input_gain = recovery.gain(),
                  .factor = scale.gain,
                  .output_gain = scale.output_gain,
                  .fillers = block.series.fillers,
                  .nans = all_nans,
                  .passed = passed ? 1U : 0U,
                  .repeats = repeats ? 1U : 0U,
                  .iterations = 0,
                  .unsatisfied = 0,
                  .undecided = 0};
}

}  // namespace

void fill_slots(cudaStream_t stream, const Round& round, const TurboRules& rules) {
  // A few blocks are done soonest with many threads each. Many hide each other's waits.
  const std::size_t dozens = round.most_variables_in_a_block / kDozen;
  const std::size_t turns = round.blocks < 256 ? ceil_div(dozens, kMostFillThreads) : 7;
  const auto threads = static_cast<unsigned>(round_up(ceil_div(dozens, turns), kWarpSize));
  (rules.log_map ? fill<true> : fill<false>)<<<round.blocks, threads, 0, stream>>>(round);
}

}  // namespace parifold::cuda
