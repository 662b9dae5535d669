#pragma once

#include <gtest/gtest.h>

#include <string_view>

namespace parifold::test {

// A channel on which the slow reference loses a known number of seeded frames. Its own run of a
// test checks that count, and the other devices are held against it.
struct ReferencePoint {
  std::size_t frames;
  std::size_t lost;

  // `errors` takes the decibels by which to weaken the noise. The reference gets none, and another
  // device gets `allowance`.
  template <class Errors>
  void expect_no_more(std::string_view device, double allowance, Errors errors) const {
    // The losses must be many enough to count, and on the steep part of the curve.
    EXPECT_GE(200 * lost, frames);
    EXPECT_LE(10 * lost, frames);
    if (device == "reference") {
      // Another C library may round a few frames the other way.
      EXPECT_NEAR(errors(0.0), lost, 1 + 0.02 * static_cast<double>(lost));
    } else {
      EXPECT_LE(errors(allowance), lost);
    }
  }
};

}  // namespace parifold::test
