#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <type_traits>

namespace parifold {

/// Kernels read the first four. The others become `f32` on their way, and must be in host memory.
/// `u8` is for `BitValues` alone.
enum class SoftType : std::uint8_t { f32, f16, i16, i8, f64, i32, i64, u8 };

/// The bits of an IEEE 754 binary16 number.
struct Half {
  std::uint16_t bits;
};

/// How many values on from a frame the next one starts, and likewise for the values of a frame.
struct Strides {
  Strides(std::ptrdiff_t frame, std::ptrdiff_t value) : frame(frame), value(value) {}

  std::ptrdiff_t frame;
  std::ptrdiff_t value;
};

/// A read-only view of soft values, in host or device memory. Any contiguous range of `float`,
/// `double`, `Half` or signed integers converts to one.
class SoftValues {
 public:
  SoftValues() = default;
  /// `strides` are for values in host memory that do not follow one another.
  SoftValues(const void* data, std::size_t size, SoftType type, std::optional<Strides> strides = {})
      : data_(data), size_(size), type_(type), strides_(strides) {}

  template <std::ranges::contiguous_range Range>
  SoftValues(const Range& values)
      : SoftValues(std::ranges::data(values), std::ranges::size(values),
                   type_of(std::ranges::data(values))) {}

  const void* data() const { return data_; }
  /// The number of values, not of bytes.
  std::size_t size() const { return size_; }
  SoftType type() const { return type_; }
  const std::optional<Strides>& strides() const { return strides_; }

 private:
  static SoftType type_of(const float*) { return SoftType::f32; }
  static SoftType type_of(const Half*) { return SoftType::f16; }
  static SoftType type_of(const std::int16_t*) { return SoftType::i16; }
  static SoftType type_of(const std::int8_t*) { return SoftType::i8; }
  static SoftType type_of(const double*) { return SoftType::f64; }
  static SoftType type_of(const std::int32_t*) { return SoftType::i32; }
  static SoftType type_of(const std::int64_t*) { return SoftType::i64; }

  const void* data_ = nullptr;
  std::size_t size_ = 0;
  SoftType type_ = SoftType::f32;
  std::optional<Strides> strides_;
};

/// A value for each bit, which is 0 or 1. Any other is refused, but counts as 1 in device memory.
class BitValues : public SoftValues {
 public:
  using SoftValues::SoftValues;
  BitValues() = default;

  template <std::ranges::contiguous_range Range>
    requires(sizeof(std::ranges::range_value_t<Range>) == 1)
  BitValues(const Range& bytes)
      : SoftValues(
            std::ranges::data(bytes), std::ranges::size(bytes),
            std::is_signed_v<std::ranges::range_value_t<Range>> ? SoftType::i8 : SoftType::u8) {}
};

}  // namespace parifold
