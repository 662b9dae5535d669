/// \file
/// Read-only views of a decoder's input arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

namespace parifold {

/// The element type of an input array.
///
/// Kernels read `f32`, `f16`, `i16` and `i8` directly. Values of `f64`, `i32` and `i64` are
/// converted to `f32`, and must be in host memory. Only `BitValues` may use `u8`.
enum class SoftType : std::uint8_t { f32, f16, i16, i8, f64, i32, i64, u8 };

/// A half-precision floating-point number.
struct Half {
  std::uint16_t bits;  ///< The number's IEEE 754 binary16 encoding.
};

/// The layout of an array that is not contiguous. Distances are counted in values, not in bytes.
struct Strides {
  /// Sets both distances. For an array with a frame in each column, use `Strides(1, frames)`.
  Strides(std::ptrdiff_t frame, std::ptrdiff_t value) : frame(frame), value(value) {}

  std::ptrdiff_t frame;  ///< The distance from the start of one frame to the start of the next.
  std::ptrdiff_t value;  ///< The distance from one value of a frame to the next.
};

/// A read-only view of soft values in host memory or device memory. The view does not own the
/// values.
///
/// Any contiguous range of `float`, `double`, `Half` or signed integers converts to a view.
class SoftValues {
 public:
  /// Creates an empty view.
  SoftValues() = default;
  /// Creates a view of `size` values at `data`. Give `strides` if the values are not contiguous.
  /// Strided values must be in host memory.
  SoftValues(const void* data, std::size_t size, SoftType type, std::optional<Strides> strides = {})
      : data_(data), size_(size), type_(type), strides_(strides) {}

  /// Creates a view of a contiguous range, such as a `std::vector<float>`.
  template <std::ranges::contiguous_range Range>
  SoftValues(const Range& values)
      : SoftValues(std::ranges::data(values), std::ranges::size(values),
                   type_of(std::ranges::data(values))) {}

  /// Returns the address of the first value.
  const void* data() const { return data_; }
  /// Returns the number of values, not the number of bytes.
  std::size_t size() const { return size_; }
  /// Returns the element type.
  SoftType type() const { return type_; }
  /// Returns the strides, if the view was created with any.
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

/// A read-only view of complex symbols, each of which is an I value followed by a Q value.
///
/// `size` counts those values, and so is twice the number of symbols. Any contiguous range of
/// `std::complex<float>` or `std::complex<double>` converts to a view.
class Symbols : public SoftValues {
 public:
  using SoftValues::SoftValues;
  /// Creates an empty view.
  Symbols() = default;

  /// Creates a view of a contiguous range of complex numbers.
  template <std::ranges::contiguous_range Range>
    requires requires { typename std::ranges::range_value_t<Range>::value_type; }
  Symbols(const Range& symbols)
      : SoftValues(std::span(
            reinterpret_cast<const typename std::ranges::range_value_t<Range>::value_type*>(
                std::ranges::data(symbols)),
            2 * std::ranges::size(symbols))) {}
};

/// A read-only view of unpacked bits, with one value for each bit.
///
/// Each value must be 0 or 1. In host memory, any other value causes an `InputError`. In device
/// memory, any other value counts as 1.
class BitValues : public SoftValues {
 public:
  using SoftValues::SoftValues;
  /// Creates an empty view.
  BitValues() = default;

  /// Creates a view of a contiguous range of one-byte elements.
  template <std::ranges::contiguous_range Range>
    requires(sizeof(std::ranges::range_value_t<Range>) == 1)
  BitValues(const Range& bytes)
      : SoftValues(
            std::ranges::data(bytes), std::ranges::size(bytes),
            std::is_signed_v<std::ranges::range_value_t<Range>> ? SoftType::i8 : SoftType::u8) {}
};

}  // namespace parifold
