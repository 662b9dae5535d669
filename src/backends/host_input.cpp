// Built for each kind of CPU. The compiler vectorises the plain loops.
#include "backends/host_input.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "plan/frame_sample.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host_input.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMostSampled = std::size_t{MOST_SAMPLE_RUNS} * SAMPLE_RUN;
constexpr std::size_t kMostLanes = 64;

// Copies the sample's runs out of the frame. Packed bits all have the magnitude of a byte of 1.
template <class T>
HWY_INLINE void gather_sample(Encoding encoding, const std::byte* frame, const SamplePlaces& places,
                              T* HWY_RESTRICT sample) {
  const std::size_t whole = encoding != Encoding::packed_bits ? places.whole_runs : 0;
#pragma GCC unroll 8
  for (std::size_t run = 0; run < whole; ++run)
    std::memcpy(sample + run * SAMPLE_RUN, frame + places.starts[run] * sizeof(T),
                SAMPLE_RUN * sizeof(T));
  for (std::size_t i = whole * SAMPLE_RUN; i < places.runs * SAMPLE_RUN; ++i) {
    const std::size_t index = std::min<std::size_t>(places.starts[i / SAMPLE_RUN] + i % SAMPLE_RUN,
                                                    places.shape.count - 1);
    if (encoding == Encoding::packed_bits) {
      std::memset(sample + i, 1, sizeof(T));
    } else {
      std::memcpy(sample + i, frame + index * sizeof(T), sizeof(T));
    }
  }
}

// How many of the bytes from `first` to `end` are above each bound. Incrementing a counter for each
// byte would take a third as long as decoding a short frame does.
template <std::size_t kBounds, class Load>
HWY_INLINE std::array<std::uint32_t, kBounds> count_above(
    const std::array<std::int8_t, kBounds>& bounds, std::size_t first, std::size_t end, Load load) {
  const hn::CappedTag<std::int8_t, kMostLanes> tag;
  std::array<std::uint32_t, kBounds> counts{};
  for (; first < end; first += hn::Lanes(tag)) {
    const auto some =
        hn::IfThenElseZero(hn::FirstN(tag, std::min(end - first, kMostLanes)), load(tag, first));
#pragma GCC unroll 32
    for (std::size_t i = 0; i < kBounds; ++i)
      counts[i] +=
          static_cast<std::uint32_t>(hn::CountTrue(tag, hn::Gt(some, hn::Set(tag, bounds[i]))));
  }
  return counts;
}

// Bytes have few levels, which are counted as they are.
HWY_INLINE void count_bytes(const std::int8_t* sample, const SamplePlaces& places,
                            common::Fit& fit) {
  // Each level starts just above one of these.
  constexpr std::array<std::int8_t, 14> kBounds = {0,  1,  2,  3,  4,  6,  9,
                                                   13, 19, 27, 39, 55, 79, 111};
  const auto magnitudes = [&](auto tag, std::size_t i) HWY_ATTR {
    return hn::Abs(hn::Max(hn::LoadU(tag, sample + i), hn::Set(tag, -127)));
  };
  const std::array<std::size_t, 3> ends = {0, places.message_runs * SAMPLE_RUN,
                                           places.runs * SAMPLE_RUN};
  std::array<int, kBounds.size()> bins;
  for (std::size_t i = 0; i < bins.size(); ++i)
    bins[i] = common::bin_for(static_cast<float>(kBounds[i] + 1), fit.window);
  for (std::size_t part = 0; part < 2; ++part) {
    const auto above = count_above(kBounds, ends[part], ends[part + 1], magnitudes);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kBounds.size(); ++i)
      fit.counts[part][bins[i]] += above[i] - (i + 1 < kBounds.size() ? above[i + 1] : 0);
  }
}

HWY_INLINE void count_floats(const float* sample, const SamplePlaces& places, common::Fit& fit) {
  // One more than each value's bin, or 0.
  alignas(kMostLanes) std::array<std::int8_t, kMostSampled + kMostLanes> bins;
  const std::array<std::size_t, 3> ends = {0, places.message_runs * SAMPLE_RUN,
                                           places.runs * SAMPLE_RUN};
  const int window = fit.window;
  for (std::size_t i = 0; i < ends[2]; ++i)
    bins[i] = static_cast<std::int8_t>(
        common::is_counted(sample[i]) ? common::bin_for(sample[i], window) + 1 : 0);
  std::fill_n(&bins[ends[2]], kMostLanes, 0);
  constexpr auto kBounds = [] {
    std::array<std::int8_t, FIT_BINS> bounds{};
    std::iota(bounds.begin(), bounds.end(), 0);
    return bounds;
  }();
  for (std::size_t part = 0; part < 2; ++part) {
    const auto above =
        count_above(kBounds, ends[part], ends[part + 1],
                    [&](auto tag, std::size_t i) HWY_ATTR { return hn::LoadU(tag, &bins[i]); });
    for (std::size_t bin = 0; bin < FIT_BINS; ++bin)
      fit.counts[part][bin] = above[bin] - (bin + 1 < FIT_BINS ? above[bin + 1] : 0);
  }
}

