#pragma once

#include <cstddef>
#include <optional>

#include "parifold/soft_values.hpp"

namespace parifold {

// A number as a binary file stores it.
struct Element {
  // NumPy's letters: f for floating point, i signed, u unsigned, b boolean, c complex; S and U
  // text.
  char kind = 'u';
  std::size_t size = 1;
  bool big_endian = false;

  static Element of(SoftType type);
  bool is_text() const { return kind == 'S' || kind == 'U'; }
  // Set if the decoder takes such numbers as they are.
  std::optional<SoftType> soft_type() const;
  double value(const std::byte* bytes) const;

  friend bool operator==(const Element&, const Element&) = default;
};

// Narrows without undefined behaviour: what is too large for a float becomes infinite.
float narrow_to_float(double value);

}  // namespace parifold
