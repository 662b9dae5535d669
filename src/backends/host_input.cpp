#include "backends/host_input.hpp"

#include <algorithm>
#include <array>

namespace parifold {
namespace {

// One loop for each encoding, so that the compiler can vectorise it.
template <Encoding kEncoding>
void read_as(const std::byte* frame, std::size_t first, std::span<float> values) {
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = input_value(kEncoding, frame, first + i);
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
  // A float's sum of a million values would lose the later ones.
  std::array<float, 1024> block{};
  MagnitudeSum whole;
  for (std::size_t first = 0; first < count; first += block.size()) {
    const auto values = std::span(block).first(std::min(block.size(), count - first));
    read_values(format, frame, first, values);
    MagnitudeSum part;
    for (const float value : values) part.add(value);
    whole.add(part);
  }
  return whole;
}

}  // namespace parifold
