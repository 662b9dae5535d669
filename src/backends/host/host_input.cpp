// Built for each kind of CPU. The compiler vectorises the plain loops.
#include "backends/host/host_input.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "backends/host/integer_llrs.hpp"
#include "stages/frame_scale.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/host_input.cpp"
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
  const std::size_t whole = encoding != ENCODING_BITS ? places.whole_runs : 0;
#pragma GCC unroll 8
  for (std::size_t run = 0; run < whole; ++run)
    std::memcpy(sample + run * SAMPLE_RUN, frame + places.starts[run] * sizeof(T),
                SAMPLE_RUN * sizeof(T));
  for (std::size_t i = whole * SAMPLE_RUN; i < places.runs * SAMPLE_RUN; ++i) {
    const std::size_t index = std::min<std::size_t>(places.starts[i / SAMPLE_RUN] + i % SAMPLE_RUN,
                                                    places.sizes.count - 1);
    if (encoding == ENCODING_BITS) {
      std::memset(sample + i, 1, sizeof(T));
    } else {
      std::memcpy(sample + i, frame + index * sizeof(T), sizeof(T));
    }
  }
}

// Counts for the message bits, and then for all values.
template <std::size_t kBounds>
using CountsAbove = std::array<std::array<std::uint16_t, kBounds>, 2>;

// How many of the sample's bytes are above each bound. The bounds rise from 0. Incrementing a
// counter for each byte would take a third as long as decoding a short frame does.
template <std::size_t kBounds, class Load>
HWY_INLINE CountsAbove<kBounds> count_above(const std::array<std::int8_t, kBounds>& bounds,
                                            const SamplePlaces& places, Load load) {
  const hn::CappedTag<std::int8_t, kMostLanes> tag;
  const std::array<std::size_t, 3> parts = {0, places.message_runs * SAMPLE_RUN,
                                            places.runs * SAMPLE_RUN};
#if HWY_TARGET == HWY_SCALAR
  CountsAbove<kBounds> counts{};
  for (std::size_t i = 0; i < parts[2]; ++i) {
    for (std::size_t bound = 0; bound < kBounds && hn::GetLane(load(tag, i)) > bounds[bound];
         ++bound) {
      if (i < parts[1]) ++counts[0][bound];
      ++counts[1][bound];
    }
  }
#else
  const hn::RebindToUnsigned<decltype(tag)> unsigned_tag;
  const hn::Repartition<std::uint64_t, decltype(tag)> sums_tag;
  // Each of the two parts is filled up to whole vectors with zeros.
  alignas(kMostLanes) std::array<std::int8_t, kMostSampled + 2 * kMostLanes> bytes;
  std::array<std::size_t, 2> ends{};
  for (std::size_t part = 0, at = 0; part < 2; ends[part++] = at) {
    for (std::size_t i = parts[part]; i < parts[part + 1];
         i += hn::Lanes(tag), at += hn::Lanes(tag)) {
      const auto wanted = hn::FirstN(tag, std::min(parts[part + 1] - i, kMostLanes));
      hn::Store(hn::IfThenElseZero(wanted, load(tag, i)), tag, &bytes[at]);
    }
  }
  CountsAbove<kBounds> counts;
#pragma GCC unroll 8
  for (std::size_t first = 0; first < kBounds; first += 4) {
    auto a = hn::Zero(tag), b = a, c = a, d = a;
#pragma GCC unroll 2
    for (std::size_t part = 0, at = 0; part < 2; ++part) {
      for (; at < ends[part]; at += hn::Lanes(tag)) {
        const auto some = hn::Load(tag, &bytes[at]);
        const auto count = [&](auto& lanes, std::int8_t bound) HWY_ATTR {
          lanes = hn::Sub(lanes, hn::VecFromMask(tag, hn::Gt(some, hn::Set(tag, bound))));
        };
        count(a, bounds[first]);
        count(b, bounds[first + 1]);
        count(c, bounds[first + 2]);
        count(d, bounds[first + 3]);
      }
      // The four totals share a word, so that they are summed over the lanes at once.
      const auto sums = [&](auto lanes)
                            HWY_ATTR { return hn::SumsOf8(hn::BitCast(unsigned_tag, lanes)); };
      const auto all = hn::Or(hn::Or(sums(a), hn::ShiftLeft<16>(sums(b))),
                              hn::Or(hn::ShiftLeft<32>(sums(c)), hn::ShiftLeft<48>(sums(d))));
      const std::uint64_t totals = hn::GetLane(hn::SumOfLanes(sums_tag, all));
      std::memcpy(&counts[part][first], &totals, sizeof totals);
    }
  }
#endif
  return counts;
}

// Bytes have few levels, which are counted as they are.
HWY_INLINE void count_bytes(const std::int8_t* sample, const SamplePlaces& places,
                            common::Fit& fit) {
  // Each level starts just above one of these.
  constexpr std::array<std::int8_t, 16> kBounds = {0,  1,  1,  2,  3,  4,  6,   9,
                                                   13, 19, 27, 39, 55, 79, 111, 127};
  const auto above = count_above(kBounds, places, [&](auto tag, std::size_t i) HWY_ATTR {
    return hn::Abs(hn::Max(hn::LoadU(tag, sample + i), hn::Set(tag, -127)));
  });
  const int first = std::clamp(FIT_BINS + fit.window - common::level_for(1), 0, FIT_BINS + 16);
  for (std::size_t part = 0; part < 2; ++part) {
    // The window may lie partly below the levels of bytes, or above them.
    std::array<std::uint16_t, FIT_BINS + kBounds.size() + FIT_BINS> levels;
    std::fill_n(levels.begin(), FIT_BINS, above[part][0]);
    std::fill_n(std::ranges::copy(above[part], &levels[FIT_BINS]).out, FIT_BINS, 0);
    std::copy_n(levels.begin() + first, FIT_BINS, fit.counts[part]);
    fit.counts[part][0] = above[part][0];
    fit.counts[part][KNOWN_BIN] = 0;
  }
}

