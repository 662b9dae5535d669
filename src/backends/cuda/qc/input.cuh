// From the caller's values to a thread block's records.
#pragma once

#include "backends/cuda/device/frame_io.cuh"
#include "backends/cuda/qc/scales.cuh"
#include "backends/cuda/rules/half_priors.cuh"

namespace parifold::cuda {

// Bytes of unknown scale are what radios have, and are read four at a time if they can be. Either
// way gives the same values.
template <class Frames>
class QcInput {
 public:
  __device__ explicit QcInput(CtaState& cta)
      : cta_(cta),
        layout_(cta.call.tables.layout),
        position_(layout_),
        format_(cta.call.batch.format),
        sent_(layout_.sent),
        lanes_(layout_.lanes),
        stack_at_(position_.stack * layout_.pitch) {
    for (unsigned half = 0; half < kFrames; ++half)
      frames_[half] = cta.call.batch.input[frame(half)];
  }

  // The whole thread block calls this, and must wait before it uses the records.
  __device__ void load() {
    prefetch(0);
    if (format_.scaling.mode == SCALE_READY) {
      gains_.fill(format_.scaling.gain * kLog2E);
    } else {
      if (cta_.first_scale == cta_.scale_count) QcScales(cta_).fit();
      for (unsigned half = 0; half < kFrames; ++half) gains_[half] = cta_.gain(own(half));
    }
    if (format_.scaling.mode == SCALE_UNKNOWN && has_words_of_bytes(cta_.call.batch)) {
      store_words();
    } else {
      store_values();
    }
    store_zeros();
    store_value<Frames>(threadIdx.x * layout_.pitch + layout_.certain_column, certain_zeros());
  }

  // Row r of a column is bit 15 - r of each half. Without syndromes, they are zeros.
  __device__ void load_syndromes() const {
    const FrameArray<const std::uint8_t> syndromes = cta_.call.batch.syndromes;
    const std::uint32_t rows = layout_.rows;
#pragma unroll 1
    for (std::uint32_t first = 0; first < rows; first += kRowsInASyndromeColumn) {
      unsigned bits = 0;
#pragma unroll 1
      for (std::uint32_t row = first; syndromes && row < min(first + kRowsInASyndromeColumn, rows);
           ++row) {
        const std::uint32_t check =
            cta_.call.tables.first_checks[row] + position_.lane * layout_.check_stride;
        for (unsigned half = 0; half < kFrames; ++half) {
          if (get_bit(syndromes[frame(half)], check)) bits |= 0x8000U << 16 * half >> (row - first);
        }
      }
      store_value<Frames>(
          threadIdx.x * layout_.pitch + layout_.syndrome_columns + syndrome_column<Frames>(first),
          pair_of(bits));
    }
  }

  // Brings the input of the frames that are `ahead` of the thread block's into the cache.
  __device__ void prefetch(std::size_t ahead) const {
    constexpr unsigned kLineBytes = 128;
    const Batch& batch = cta_.call.batch;
    const std::size_t first = cta_.frame(own(0)) + ahead;
    if (first + kFrames > batch.frames) return;
    const auto bytes = static_cast<std::uint32_t>(sent_ * whole_bytes_of(format_.encoding));
#pragma unroll 1
    for (std::uint32_t at = position_.lane * kLineBytes; at < bytes; at += lanes_ * kLineBytes) {
      for (unsigned half = 0; half < kFrames; ++half)
        prefetch_line(frames_[half] + ahead * batch.input.stride + at);
    }
  }

 private:
  static constexpr unsigned kFrames = Frames::kFrames;
  static constexpr unsigned kWordValues = 4;
  static constexpr unsigned kByteSigns = 0x80808080U;
  // This many loads are in flight for each frame.
  static constexpr unsigned kRun = 6;
  template <class T>
  using Run = std::array<std::array<T, kFrames>, kRun>;

  __device__ std::uint32_t own(unsigned half) const { return position_.stack * kFrames + half; }
  // A frame past the last one is stood in for.
  __device__ std::size_t frame(unsigned half) const {
    return min(cta_.frame(own(half)), cta_.call.batch.frames - 1);
  }

  // Of a thread's elements from `first` on. Past the `count` of a frame, they are zeros.
  template <class T>
  __device__ __forceinline__ Run<T> read(std::uint32_t first, std::uint32_t count) const {
    Run<T> run{};
#pragma unroll
    for (unsigned i = 0; i < kRun; ++i) {
#pragma unroll
      for (unsigned half = 0; half < kFrames; ++half) {
        if (first + i * lanes_ < count)
          run[i][half] = __ldg(reinterpret_cast<const T*>(frames_[half]) + first + i * lanes_);
      }
    }
    return run;
  }