void to_llrs(std::span<float> probabilities) {
  for (float& value : probabilities) value = raw_llr(true, value, 1);
}

}  // namespace

void read_floats(const InputFormat& format, const std::byte* frame, std::size_t first,
                 std::span<float> values) {
  with_encoding(format.encoding, [&](auto encoding) HWY_ATTR {
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = input_value(encoding, frame, first + i);
  });
  if (format.probabilities) to_llrs(values);
}

FrameScale fit_scale(const InputFormat& format, const SamplePlaces& places, const std::byte* frame,
                     float gain, float sigma, bool for_bytes) {
  // Vectors read on past the sample's end.
  alignas(kMostLanes) std::array<std::int8_t, kMostSampled + kMostLanes> bytes;
  alignas(kMostLanes) std::array<float, kMostSampled> floats;
  const bool are_bytes = whole_bytes_of(format.encoding) < 2;
  if (are_bytes) {
    gather_sample(format.encoding, frame, places, bytes.data());
  } else {
    std::array<std::int16_t, kMostSampled> words;
    const auto sample = std::span(floats).first(places.runs * SAMPLE_RUN);
    if (format.encoding == Encoding::f32) {
      gather_sample(format.encoding, frame, places, floats.data());
      if (format.probabilities) to_llrs(sample);
    } else {
      gather_sample(format.encoding, frame, places, words.data());
      read_floats(format, reinterpret_cast<const std::byte*>(words.data()), 0, sample);
    }
  }
  const auto fit_with = [&](const common::Scaling& scaling) HWY_ATTR {
    common::Fit fit;
    common::begin_fit(&fit, scaling, gain);
    while (fit.is_done == 0) {
      are_bytes ? count_bytes(bytes.data(), places, fit) : count_floats(floats.data(), places, fit);
      common::advance_fit(&fit, scaling, format.shape, sigma);
    }
    return FrameScale{fit.gain, fit.output_gain, fit.magnitude};
  };
  FrameScale scale = fit_with(format.scaling);
  if (!for_bytes || format.scaling.mode != SCALE_BELIEVED) return scale;
  common::Scaling fitting = format.scaling;
  fitting.mode = SCALE_FITTED;
  const FrameScale fitted = fit_with(fitting);
  if (fitted.magnitude != 0) scale.magnitude = fitted.magnitude * (scale.gain / fitted.gain);
  return scale;
}

std::uint32_t scale_for_sums(float gain, std::span<float> values) {
  std::uint32_t nans = 0;
  for (float& value : values) {
    nans += std::isnan(value * gain) ? 1 : 0;
    value = common::bounded_sum(value * gain);
  }
  return nans;
}

std::uint32_t scale_and_bound(float gain, std::span<float> values) {
  std::uint32_t nans = 0;
  for (float& value : values) {
    nans += std::isnan(value * gain) ? 1 : 0;
    value = bounded_llr(value * gain);
  }
  return nans;
}

}  // namespace parifold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold {

HWY_EXPORT(read_floats);
HWY_EXPORT(fit_scale);
HWY_EXPORT(scale_for_sums);
HWY_EXPORT(scale_and_bound);

void read_values(const InputFormat& format, const std::byte* frame, std::size_t first,
                 std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(read_floats)(format, frame, first, values);
}

const SamplePlaces& ScaleFitter::places_for(const common::FitShape& shape) {
  if (shape.count == places_.shape.count && shape.message == places_.shape.message) return places_;
  places_ = {.shape = shape, .runs = common::sample_runs(shape.count)};
  for (std::uint32_t run = 0; run < places_.runs; ++run) {
    const std::uint32_t start = places_.starts[run] = common::start_of_run(run, shape.count);
    places_.message_runs += start < shape.message ? 1 : 0;
    places_.whole_runs += start + SAMPLE_RUN <= shape.count ? 1 : 0;
  }
  return places_;
}

FrameScale ScaleFitter::of_frame(const Batch& batch, std::size_t frame) {
  return HWY_DYNAMIC_DISPATCH(fit_scale)(batch.format, places_for(batch.format.shape),
                                         batch.input[frame], input_gain(batch, frame),
                                         batch.sigma_of(frame), for_bytes_);
}

FrameScale ScaleFitter::of_values(const Batch& batch, std::size_t frame, const float* values,
                                  const common::FitShape& shape, float gain) {
  return HWY_DYNAMIC_DISPATCH(fit_scale)(
      {.scaling = batch.format.scaling, .shape = shape}, places_for(shape),
      reinterpret_cast<const std::byte*>(values), gain, batch.sigma_of(frame), for_bytes_);
}

std::uint32_t apply_gain_for_sums(float gain, std::span<float> values) {
  return HWY_DYNAMIC_DISPATCH(scale_for_sums)(gain, values);
}

std::uint32_t apply_gain(float gain, std::span<float> values) {
  return HWY_DYNAMIC_DISPATCH(scale_and_bound)(gain, values);
}

}  // namespace parifold
#endif
