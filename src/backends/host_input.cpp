#include "backends/host_input.hpp"

#include <algorithm>
#include <array>

#include "plan/decisive_magnitude.hpp"

namespace parifold {
namespace {

// One loop for each encoding, so that the compiler can vectorise it.
template <Encoding kEncoding>
void read_as(const std::byte* frame, std::size_t first, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = input_value(kEncoding, frame, first + i);
}

// Sums go a block at a time: a float would lose the later of a million values, and an int overflow.
constexpr std::size_t kBlock = 1024;

template <class Integer>
MagnitudeSum sum_integers(const std::byte* frame, std::size_t count) {
  const auto* const values = reinterpret_cast<const Integer*>(frame);
  MagnitudeSum whole;
  for (std::size_t first = 0; first < count; first += kBlock) {
    int total = 0;
    int known = 0;
    for (const Integer value : std::span(values + first, std::min(kBlock, count - first))) {
      total += std::abs(value);
      known += value != 0 ? 1 : 0;
    }
    whole.add(MagnitudeSum{static_cast<float>(total), static_cast<float>(known)});
  }
  return whole;
}

}  // namespace

void read_values(const InputFormat& format, const std::byte* frame, std::size_t first,
                 std::span<float> values) {
  switch (format.encoding) {
    case Encoding::f32: read_as<Encoding::f32>(frame, first, values); break;
    case Encoding::f16: read_as<Encoding::f16>(frame, first, values); break;
    case Encoding::i16: read_as<Encoding::i16>(frame, first, values); break;
    case Encoding::i8: read_as<Encoding::i8>(frame, first, values); break;
    case Encoding::packed_bits: read_as<Encoding::packed_bits>(frame, first, values); break;
  }
  if (!format.probabilities) return;
  for (float& value : values) value = raw_llr(true, value, 1);
}

MagnitudeSum sum_magnitudes(const InputFormat& format, const std::byte* frame, std::size_t count) {
  if (format.encoding == Encoding::i8) return sum_integers<std::int8_t>(frame, count);
  if (format.encoding == Encoding::i16) return sum_integers<std::int16_t>(frame, count);
  std::array<float, kBlock> block{};
  MagnitudeSum whole;
  for (std::size_t first = 0; first < count; first += kBlock) {
    const auto values = std::span(block).first(std::min(kBlock, count - first));
    read_values(format, frame, first, values);
    MagnitudeSum part;
    for (const float value : values) part.add(value);
    whole.add(part);
  }
  return whole;
}

float frame_gain(const InputFormat& format, const std::byte* frame, std::size_t count) {
  return format.auto_scale ? sum_magnitudes(format, frame, count).gain(format) : format.gain;
}

std::uint32_t apply_gain(float gain, std::span<float> values) {
  std::uint32_t nans = 0;
  for (float& value : values) {
    nans += std::isnan(value * gain) ? 1 : 0;
    value = bounded_llr(value * gain);
  }
  return nans;
}

LlrSample::LlrSample(std::span<const float> llrs) : variables_(llrs.size()) {
  // It shares no factor with 6, so that the sample has every stream and column of a turbo block.
  std::size_t stride = ceil_div(llrs.size(), kMost) | 1;
  if (stride % 3 == 0) stride += 2;
  for (std::size_t i = 0; i < llrs.size(); i += stride) levels_[size_++] = level_of(llrs[i]);
}

std::uint32_t LlrSample::count_from(std::int32_t level) const {
  std::uint16_t count = 0;
  for (const std::int16_t own : std::span(levels_).first(size_))
    count += own >= static_cast<std::int16_t>(level) ? 1 : 0;
  return count;
}

float LlrSample::decisive(std::size_t needed) const {
  return decisive_magnitude<std::size_t>(size_, needed, variables_, kCertainLlr,
                                         [&](std::int32_t level) { return count_from(level); });
}

float LlrSample::weakest(std::uint32_t parts) const {
  const std::uint32_t known = count_from(1);
  return known == 0 ? 0 : magnitude_at(known - known / parts, [&](std::int32_t level) {
    return count_from(level);
  });
}

}  // namespace parifold
