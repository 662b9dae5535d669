// Undoing a block's rate matching, on top of what earlier transmissions gave.
#pragma once

#include <array>

#include "backends/cuda/device/round.cuh"
#include "backends/cuda/rules/half_pairs.cuh"
#include "backends/cuda/turbo/turbo.hpp"
#include "stages/variable_kinds.h"

namespace parifold::cuda {

// The variables of four steps, or of the tails, which a thread takes at a time.
constexpr unsigned kDozen = 12;
constexpr unsigned kStepsInADozen = 4;
template <class T>
using Dozen = std::array<T, kDozen>;

template <class T>
struct alignas(4 * sizeof(T)) Quad {
  T values[4];
};

// `variables` is aligned to four values.
template <class T>
__device__ Dozen<T> load_dozen(const T* variables, std::uint32_t dozen) {
  Dozen<T> values;
#pragma unroll
  for (unsigned first = 0; first < kDozen; first += 4) {
    const Quad<T> quad = *reinterpret_cast<const Quad<T>*>(variables + dozen * kDozen + first);
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) values[first + i] = quad.values[i];
  }
  return values;
}

__device__ inline void store_dozen(float* variables, std::uint32_t dozen,
                                   const Dozen<float>& values) {
#pragma unroll
  for (unsigned i = 0; i < kDozen; i += 4) {
    *reinterpret_cast<Quad<float>*>(variables + dozen * kDozen + i) = {
        values[i], values[i + 1], values[i + 2], values[i + 3]};
  }
}

__device__ inline float clamped(float value, float limit) {
  return fminf(fmaxf(value, -limit), limit);
}

__device__ inline auto turbo_fillers_of(const BlockSeries& series) {
  return [fillers = series.fillers](std::uint32_t variable) {
    return common::is_known_by_fillers(true, 0, fillers, variable);
  };
}

// The whole thread block calls this. It spares each later load its own wait for device memory.
__device__ inline void prefetch_input(const RoundBlock& block) {
  constexpr unsigned kLineBytes = 128;
  const std::size_t bytes = whole_bytes_of(block.job.batch.format.encoding);
  const std::byte* const first =
      block.job.batch.input[block.frame] + block.series.first_sent * bytes;
  const std::size_t end = min(block.series.sent, block.series.buffer_size) * bytes;
  for (std::size_t at = threadIdx.x * kLineBytes; at < end; at += blockDim.x * kLineBytes)
    prefetch_line(first + at);
}

// Its values are sums at the input's given scale, in which fillers are LARGEST_SUM.
class Recovery {
 public:
  // The sums of a block that has passed stay as they are.
  __device__ Recovery(const RoundBlock& block, float gain)
      : encoding_(block.job.batch.format.encoding),
        probabilities_(block.job.batch.format.probabilities),
        frame_(block.job.batch.input[block.frame]),
        series_(block.series),
        dozens_(block.group.k / kStepsInADozen + 1),
        harq_(block.passed_earlier() ? nullptr : block.harq_sums()),
        adds_to_harq_(harq_ != nullptr && !block.job.harq.fresh),
        gain_(gain) {}

  __device__ std::uint32_t dozens() const { return dozens_; }
  __device__ const float* earlier_sums() const { return adds_to_harq_ ? harq_ : nullptr; }

  __device__ Dozen<float> recover(std::uint32_t dozen, std::uint32_t& nans) const {
    Dozen<float> values;
    if (!read_in_order(dozen, values, nans)) values = gather(dozen, nans);
    if (adds_to_harq_) {
      const Dozen<float> earlier = load_dozen(harq_, dozen);
#pragma unroll
      for (unsigned i = 0; i < kDozen; ++i) values[i] = common::bounded_sum(earlier[i] + values[i]);
    }
    set_fillers(dozen, values, LARGEST_SUM);
    return values;
  }

  __device__ void remember(std::uint32_t dozen, Dozen<float> values) const {
    if (harq_ == nullptr) return;
    set_fillers(dozen, values, 0);
    store_dozen(harq_, dozen, values);
  }

 private:
  // While fillers go in, the first encoder stays at zero, so its parity is known too.
  __device__ void set_fillers(std::uint32_t dozen, Dozen<float>& values, float value) const {
#pragma unroll
    for (unsigned step = 0; step < kStepsInADozen; ++step) {
      if (dozen * kStepsInADozen + step < series_.fillers)
        values[3 * step] = values[3 * step + 1] = value;
    }
  }

