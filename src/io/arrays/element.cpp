#include "io/arrays/element.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/soft_types.hpp"

namespace parifold {

static_assert(std::endian::native == std::endian::little, "frame files are used as they are");

Element Element::of(SoftType type) { return {is_integer(type) ? 'i' : 'f', size_of(type)}; }

std::optional<SoftType> Element::soft_type() const {
  for (const SoftType type : {SoftType::f32, SoftType::f16, SoftType::i16, SoftType::i8,
                              SoftType::f64, SoftType::i32, SoftType::i64}) {
    if (of(type) == *this) return type;
  }
  return std::nullopt;
}

double Element::value(const std::byte* bytes) const {
  if (size > sizeof(std::uint64_t)) {
    std::array<std::byte, sizeof(long double)> own{};
    std::copy_n(bytes, own.size(), own.begin());
    if (big_endian) std::ranges::reverse(own);
    long double wide = 0;
    std::memcpy(&wide, own.data(), sizeof wide);
    constexpr long double kLargest = std::numeric_limits<double>::max();
    return static_cast<double>(std::clamp(wide, -kLargest, kLargest));
  }
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i) {
    bits = bits << 8 | std::to_integer<std::uint64_t>(bytes[big_endian ? i : size - 1 - i]);
  }
  if (kind == 'f') {
    if (size == 2) return to_float(Half{static_cast<std::uint16_t>(bits)});
    if (size == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    return std::bit_cast<double>(bits);
  }
  if (kind != 'i') return static_cast<double>(bits);
  const std::uint64_t sign = std::uint64_t{1} << (8 * size - 1);
  return static_cast<double>(static_cast<std::int64_t>((bits ^ sign) - sign));
}

float narrow_to_float(double value) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  if (std::abs(value) > std::numeric_limits<float>::max())
    return value > 0 ? kInfinity : -kInfinity;
  return static_cast<float>(value);
}

}  // namespace parifold
