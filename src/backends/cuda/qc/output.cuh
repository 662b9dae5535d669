// From a thread block's records to the caller's arrays.
#pragma once

#include "backends/cuda/qc/input.cuh"
#include "backends/cuda/qc/verdicts.cuh"

namespace parifold::cuda {

// A frame that is done rides along with the others, but is not written again.
template <class Frames>
class QcOutput {
 public:
  __device__ QcOutput(CtaState& cta, std::uint32_t done)
      : cta_(cta),
        batch_(cta.call.batch),
        layout_(cta.call.tables.layout),
        position_(layout_),
        stack_at_(position_.stack * layout_.pitch),
        own_done_(done >> position_.stack * kFrames & ((1U << kFrames) - 1)) {}

  // The whole thread block calls this.
  __device__ void store(std::uint32_t failing, std::uint32_t iterations) const {
    if (own_done_ != 0 && batch_.bits) store_bits();
    if (cta_.call.states && cta_.call.crc_weights == nullptr) count_undecided();
#pragma unroll 1
    for (unsigned half = 0; half < kFrames && (batch_.soft || batch_.extrinsic); ++half) {
      if (!is_done(half)) continue;
      if (batch_.soft) store_soft(half);
      if (batch_.extrinsic) store_extrinsic(half);
    }
    // The last lanes have the fewest bits to pack.
    for (unsigned half = layout_.lanes - 1 - position_.lane; half < kFrames;
         half += layout_.lanes) {
      if (is_done(half)) store_verdict(own(half), (failing >> own(half) & 1) != 0, iterations);
    }
  }

 private:
  static constexpr unsigned kFrames = Frames::kFrames;
  using Targets = std::array<std::uint8_t*, 2>;

  __device__ bool is_done(unsigned half) const { return (own_done_ >> half & 1) != 0; }
  __device__ std::uint32_t own(unsigned half) const { return position_.stack * kFrames + half; }
  __device__ std::size_t frame(unsigned half) const { return cta_.frame(own(half)); }

  __device__ float value_at(std::uint32_t place, unsigned half) const {
    const __half2 pair = load_value<Frames>(stack_at_ + place);
    return half == 0 ? __low2float(pair) : __high2float(pair);
  }

  __device__ unsigned decisions_at(std::uint32_t place) const {
    return __hlt2_mask(load_value<Frames>(stack_at_ + place), pair_of(0));
  }

  // Each half has a frame's byte. Its bits past the selection's end are dropped.
  __device__ void store_byte(const Targets& targets, std::uint32_t count, std::uint32_t byte,
                             unsigned halves) const {
    const unsigned wanted = 0xFF00U >> min(count - 8 * byte, 8U);
#pragma unroll
    for (unsigned half = 0; half < kFrames; ++half) {
      if (is_done(half))
        targets[half][byte] = static_cast<std::uint8_t>(halves >> 16 * half & wanted);
    }
  }

  __device__ void store_first_bits(const Targets& targets, std::uint32_t count) const {
    constexpr unsigned kRun = 3;
    const auto* const all_places = reinterpret_cast<const uint4*>(cta_.call.tables.byte_places);
    const std::uint32_t bytes = (count + 7) / 8;
    const std::uint32_t lanes = layout_.lanes;
    const std::uint32_t stacks = layout_.stacks;
#pragma unroll 1
    for (std::uint32_t first = position_.lane; first < bytes; first += kRun * lanes) {
      std::array<uint4, 2 * kRun> places;
#pragma unroll
      for (unsigned i = 0; i < 2 * kRun; ++i)
        places[i] = __ldg(all_places + 2 * min(first + i / 2 * lanes, bytes - 1) + i % 2);
#pragma unroll
      for (uint4& four : places) pin(four);
#pragma unroll
      for (unsigned i = 0; i < kRun; ++i) {
        const std::uint32_t byte = first + i * lanes;
        if (byte >= bytes) break;
        const uint4 low = places[2 * i];
        const uint4 high = places[2 * i + 1];
        // Each half gets its byte twice, so that a shift turns it back.
        unsigned twice = 0;
        unsigned bit = 0x80808080U;
#pragma unroll
        for (const std::uint32_t place :
             {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}) {
          twice |= decisions_at(place) & bit;
          bit >>= 1;
        }
        store_byte(targets, count, byte, twice >> turn_of(byte, 8, stacks));
      }
    }
  }