HWY_INLINE void count_floats(const float* sample, const SamplePlaces& places, common::Fit& fit) {
  // One more than each value's bin, or 0.
  alignas(kMostLanes) std::array<std::int8_t, kMostSampled + kMostLanes> bins;
  const std::size_t count = places.runs * SAMPLE_RUN;
  const int window = fit.window;
  for (std::size_t i = 0; i < count; ++i)
    bins[i] = static_cast<std::int8_t>(
        common::is_counted(sample[i]) ? common::bin_for(sample[i], window) + 1 : 0);
  std::fill_n(&bins[count], kMostLanes, 0);
  constexpr auto kBounds = [] {
    std::array<std::int8_t, FIT_BINS> bounds{};
    std::iota(bounds.begin(), bounds.end(), 0);
    return bounds;
  }();
  const auto above = count_above(
      kBounds, places, [&](auto tag, std::size_t i) HWY_ATTR { return hn::LoadU(tag, &bins[i]); });
  for (std::size_t part = 0; part < 2; ++part) std::ranges::copy(above[part], fit.counts[part]);
}

void to_llrs(std::span<float> probabilities) {
  for (float& value : probabilities) value = raw_llr(1, value);
}

}  // namespace

void read_floats(const InputFormat& format, const void* frame, std::size_t first,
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
    if (format.encoding == ENCODING_F32) {
      gather_sample(format.encoding, frame, places, floats.data());
      if (format.probabilities) to_llrs(sample);
    } else {
      gather_sample(format.encoding, frame, places, words.data());
      read_floats(format, words.data(), 0, sample);
    }
  }
  const auto fit_with = [&](const common::Scaling& scaling) HWY_ATTR {
    common::Fit fit;
    common::begin_search(&fit, scaling, gain);
    while (fit.is_done == 0) {
      are_bytes ? count_bytes(bytes.data(), places, fit) : count_floats(floats.data(), places, fit);
      common::search_fit(&fit, scaling, format.sizes, sigma);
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

std::uint32_t scale_and_bound(Encoding encoding, const void* from, float gain,
                              std::span<float> llrs) {
  std::uint32_t nans = 0;
  with_encoding(encoding, [&](auto known) HWY_ATTR {
    std::uint32_t count = 0;
    for (std::size_t i = 0; i < llrs.size(); ++i) {
      const float llr = input_value(known, from, i) * gain;
      // A gain is finite, so an integer gives no NaN.
      const bool is_integer = known != ENCODING_F32 && known != ENCODING_F16;
      count += !is_integer && std::isnan(llr) ? 1 : 0;
      llrs[i] = is_integer ? clamped_to(llr, CERTAIN_LLR) : bounded_llr(llr);
    }
    nans = count;
  });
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

void read_values(const InputFormat& format, const void* frame, std::size_t first,
                 std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(read_floats)(format, frame, first, values);
}

const SamplePlaces& ScaleFitter::places_for(const common::FitSizes& sizes) {
  if (sizes.count == places_.sizes.count && sizes.message == places_.sizes.message) return places_;
  places_ = {.sizes = sizes, .runs = common::sample_runs(sizes.count)};
  for (std::uint32_t run = 0; run < places_.runs; ++run) {
    const std::uint32_t start = places_.starts[run] = common::start_of_run(run, sizes.count);
    places_.message_runs += start < sizes.message ? 1 : 0;
    places_.whole_runs += start + SAMPLE_RUN <= sizes.count ? 1 : 0;
  }
  return places_;
}

FrameScale ScaleFitter::of_frame(const Batch& batch, std::size_t frame) {
  return HWY_DYNAMIC_DISPATCH(fit_scale)(batch.format, places_for(batch.format.sizes),
                                         batch.input[frame], input_gain(batch.input_of(frame)),
                                         batch.sigma_of(frame), for_bytes_);
}

FrameScale ScaleFitter::of_values(const common::FrameInput& input, Encoding encoding,
                                  const void* values, const common::FitSizes& sizes, float gain) {
  return HWY_DYNAMIC_DISPATCH(fit_scale)(
      {.encoding = encoding, .scaling = input.format.scaling, .sizes = sizes}, places_for(sizes),
      static_cast<const std::byte*>(values), gain, sigma_of(input.format.scaling, input.noise),
      for_bytes_);
}

std::uint32_t apply_gain_for_sums(float gain, std::span<float> values) {
  return HWY_DYNAMIC_DISPATCH(scale_for_sums)(gain, values);
}

std::uint32_t apply_gain(float gain, std::span<float> values) {
  return read_llrs(ENCODING_F32, values.data(), gain, values);
}

std::uint32_t read_llrs(Encoding encoding, const void* values, float gain, std::span<float> llrs) {
  return HWY_DYNAMIC_DISPATCH(scale_and_bound)(encoding, values, gain, llrs);
}

}  // namespace parifold
#endif
