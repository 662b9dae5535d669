#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>

namespace parifold {

enum class SoftType : std::uint8_t { f32, f16, i16, i8 };

/// The bits of an IEEE 754 binary16 number.
struct Half {
  std::uint16_t bits;
};

/// A read-only view of soft values, in host or device memory. Any contiguous range of `float`,
/// `Half`, `int16_t` or `int8_t` converts to one.
class SoftValues {
 public:
  SoftValues() = default;
  SoftValues(const void* data, std::size_t size, SoftType type)
      : data_(data), size_(size), type_(type) {}

  template <std::ranges::contiguous_range Range>
  SoftValues(const Range& values)
      : SoftValues(std::ranges::data(values), std::ranges::size(values),
                   type_of(std::ranges::data(values))) {}

  const void* data() const { return data_; }
  /// The number of values, not of bytes.
  std::size_t size() const { return size_; }
  SoftType type() const { return type_; }

 private:
  static SoftType type_of(const float*) { return SoftType::f32; }
  static SoftType type_of(const Half*) { return SoftType::f16; }
  static SoftType type_of(const std::int16_t*) { return SoftType::i16; }
  static SoftType type_of(const std::int8_t*) { return SoftType::i8; }

  const void* data_ = nullptr;
  std::size_t size_ = 0;
  SoftType type_ = SoftType::f32;
};

}  // namespace parifold