  __device__ void store_bits() const {
    const BitSelection selection = batch_.selection;
    const Targets targets = {batch_.bits[frame(0)], batch_.bits[frame(kFrames - 1)]};
    if (selection.positions == nullptr) {
      store_first_bits(targets, selection.count);
      return;
    }
    const std::uint32_t* const places = cta_.call.tables.variable_places;
#pragma unroll 1
    for (std::uint32_t byte = position_.lane; 8 * byte < selection.count; byte += layout_.lanes) {
      unsigned halves = 0;
#pragma unroll
      for (unsigned i = 0; i < 8; ++i) {
        const std::uint32_t variable =
            __ldg(selection.positions + min(8 * byte + i, selection.count - 1));
        halves |= decisions_at(__ldg(places + variable)) & kOneInEachHalf << (7 - i);
      }
      store_byte(targets, selection.count, byte, halves);
    }
  }

  __device__ float soft_output(float value, unsigned half) const {
    return common::soft_output_of(value * kLn2, cta_.output_gain(own(half)));
  }

  __device__ void store_soft(unsigned half) const {
    float* const soft = batch_.soft[frame(half)];
#pragma unroll 1
    for (std::uint32_t i = position_.lane; i < layout_.variables; i += layout_.lanes)
      soft[i] = soft_output(value_at(__ldg(cta_.call.tables.variable_places + i), half), half);
  }

  __device__ void store_extrinsic(unsigned half) const {
    const std::byte* const input = batch_.input[frame(half)];
    float* const extrinsic = batch_.extrinsic[frame(half)];
#pragma unroll 1
    for (std::uint32_t i = position_.lane; i < layout_.sent; i += layout_.lanes) {
      unsigned nans = 0;
      const float value = input_value(batch_.format.encoding, input, i);
      const float llr = log2_llr(batch_.format, value, cta_.gain(own(half)));
      extrinsic[i] = soft_output(value_at(__ldg(cta_.call.tables.input_places + i), half) -
                                     __low2float(prior_of(llr, 0, nans)),
                                 half);
    }
  }

  __device__ void count_undecided() const {
    unsigned counts = 0;
    for_own_message_bits<Frames>(cta_.call, position_,
                                 [&](std::uint32_t /*weight*/, __half2 value) {
                                   counts += __heq2_mask(value, pair_of(0)) & kOneInEachHalf;
                                 });
    add_halves<Frames>(cta_.undecided, position_,
                       counts & ((is_done(0) ? 0xFFFFU : 0) | (is_done(1) ? 0xFFFF0000U : 0)));
    __syncthreads();
  }

  // Every variable that is put out is in a row that is tested, so the rows say if any is undecided.
  __device__ void store_verdict(std::uint32_t own, bool fails, std::uint32_t iterations) const {
    const QcCall& call = cta_.call;
    const std::uint32_t unsatisfied = !fails                        ? 0
                                      : call.crc_weights != nullptr ? 1
                                                                    : cta_.unsatisfied[own];
    if (batch_.outcomes)
      store_outcome(batch_.outcomes[cta_.frame(own)],
                    {!fails, iterations, unsatisfied, cta_.nans[own]});
    if (!call.states) return;
    BlockState& state = *call.states[cta_.frame(own)];
    state.iterations = iterations;
    state.unsatisfied = unsatisfied;
    state.undecided = cta_.undecided[own];
  }

  CtaState& cta_;
  const Batch& batch_;
  const QcLayout& layout_;
  ThreadPosition position_;
  std::uint32_t stack_at_;
  // A bit for each half.
  unsigned own_done_;
};

}  // namespace parifold::cuda
