// What comes before and after the iterations of an LDPC block. A thread block takes one.
#include <algorithm>

#include "backends/cuda/half_priors.cuh"
#include "backends/cuda/ldpc_slots.hpp"
#include "backends/cuda/round.cuh"

namespace parifold::cuda {
namespace {

constexpr unsigned kMostFillThreads = 1024;
constexpr unsigned kFinishThreads = 512;
constexpr float kCertainLog2 = kCertainLlr * kLog2E;

__device__ __half* llrs_of(const RoundBlock& block) {
  return reinterpret_cast<__half*>(block.group.slot(block.in_group()) +
                                   LdpcSlot::llrs_at(block.group));
}

__device__ float bounded_log2(float llr) {
  return std::isnan(llr) ? 0 : fminf(fmaxf(llr, -kCertainLog2), kCertainLog2);
}

__global__ void __launch_bounds__(kMostFillThreads) fill(Round round) {
  __shared__ std::uint32_t all_nans;
  if (threadIdx.x == 0) all_nans = 0;
  __syncthreads();
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  const BlockSeries series = block.series;
  const InputFormat format = block.job.batch.format;
  const std::byte* const input = block.job.batch.input[block.frame];
  const float gain = block.gain();
  const float gain_to_log2 = log2_gain(format, gain);
  const bool passed = block.passed_earlier();
  float* const sums = passed ? nullptr : block.harq_sums();
  const bool adds_to_sums = sums != nullptr && !block.job.harq.fresh;
  const std::uint32_t variables = block.group.variables;
  __half* const llrs = llrs_of(block);

  std::uint32_t nans = 0;
  for (std::uint32_t variable = threadIdx.x; variable < variables; variable += blockDim.x) {
    // HARQ keeps natural units.
    float sum = adds_to_sums ? sums[variable] : 0;
    for_each_sent(series, variable, [&](std::uint32_t sent) {
      const float value = input_value(format.encoding, input, sent);
      const float llr = sums != nullptr ? raw_llr(format.probabilities, value, gain)
                                        : log2_llr(format, value, gain_to_log2);
      nans += std::isnan(llr) ? 1 : 0;
      sum += sums != nullptr ? bounded_llr(llr) : bounded_log2(llr);
    });
    if (variable - series.first_filler < series.fillers) sum = INFINITY;
    if (sums != nullptr) sum = (sums[variable] = bounded_llr(sum)) * kLog2E;
    llrs[variable] = __float2half_rn(passed ? 0 : bounded_log2(sum));
  }
  if (passed) block.recall_bits();
  if (nans != 0) atomicAdd(&all_nans, nans);
  __syncthreads();
  if (threadIdx.x != 0) return;
  block.state() = {.nats_per_unit = kLn2,
                   .fillers = series.fillers,
                   .nans = all_nans,
                   .passed = passed ? 1U : 0U};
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
      block.group.slot(block.in_group()) + LdpcSlot::posteriors_at(block.group));
  for (std::uint32_t i = threadIdx.x; i < block.group.variables; i += blockDim.x) {
    const float prior = __half2float(llrs_of(block)[i]);
    const float lost = fabsf(prior) == stored ? copysignf(kCertainLlr, prior) - prior * kLn2 : 0;
    write_soft(block, i, posteriors[i] + lost);
  }
  __syncthreads();
}

// A thread has one lane of each block. The word, with a byte for each bit, takes the LLRs' place.
__device__ void encode_again(const RoundBlock& block, const EncoderTables encoder,
                             std::uint32_t z) {
  __shared__ std::uint8_t lane_sums[kFinishThreads];
  auto* const word = reinterpret_cast<std::uint8_t*>(llrs_of(block));
  const std::uint32_t k = block.group.k;
  const std::uint32_t lane = threadIdx.x;
  const auto at = [&](Circulant circulant) -> std::uint8_t& {
    return word[circulant.column * z + (lane + circulant.shift) % z];
  };
  for (std::uint32_t i = threadIdx.x; i < k; i += blockDim.x)
    word[i] = get_bit(block.bits(), i) ? 1 : 0;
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
  for (std::uint32_t i = threadIdx.x; i < in_order; i += blockDim.x)
    write_encoded_bit(block, i, word[i]);
  if (!encoder.staircase || lane >= z) return;
  unsigned running = 0;
  for (std::uint32_t earlier = 0; earlier < lane; ++earlier) running ^= lane_sums[earlier];
  for (std::uint32_t row = 0; row < encoder.step_count; ++row) {
    running ^= word[k + row * z + lane];
    write_encoded_bit(block, k + lane * encoder.step_count + row, running);
  }
}

__global__ void __launch_bounds__(kFinishThreads) finish(Round round) {
  const RoundBlock block = RoundBlock::numbered(round, blockIdx.x);
  const LdpcBlockTables& tables = tables_of(block.group);
  if (tables.bch.t != 0) apply_outer_code(block, tables.bch);
  if (block.group.soft && block.state().passed == 0) write_posteriors(block);
  if (needs_encoding(block)) encode_again(block, tables.encoder, tables.team.layout.lanes);
}

}  // namespace

void fill_ldpc_slots(cudaStream_t stream, const Round& round) {
  constexpr std::size_t kVariablesForAThread = 8;
  const auto threads = static_cast<unsigned>(std::min<std::size_t>(
      round_up(ceil_div(round.most_variables_in_a_block, kVariablesForAThread), kWarpSize),
      kMostFillThreads));
  fill<<<round.blocks, threads, 0, stream>>>(round);
}

void finish_ldpc_blocks(cudaStream_t stream, const Round& round) {
  finish<<<round.blocks, kFinishThreads, 0, stream>>>(round);
}

}  // namespace parifold::cuda
