// From bits to symbols, on every device.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

#define MOST_SYMBOL_BITS 10

struct SignalPoint {
  float re;
  float im;
};

// What there is to know of a constellation besides its points.
struct Mapping {
  uint bits;
  // 2 if a label's even bits give I and its odd bits Q, from the same levels. Otherwise 1.
  uint axes;
  // As in pi/2-BPSK, each symbol at an odd position is turned by 90 degrees.
  uint turns_odd;
  // As in DVB-T2's rotated constellations, each symbol's Q is sent with the next symbol's I.
  uint delays_q;
  // Whether 0 is one of the points.
  uint has_origin;
};

COMMON uint symbols_for(const struct Mapping mapping, uint sent) {
  return (sent + mapping.bits - 1) / mapping.bits;
}

// Zeros fill the last symbol.
COMMON uint label_at(uint bits, GLOBAL const uchar* packed, uint sent, uint symbol) {
  uint label = 0;
  for (uint i = symbol * bits; i < (symbol + 1) * bits; ++i)
    label = 2 * label + (i < sent && get_bit(packed, i) ? 1 : 0);
  return label;
}

// Symbol `index` of a frame of `sent` packed bits.
COMMON struct SignalPoint mapped_symbol(const struct Mapping mapping,
                                        GLOBAL const struct SignalPoint* points,
                                        GLOBAL const uchar* packed, uint sent, uint index) {
  struct SignalPoint point = points[label_at(mapping.bits, packed, sent, index)];
  if (mapping.delays_q != 0) {
    const uint before = (index != 0 ? index : symbols_for(mapping, sent)) - 1;
    point.im = points[label_at(mapping.bits, packed, sent, before)].im;
  }
  const struct SignalPoint turned = {-point.im, point.re};
  return mapping.turns_odd != 0 && index % 2 != 0 ? turned : point;
}

COMMON_END
