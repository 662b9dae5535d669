#include "backends/host/host_input.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "support/every_cpu.hpp"

namespace parifold::test {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

// IEEE 754's binary16.
float value_of_half(int bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  const float sign = bits >> 15 != 0 ? -1 : 1;
  if (exponent == 31) return fraction == 0 ? sign * kInfinity : kNan;
  return sign *
         (exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25));
}

TEST(HostInput, EveryHalfBecomesItsBoundedLlrOnEveryCpu) {
  std::vector<std::uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  // An odd start and length leave parts of vectors.
  constexpr std::size_t kFirst = 3;
  std::vector<float> expected;
  for (const int bits : std::span(halves).subspan(kFirst)) {
    const float llr = -3 * value_of_half(bits);
    expected.push_back(std::isnan(llr) ? 0 : std::clamp(llr, -20000.0F, 20000.0F));
  }
  for_each_kind_of_cpu([&] {
    std::vector<float> llrs(expected.size());
    parifold::read_values({.encoding = ENCODING_F16}, std::as_bytes(std::span(halves)).data(),
                          kFirst, llrs);
    EXPECT_EQ(apply_gain(-3, llrs), 2 * 1023);
    EXPECT_TRUE(llrs == expected);
  });
}

// The factor at which the mean information of these magnitudes is `wanted`, from its definition.
double exact_factor(const std::vector<std::int8_t>& values, double wanted) {
  double factor = 1;
  for (int exponent = 3; exponent >= -9; --exponent) {
    const double step = std::exp2(exponent);
    double information = 0;
    for (const double value : values) {
      const double wrong = 1 / (1 + std::exp(std::min(factor * std::abs(value), 30.0)));
      information += 1 + wrong * std::log2(wrong) + (1 - wrong) * std::log2(1 - wrong);
    }
    factor *= std::exp2(information < wanted * static_cast<double>(values.size()) ? step : -step);
  }
  return factor;
}

TEST(HostInput, TheFitFindsTheWantedInformationInEveryTypeOnEveryCpu) {
  // The sample has all of so few values, and each level of a byte has some.
  std::vector<std::int8_t> bytes;
  for (int value = -128; value < 128; ++value)
    bytes.push_back(static_cast<std::int8_t>(value == 0 ? 1 : value));
  const std::vector<std::int16_t> words(bytes.begin(), bytes.end());
  const std::vector<float> floats(bytes.begin(), bytes.end());
  for_each_kind_of_cpu([&] {
    for (const std::uint32_t k : {8, 64, 128, 230}) {
      const auto gain_of = [&](Encoding encoding, const void* values, float usual) {
        Batch batch;
        batch.format = {
            encoding, false, {SCALE_UNKNOWN, NOISE_SHARED, 0, -1, 0, 0.3F, 16, usual}, {256, k, 0}};
        batch.input.data = static_cast<const std::byte*>(values);
        return ScaleFitter().of_frame(batch, 0).gain;
      };
      const double rate = k / 256.0;
      const float gain = gain_of(ENCODING_I8, bytes.data(), 6);
      // Bins of half an octave are coarse for values that end abruptly, as these do.
      EXPECT_NEAR(-gain / exact_factor(bytes, rate + 0.3 * rate * (1 - rate)), 1, 0.1) << k;
      // Where the search starts makes no difference.
      EXPECT_NEAR(gain_of(ENCODING_I16, words.data(), 1e9F) / gain, 1, 0.002) << k;
      EXPECT_NEAR(gain_of(ENCODING_F32, floats.data(), 1e-9F) / gain, 1, 0.002) << k;
    }
  });
}

}  // namespace
}  // namespace parifold::test
