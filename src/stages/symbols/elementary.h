// The logarithm and the exponential, from operations that vectorise and that all devices round
// alike.
#pragma once

#include "core/common_c.h"

COMMON_BEGIN

// Of x / 2^shift, for a positive x that is not subnormal.
COMMON float natural_log(float x, int shift) {
  const int root_of_a_half = 0x3F3504F3;
  const int bits = (int)as_uint(x);
  const int exponent = (bits - root_of_a_half) >> 23;
  const float near_one = as_float((uint)bits - ((uint)exponent << 23));
  const float s = (near_one - 1) / (near_one + 1);
  const float t = s * s;
  return (float)(exponent - shift) * 0.69314718F +
         s * (2 + t * (2.0F / 3 + t * (2.0F / 5 + t * (2.0F / 7 + t * (2.0F / 9)))));
}

// exp(-x), for x from 0 to 80.
COMMON float exp_of_minus(float x) {
  const float halvings = x * 1.44269504F;
  const int whole = (int)(halvings * 2 + 1) >> 1;
  const float r = ((float)whole - halvings) * 0.69314718F;
  const float near_one =
      1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120)))));
  return as_float(as_uint(near_one) - ((uint)whole << 23));
}

COMMON_END
