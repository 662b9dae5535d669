// The streamed kernels' chains of checks.
#include "plan/ldpc/chains.hpp"

#include <algorithm>
#include <cmath>

#include "codes/code_access.hpp"
#include "codes/ldpc_code.hpp"
#include "conformance/matrices/every_kernel.hpp"

namespace parifold::test {
namespace {

class EveryGpusChains : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (const auto reason = why_missing(GetParam())) GTEST_SKIP() << *reason;
  }
};

INSTANTIATE_TEST_SUITE_P(Conformance, EveryGpusChains, testing::Values("cuda", "opencl"),
                         [](const auto& device) { return device.param; });

// A path has no cycle, so the reference ends at the exact posteriors.
TEST_P(EveryGpusChains, SolvesAChainOfAnyDegreeInOneIteration) {
  for (std::uint32_t degree = kLeastChainedDegree; degree <= kMostChainedDegree; ++degree) {
    SCOPED_TRACE(degree);
    const ParityChecks matrix = paths_of_checks(140'000, {degree}, longest_chain_of(degree));
    Frames frames = noisy_words(matrix, 21, 0.7, 47);
    for (std::size_t i = 0; i < frames.llrs.size(); ++i) {
      if (i % 29 == 0) frames.llrs[i] = 0;
      if (i % 13 == 0) frames.llrs[i] = frames.words[i] != 0 ? -12 : 12;
    }
    const Code code(matrix);
    Decoder reference(code, {.iterations = 8, .device = "reference", .early_stop = false});
    Decoder subject(code, {.iterations = 1, .device = GetParam()});
    const Decoded expected = decode_all(reference, frames);
    const Decoded decoded = decode_all(subject, frames);
    expect_truthful(matrix, frames.syndromes, decoded, 1);
    for (std::size_t i = 0; i < expected.extrinsic.size(); ++i) {
      const float exact = expected.extrinsic[i];
      ASSERT_NEAR(decoded.extrinsic[i], exact, 0.02 + 0.07 * std::abs(exact)) << i;
    }
  }
}

// The waterfall of such a code is so steep that a hundredth of a decibel shows. The CPU's float32
// has no chains, and is much faster than the reference.
TEST_P(EveryGpusChains, KeepsALongCodesChainsWithinAHundredthOfADecibelOfFloat32) {
  const Code code = Code::parse("long:rate=1/2,n=140000");
  ASSERT_TRUE(with_paths(make_ldpc_plan(dynamic_cast<const LdpcCode&>(model_of(code)), {})));
  const ParityChecks matrix = checks_of(code);
  const auto errors = [&](const std::string& device, Precision precision, double decibels) {
    const Frames frames = noisy_words(matrix, 48, 0.96 * std::pow(10, -decibels / 20), 51);
    Decoder subject(code, {.iterations = 200, .device = device, .precision = precision});
    return decode_all(subject, frames).frames_unlike(frames.words);
  };
  const std::size_t of_float32 = errors("cpu", Precision::f32, 0);
  EXPECT_TRUE(of_float32 >= 8 && of_float32 <= 40) << of_float32;
  EXPECT_LE(errors(GetParam(), Precision::automatic, 0.01), of_float32);
}

TEST_P(EveryGpusChains, DecodesALowRateCodeWhoseChecksMakeStars) {
  const Code code = Code::parse("long:rate=0.1,n=140000");
  const ParityChecks matrix = checks_of(code);
  Frames frames = noisy_words(matrix, 9, 2.3, 52);
  // The last frame is hopeless.
  std::ranges::reverse(std::span(frames.llrs).last(matrix.variables));
  Decoder subject(code, {.iterations = 40, .device = GetParam(), .frames_in_flight = 4});
  const Decoded decoded = decode_all(subject, frames);
  expect_truthful(matrix, frames.syndromes, decoded, 40);
  EXPECT_EQ(decoded.frames_ok(), 8);
  EXPECT_EQ(decoded.frames_unlike(frames.words), 1);
}

}  // namespace
}  // namespace parifold::test