  __device__ void store_words() const {
    // A half with this upper byte is 1024 plus its lower one.
    constexpr unsigned kUpperBytes = 0x64646464U;
    const __half2 bias = __float2half2_rn(1024 + 128);
    const __half2 gains = __floats2half2_rn(gains_[0], gains_[kFrames - 1]);
    const auto* const all_places = reinterpret_cast<const uint4*>(cta_.call.tables.word_places);
    const std::uint32_t words = sent_ / kWordValues;
    const std::uint32_t stacks = layout_.stacks;
#pragma unroll 1
    for (std::uint32_t first = position_.lane; first < words; first += kRun * lanes_) {
      const Run<unsigned> run = read<unsigned>(first, words);
      auto places = entries_of<kRun>(all_places, first, lanes_, words);
#pragma unroll
      for (uint4& four : places) pin(four);
#pragma unroll
      for (unsigned i = 0; i < kRun; ++i) {
        if (first + i * lanes_ >= words) break;
        const unsigned turn = 8 * turn_of(first + i * lanes_, kWordValues, stacks);
        const auto turned = [&](unsigned word) {
          return __funnelshift_r(word, word, turn) ^ kByteSigns;
        };
        const auto store_two = [&](unsigned which, std::uint32_t first_place,
                                   std::uint32_t second_place) {
          const unsigned bytes = __byte_perm(turned(run[i][0]), turned(run[i][kFrames - 1]), which);
          const auto prior = [&](unsigned lower) {
            return __hmul2(__hsub2(pair_of(__byte_perm(bytes, kUpperBytes, lower)), bias), gains);
          };
          store_value<Frames>(stack_at_ + first_place, prior(0x4140));
          store_value<Frames>(stack_at_ + second_place, prior(0x4342));
        };
        store_two(0x5140, places[i].x, places[i].y);
        store_two(0x7362, places[i].z, places[i].w);
      }
    }
  }

  template <class T, class Convert>
  __device__ __forceinline__ Run<float> read_floats(std::uint32_t first, Convert convert) const {
    const Run<T> run = read<T>(first, sent_);
    Run<float> values;
#pragma unroll
    for (unsigned i = 0; i < kRun * kFrames; ++i)
      values[i / kFrames][i % kFrames] = convert(run[i / kFrames][i % kFrames]);
    return values;
  }

  __device__ __forceinline__ Run<float> read_values(std::uint32_t first) const {
    const auto as_it_is = [](auto value) { return static_cast<float>(value); };
    switch (format_.encoding) {
      case ENCODING_F32: return read_floats<float>(first, as_it_is);
      case ENCODING_I16: return read_floats<std::int16_t>(first, as_it_is);
      case ENCODING_I8: return read_floats<std::int8_t>(first, as_it_is);
      case ENCODING_F16:
        return read_floats<std::uint16_t>(
            first, [](std::uint16_t bits) { return __half2float(__ushort_as_half(bits)); });
      default: break;
    }
    Run<float> values;
#pragma unroll
    for (unsigned i = 0; i < kRun * kFrames; ++i) {
      const std::uint32_t index = min(first + i / kFrames * lanes_, sent_ - 1);
      values[i / kFrames][i % kFrames] = input_value(ENCODING_BITS, frames_[i % kFrames], index);
    }
    return values;
  }

  __device__ void store_values() const {
    const std::uint32_t* const all_places = cta_.call.tables.input_places;
    const bool probabilities = format_.probabilities;
    unsigned nans = 0;
#pragma unroll 1
    for (std::uint32_t first = position_.lane; first < sent_; first += kRun * lanes_) {
      auto places = entries_of<kRun>(all_places, first, lanes_, sent_);
      Run<float> values = read_values(first);
#pragma unroll
      for (std::uint32_t& place : places) pin(place);
      if (probabilities) {
#pragma unroll
        for (unsigned i = 0; i < kRun * kFrames; ++i)
          values[i / kFrames][i % kFrames] = llr_of_probability(values[i / kFrames][i % kFrames]);
      }
#pragma unroll
      for (unsigned i = 0; i < kRun; ++i) {
        if (first + i * lanes_ >= sent_) break;
        store_value<Frames>(
            stack_at_ + places[i],
            prior_of(values[i][0] * gains_[0], values[i][kFrames - 1] * gains_[kFrames - 1], nans));
      }
    }
    add_halves<Frames>(cta_.nans, position_, nans);
  }

  __device__ void store_zeros() const {
    constexpr unsigned kShortRun = 3;
    const std::uint32_t* const all_places = cta_.call.tables.input_places;
    const std::uint32_t end = cta_.call.tables.input_place_count;
#pragma unroll 1
    for (std::uint32_t first = sent_ + position_.lane; first < end; first += kShortRun * lanes_) {
      auto places = entries_of<kShortRun>(all_places, first, lanes_, end);
#pragma unroll
      for (std::uint32_t& place : places) pin(place);
#pragma unroll
      for (unsigned i = 0; i < kShortRun; ++i) {
        if (first + i * lanes_ < end) store_value<Frames>(stack_at_ + places[i], pair_of(0));
      }
    }
  }

  CtaState& cta_;
  const QcLayout& layout_;
  ThreadPosition position_;
  const InputFormat& format_;
  std::uint32_t sent_;
  std::uint32_t lanes_;
  std::uint32_t stack_at_;
  std::array<const std::byte*, kFrames> frames_;
  // To units of log2.
  std::array<float, kFrames> gains_;
};

}  // namespace parifold::cuda
