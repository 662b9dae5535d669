// The fit of stages/scale_fit.h, for the frames of a thread block's next turns at once. One thread
// searches for a frame's scale while the others wait, and the code for that pushes the rows' code
// out of the cache. Several turns share both costs.
#pragma once

#include "backends/cuda/device/frame_io.cuh"
#include "backends/cuda/qc/state.cuh"
#include "backends/cuda/rules/half_priors.cuh"

namespace parifold::cuda {

// Whether the input is bytes that can be loaded four at a time.
__device__ inline bool has_words_of_bytes(const Batch& batch) {
  const std::size_t offsets = reinterpret_cast<std::uintptr_t>(batch.input.data) |
                              batch.input.stride | batch.format.sizes.count;
  return batch.format.encoding == ENCODING_I8 && offsets % sizeof(unsigned) == 0;
}

using SampleRun = std::array<float, SAMPLE_RUN>;

__device__ __forceinline__ SampleRun read_run(Encoding encoding, const void* frame,
                                              std::uint32_t start, std::uint32_t count) {
  SampleRun run;
  common::read_run(encoding, frame, start, count, run.data());
  return run;
}

class QcScales {
 public:
  __device__ explicit QcScales(CtaState& cta)
      : cta_(cta),
        batch_(cta.call.batch),
        format_(batch_.format),
        layout_(cta.call.tables.layout),
        count_(frames_to_fit()) {}

  // The whole thread block calls this, while its records are free.
  __device__ void fit() const {
    begin();
    __syncthreads();
    // The last threads have the fewest samples to count, so they look for silence. Until `search`
    // replaces it, a gain of 1 only says that the frame is not silent.
#pragma unroll 1
    for (std::uint32_t i = layout_.threads - 1 - threadIdx.x; i < count_; i += layout_.threads)
      cta_.gains[i] = fit_of(i).is_done == 0 && is_silent(&format_, batch_.input[frame(i)]) ? 0 : 1;
    if (threadIdx.x == 0) {
      cta_.first_scale = 0;
      cta_.scale_count = count_;
      cta_.fit_passes = 1;
    }
    // The compiler must see that all threads leave together, which __syncthreads_or hides. It would
    // otherwise add the address of on-chip memory for every edge of every iteration.
    std::uint32_t passes = 0;
    do {
      count_samples();
      __syncthreads();
      ++passes;
      if (search()) cta_.fit_passes = passes + 1;
      __syncthreads();
    } while (passes < cta_.fit_passes);
  }

 private:
  // The records hold the fits.
  static __device__ common::Fit& fit_of(std::uint32_t i) {
    return on_chip<common::Fit>(i * sizeof(common::Fit));
  }

  __device__ std::size_t frame(std::uint32_t i) const { return cta_.frame(fit_of(i).frame); }

  __device__ std::uint32_t frames_to_fit() const {
    const std::uint32_t room =
        min(layout_.offsets_at / std::uint32_t{sizeof(common::Fit)}, kMostCtaScales);
    const std::size_t step = cta_.frames_to_next_turn;
    std::uint32_t count = layout_.frames;
#pragma unroll 1
    for (std::size_t next = cta_.first_frame + step;
         next < batch_.frames && count + layout_.frames <= room; next += step)
      count += layout_.frames;
    return count;
  }

  // A frame past the last one gets a gain of 0, which needs no fit.
  __device__ void begin() const {
    const auto step = static_cast<std::uint32_t>(cta_.frames_to_next_turn);
#pragma unroll 1
    for (std::uint32_t i = threadIdx.x; i < count_; i += layout_.threads) {
      fit_of(i).frame = i / layout_.frames * step + i % layout_.frames;
      common::begin_fit(&fit_of(i), format_.scaling,
                        frame(i) < batch_.frames ? batch_.given_gain(frame(i)) : 0);
    }
  }

  // A thread loads one run of several frames before it counts, so that it waits only once.
  template <Encoding kEncoding, class ReadRun>
  __device__ __forceinline__ void count_samples(ReadRun read) const {
    constexpr std::uint32_t kAtOnce = 4;
    const common::FitSizes sizes = format_.sizes;
    const FrameArray<const std::byte> input = batch_.input;
    const std::size_t first_frame = cta_.first_frame;
    const std::uint32_t bits = common::log2_of_sample_runs(sizes.count);
    const std::uint32_t items = (count_ + kAtOnce - 1) / kAtOnce << bits;
    const std::uint32_t threads = layout_.threads;
    const bool is_probability = kEncoding <= ENCODING_F16 && format_.probabilities;
#pragma unroll 1
    for (std::uint32_t item = threadIdx.x; item < items; item += threads) {
      const std::uint32_t run = item & ((1U << bits) - 1);
      if (run >= common::sample_runs(sizes.count)) continue;
      const std::uint32_t start = common::start_of_run(run, sizes.count);
      const std::uint32_t first = (item >> bits) * kAtOnce;
      const auto is_open = [&](std::uint32_t i) { return i < count_ && fit_of(i).is_done == 0; };
      std::array<decltype(read(input.data, start)), kAtOnce> runs{};
#pragma unroll
      for (std::uint32_t i = 0; i < kAtOnce; ++i) {
        if (is_open(first + i)) runs[i] = read(input[first_frame + fit_of(first + i).frame], start);
      }
#pragma unroll
      for (std::uint32_t i = 0; i < kAtOnce; ++i) {
        if (!is_open(first + i)) continue;
        const int window = fit_of(first + i).window;
#pragma unroll
        for (const float value : values_of(runs[i]))
          count_value(&fit_of(first + i), sizes, start, window,
                      is_probability ? llr_of_probability(value) : value);
      }
    }
  }

  static __device__ SampleRun values_of(const SampleRun& run) { return run; }
  static __device__ SampleRun values_of(unsigned word) {
    return read_run(ENCODING_I8, &word, 0, SAMPLE_RUN);
  }

  __device__ void count_samples() const {
    if (has_words_of_bytes(batch_)) {
      count_samples<ENCODING_I8>([](const std::byte* frame, std::uint32_t start) {
        return __ldg(reinterpret_cast<const unsigned*>(frame + start));
      });
      return;
    }
    with_encoding(format_.encoding, [&](auto encoding) {
      count_samples<encoding>([&](const std::byte* frame, std::uint32_t start) {
        return read_run(encoding, frame, start, format_.sizes.count);
      });
    });
  }

  // Returns whether one of the thread's frames must be counted again.
  __device__ bool search() const {
    bool is_pending = false;
#pragma unroll 1
    for (std::uint32_t i = threadIdx.x; i < count_; i += layout_.threads) {
      common::Fit& own = fit_of(i);
      if (own.is_done == 0)
        common::advance_fit(&own, format_.scaling, format_.sizes, batch_.sigma_of(frame(i)));
      is_pending |= own.is_done == 0;
      // Silence keeps its gain of 0.
      if (cta_.gains[i] != 0 && own.is_done != 0) cta_.gains[i] = log2_gain(format_, own.gain);
      cta_.output_gains[i] = own.output_gain;
    }
    return is_pending;
  }

  CtaState& cta_;
  const Batch& batch_;
  const InputFormat& format_;
  const QcLayout& layout_;
  std::uint32_t count_;
};

}  // namespace parifold::cuda