  __device__ static float as_float(Half value) {
    return __half2float(__ushort_as_half(value.bits));
  }
  __device__ static float as_float(float value) { return value; }

  __device__ float bounded(float llr, std::uint32_t& nans) const {
    nans += std::isnan(llr) ? 1 : 0;
    return std::isnan(llr) ? 0 : clamped(llr, LARGEST_SUM);
  }

  // The short way, for a block without rate matching. Returns false if it does not apply.
  __device__ bool read_in_order(std::uint32_t dozen, Dozen<float>& values,
                                std::uint32_t& nans) const {
    if (series_.places.table != nullptr || probabilities_) return false;
    const auto read = [&](const auto* sent) {
      using T = std::remove_cvref_t<decltype(*sent)>;
      sent += series_.first_sent;
      if (reinterpret_cast<std::uintptr_t>(sent) % sizeof(Quad<T>) != 0) return false;
      const Dozen<T> raw = load_dozen(sent, dozen);
#pragma unroll
      for (unsigned i = 0; i < kDozen; ++i) {
        const float llr = as_float(raw[i]) * gain_;
        values[i] = std::is_integral_v<T> ? clamped(llr, LARGEST_SUM) : bounded(llr, nans);
      }
      return true;
    };
    switch (encoding_) {
      case Encoding::f32: return read(reinterpret_cast<const float*>(frame_));
      case Encoding::f16: return read(reinterpret_cast<const Half*>(frame_));
      case Encoding::i16: return read(reinterpret_cast<const std::int16_t*>(frame_));
      case Encoding::i8: return read(reinterpret_cast<const std::int8_t*>(frame_));
      case Encoding::packed_bits: break;
    }
    return false;
  }

  // With the encoding fixed, the loads are all in flight at once. One past the end is not used.
  template <Encoding kEncoding>
  __device__ Dozen<float> read_as(const Dozen<std::uint32_t>& indices) const {
    Dozen<float> values;
#pragma unroll
    for (unsigned i = 0; i < kDozen; ++i)
      values[i] =
          input_value(kEncoding, frame_, series_.first_sent + min(indices[i], series_.sent - 1));
    return values;
  }

  __device__ Dozen<float> read(const Dozen<std::uint32_t>& indices) const {
    switch (encoding_) {
      case Encoding::f32: return read_as<Encoding::f32>(indices);
      case Encoding::f16: return read_as<Encoding::f16>(indices);
      case Encoding::i16: return read_as<Encoding::i16>(indices);
      case Encoding::i8: return read_as<Encoding::i8>(indices);
      case Encoding::packed_bits: break;
    }
    return read_as<Encoding::packed_bits>(indices);
  }

  // Lap by lap round the circular buffer.
  __device__ Dozen<float> gather(std::uint32_t dozen, std::uint32_t& nans) const {
    Dozen<std::uint16_t> places;
#pragma unroll
    for (unsigned i = 0; i < kDozen; ++i)
      places[i] = static_cast<std::uint16_t>(dozen * kDozen + i);
    if (series_.places.table != nullptr) places = load_dozen(series_.places.table, dozen);
    Dozen<std::uint32_t> indices;
#pragma unroll
    for (unsigned i = 0; i < kDozen; ++i)
      indices[i] = first_sent_from(places[i], series_.start, series_.buffer_size);

    Dozen<float> sums{};
#pragma unroll 1
    for (std::uint32_t lap = 0; lap < series_.sent; lap += series_.buffer_size) {
      Dozen<float> sent = read(indices);
      if (probabilities_) {
#pragma unroll
        for (float& value : sent) value = __logf(1 - value) - __logf(value);
      }
#pragma unroll
      for (unsigned i = 0; i < kDozen; ++i) {
        sums[i] += bounded(indices[i] < series_.sent ? sent[i] * gain_ : 0, nans);
        indices[i] += series_.buffer_size;
      }
    }
#pragma unroll
    for (float& sum : sums) sum = clamped(sum, LARGEST_SUM);
    return sums;
  }

  Encoding encoding_;
  bool probabilities_;
  const std::byte* frame_;
  BlockSeries series_;
  std::uint32_t dozens_;
  float* harq_;
  bool adds_to_harq_;
  float gain_;
};

}  // namespace parifold::cuda
