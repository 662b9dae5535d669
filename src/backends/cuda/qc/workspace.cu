// What comes before and after the iterations of an LDPC block. A thread block takes one.
#include <algorithm>

#include "backends/cuda/device/round_repeats.cuh"
#include "backends/cuda/qc/workspace.hpp"
#include "backends/cuda/rules/half_priors.cuh"

namespace parifold::cuda {
namespace {

constexpr unsigned kMostFillThreads = 1024;
constexpr unsigned kFinishThreads = 512;
constexpr float kCertainLog2 = kCertainLlr * kLog2E;

__device__ __half* llrs_of(const RoundBlock& block) {
  return reinterpret_cast<__half*>(block.group.workspace(block.in_group()) +
                                   LdpcWorkspace::llrs_at(block.group));
}

__device__ auto fillers_of(const BlockSeries& series) {
  return [first = series.first_filler, count = series.fillers](std::uint32_t variable) {
    return common::is_known_by_fillers(false, first, count, variable);
  };
}

__global__ void __launch_bounds__(kMostFillThreads) fill(Round round) {
  __shared__ std::uint32_t all_nans;
  if (threadIdx.x == 0) all_nans = 0;
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  const BlockSeries series = block.series;
  const auto is_filler = fillers_of(series);
  const float gain = input_gain(block.job.batch, block.frame);
  const bool repeats = block.repeats();
  const bool passed = block.passed_earlier() && !repeats;
  float* const sums = block.passed_earlier() ? nullptr : block.harq_sums();
  const float* const earlier = block.job.harq.fresh ? nullptr : sums;
  const FrameScale scale = fit_block(block, series, earlier, gain, is_filler);
  // Plain bytes are scaled just as they are in a frame of a matrix.
  const float to_log2 = fabsf(gain) == 1 && earlier == nullptr
                            ? log2_gain(block.job.batch.format, scale.gain)
                            : scale.gain * kLog2E;
  const std::uint32_t variables = block.group.variables;
  __half* const llrs = llrs_of(block);
  std::uint32_t nans = 0;
  for (std::uint32_t variable = threadIdx.x; variable < variables; variable += blockDim.x) {
    const float sum =
        with_input(block, series, variable, earlier != nullptr ? earlier[variable] : 0, gain, nans);
    if (sums != nullptr) sums[variable] = is_filler(variable) ? 0 : sum;
    const float llr = is_filler(variable)
                          ? kCertainLog2
                          : fminf(fmaxf(sum * to_log2, -kCertainLog2), kCertainLog2);
    llrs[variable] = __float2half_rn(passed ? 0 : llr);
  }
  if (passed) block.recall_bits();
  if (nans != 0) atomicAdd(&all_nans, nans);
  __syncthreads();
  if (threadIdx.x != 0) return;
  block.state() = {.units = 0,
                   .input_gain = gain,
                   .factor = to_log2 * kLn2,
                   .output_gain = scale.output_gain,
                   .fillers = series.fillers,
                   .nans = all_nans,
                   .passed = passed ? 1U : 0U,
                   .repeats = repeats ? 1U : 0U};
}

// Its verdict is then the block's. The search is shared out, as every block that fails needs it.
__device__ void apply_outer_code(const RoundBlock& block, const BchDecoder bch) {
  __shared__ BchDecoder::Locator locator;
  __shared__ std::uint32_t found;
  __shared__ std::uint32_t wrong[BchDecoder::kMostErrors];
  std::uint8_t* const bits = block.bits();
  const std::uint32_t k = block.group.k;
  if (threadIdx.x == 0) {
    locator = bch.locator_of(bch.remainder_of(bits, k));
    found = 0;
  }
  __syncthreads();
  // Undecided bits read as zeros, which are a codeword.
  const bool within_reach = locator.degree <= bch.t && block.state().undecided <= bch.t;
  const std::uint32_t first = block.series.first_content;
  const auto start_of = [&](unsigned thread) { return first + thread * (k - first) / blockDim.x; };
  if (within_reach) {
    bch.find_wrong_bits(locator, k, start_of(threadIdx.x), start_of(threadIdx.x + 1),
                        [&](std::uint32_t bit) { wrong[atomicAdd(&found, 1)] = bit; });
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    const bool holds = within_reach && found == locator.degree;
    for (std::uint32_t i = 0; holds && i < found; ++i) bits[wrong[i] / 8] ^= 0x80U >> wrong[i] % 8;
    block.state().unsatisfied = holds ? 0 : max(block.state().unsatisfied, 1U);
  }
  __syncthreads();
}

// The whole thread block calls this. A known bit gets back what rounding to a half took from it.
__device__ void write_posteriors(const RoundBlock& block) {
  const float stored = __half2float(__float2half_rn(kCertainLog2));
  const auto* const posteriors = reinterpret_cast<const float*>(
      block.group.workspace(block.in_group()) + LdpcWorkspace::posteriors_at(block.group));
  for (std::uint32_t i = threadIdx.x; i < block.group.variables; i += blockDim.x) {
    const float prior = __half2float(llrs_of(block)[i]);
    const float lost = fabsf(prior) == stored ? copysignf(kCertainLlr, prior) - prior * kLn2 : 0;
    write_soft(block, i, posteriors[i] + lost);
  }
  __syncthreads();
}

// A thread has one lane of each block. The word, with a byte for each bit, takes the LLRs' place.
template <class Visit>
__device__ void encode_again(const RoundBlock& block, const std::uint8_t* bits, Visit visit) {
  const EncoderTables encoder = tables_of(block.group).encoder;
  const std::uint32_t z = tables_of(block.group).cta.layout.lanes;
  __shared__ std::uint8_t lane_sums[kFinishThreads];
  auto* const word = reinterpret_cast<std::uint8_t*>(llrs_of(block));
  const std::uint32_t k = block.group.k;
  const std::uint32_t lane = threadIdx.x;
  const auto at = [&](Circulant circulant) -> std::uint8_t& {
    return word[circulant.column * z + (lane + circulant.shift) % z];
  };
  for (std::uint32_t i = threadIdx.x; i < k; i += blockDim.x) word[i] = get_bit(bits, i) ? 1 : 0;
  lane_sums[lane] = 0;
  for (std::uint32_t index = 0, term = 0; index < encoder.step_count; ++index) {
    __syncthreads();
    if (lane >= z) continue;
    const EncoderTables::Step step = encoder.steps[index];
    std::uint8_t sum = 0;
    for (; term < step.end_of_terms; ++term) sum ^= at(encoder.terms[term]);
    at(step.target) = sum;
    lane_sums[lane] ^= sum;
  }
  __syncthreads();
  const std::uint32_t in_order = encoder.staircase ? k : block.group.variables;
  for (std::uint32_t i = threadIdx.x; i < in_order; i += blockDim.x) visit(i, word[i]);
  if (!encoder.staircase || lane >= z) return;
  unsigned running = 0;
  for (std::uint32_t earlier = 0; earlier < lane; ++earlier) running ^= lane_sums[earlier];
  for (std::uint32_t row = 0; row < encoder.step_count; ++row) {
    running ^= word[k + row * z + lane];
    visit(k + lane * encoder.step_count + row, running);
  }
}

__global__ void __launch_bounds__(kFinishThreads) finish(Round round) {
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  const LdpcBlockTables& tables = tables_of(block.group);
  if (tables.bch.t != 0) apply_outer_code(block, tables.bch);
  if (block.group.soft && block.state().passed == 0) write_posteriors(block);
  const auto encode = [&](const std::uint8_t* bits, auto visit) {
    encode_again(block, bits, visit);
  };
  if (block.state().repeats != 0) settle_repeat(block, false, encode, fillers_of(block.series));
  if (needs_encoding(block)) {
    encode(block.bits(),
           [&](std::uint32_t variable, unsigned bit) { write_encoded_bit(block, variable, bit); });
  }
}

}  // namespace

void fill_ldpc_workspaces(cudaStream_t stream, const Round& round) {
  // A few blocks are done soonest with many threads each. Many hide each other's waits.
  const std::size_t variables_for_a_thread = round.blocks < 256 ? 8 : 96;
  const auto threads = static_cast<unsigned>(std::min<std::size_t>(
      round_up(ceil_div(round.most_variables_in_a_block, variables_for_a_thread), kWarpSize),
      kMostFillThreads));
  fill<<<round.blocks, threads, 0, stream>>>(round);
}

void finish_ldpc_blocks(cudaStream_t stream, const Round& round) {
  finish<<<round.blocks, kFinishThreads, 0, stream>>>(round);
}

}  // namespace parifold::cuda
