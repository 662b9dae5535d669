// What C++ adds to plan/input.h.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/bits.hpp"
#include "core/soft_types.hpp"
#include "parifold/bits.hpp"
#include "plan/input.h"

namespace parifold {

using common::bounded_llr;
using common::input_value;
using common::InputFormat;
using common::raw_llr;
using common::whole_bytes_of;

// One of the ENCODING_ numbers.
using Encoding = std::uint32_t;

// Once the values are narrowed.
constexpr Encoding encoding_of(SoftType type) {
  switch (type) {
    case SoftType::f16: return ENCODING_F16;
    case SoftType::i16: return ENCODING_I16;
    case SoftType::i8: return ENCODING_I8;
    default: return ENCODING_F32;
  }
}

inline std::size_t bytes_in_a_frame(const InputFormat& format) {
  return format.encoding == ENCODING_BITS ? packed_bytes(format.sizes.count)
                                          : format.sizes.count * whole_bytes_of(format.encoding);
}

// As in common::Fit.
struct FrameScale {
  float gain = 1;
  float output_gain = 1;
  float magnitude = 0;
};

// Calls `visit` with the encoding as a constant, so that a loop in it has no branch.
template <class Visit>
PARIFOLD_PORTABLE inline __attribute__((always_inline)) auto with_encoding(Encoding encoding,
                                                                           Visit visit) {
  switch (encoding) {
    case ENCODING_F32: return visit(std::integral_constant<Encoding, ENCODING_F32>());
    case ENCODING_F16: return visit(std::integral_constant<Encoding, ENCODING_F16>());
    case ENCODING_I16: return visit(std::integral_constant<Encoding, ENCODING_I16>());
    case ENCODING_I8: return visit(std::integral_constant<Encoding, ENCODING_I8>());
    default: return visit(std::integral_constant<Encoding, ENCODING_BITS>());
  }
}

}  // namespace parifold
