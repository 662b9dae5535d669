// The kernels compute belief propagation, and lose nothing against the reference.
#include <algorithm>
#include <cmath>
#include <map>

#include "conformance/matrices/every_kernel.hpp"
#include "support/reference_counts.hpp"

namespace parifold::test {
namespace {

// Posterior LLRs, by adding up the probability of every word that has the syndrome.
std::vector<double> exact_posteriors(const ParityChecks& matrix, const Frames& frame) {
  std::vector<std::array<double, 2>> sums(matrix.variables);
  for (unsigned number = 0; number < 1U << matrix.variables; ++number) {
    Bits word(matrix.variables);
    double exponent = 0;
    for (std::size_t i = 0; i < word.size(); ++i) {
      word[i] = number >> i & 1;
      if (word[i] != 0) exponent -= frame.llrs[i];
    }
    if (pack(syndromes_of(matrix, word), matrix.rows.size()) != frame.syndromes) continue;
    for (std::size_t i = 0; i < word.size(); ++i) sums[i][word[i]] += std::exp(exponent);
  }
  std::vector<double> llrs(sums.size());
  std::ranges::transform(sums, llrs.begin(),
                         [](const auto& sum) { return std::log(sum[0] / sum[1]); });
  return llrs;
}

TEST_P(EveryKernel, SumProductIsExactOnATree) {
  const ParityChecks tree{.variables = 14,
                          .rows = {{0, 1, 2}, {2, 3}, {3, 4, 5, 6, 7, 8, 9, 10, 11}, {11, 12, 13}}};
  const Frames frames = noisy_words(tree, 9, 0.9, 1);
  for (const Schedule schedule : {Schedule::layered, Schedule::flooding}) {
    Decoder subject =
        decoder(Code(tree), {.iterations = 6, .schedule = schedule, .early_stop = false});
    const Decoded decoded = decode_all(subject, frames);
    for (std::size_t frame = 0; frame < frames.count; ++frame) {
      const auto exact = exact_posteriors(tree, frames.part(frame, 1));
      for (std::size_t i = 0; i < exact.size(); ++i) {
        const std::size_t at = frame * exact.size() + i;
        const double extrinsic = exact[i] - frames.llrs[at];
        const double tolerance = GetParam().exact() ? 1e-3 : 0.15 + 0.1 * std::abs(extrinsic);
        EXPECT_NEAR(decoded.soft[at], exact[i], tolerance);
        EXPECT_NEAR(decoded.extrinsic[at], extrinsic, tolerance);
      }
    }
  }
}

TEST_P(EveryKernel, MinSumScalesAndThenOffsets) {
  Decoder subject =
      decoder(Code({.variables = 4, .rows = {{0, 1, 2, 3}}}),
              {.iterations = 1, .algorithm = Algorithm::min_sum, .scale = 0.5F, .offset = 0.25F});
  const std::vector llrs = {2.0F, -4.0F, 6.0F, 8.0F, 0.25F, 3.0F, 3.0F, 3.0F};
  const std::vector expected = {-1.75, 0.75, -0.75, -0.75, 1.25, 0.0, 0.0, 0.0};
  const Decoded decoded = decode_all(subject, {.llrs = llrs}, 2);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(decoded.extrinsic[i], expected[i],
                1e-5 + (GetParam().exact() ? 0 : 0.07 * std::abs(expected[i])));
  }
}

TEST_P(EveryKernel, AdaptiveMinSumSendsWhatItsEquationSays) {
  Decoder subject =
      decoder(Code({.variables = 4, .rows = {{0, 1, 2, 3}}}),
              {.iterations = 1, .algorithm = Algorithm::adaptive_min_sum, .scale = 1});
  // The weaknesses are 2/3, 1/2, 1/2 and 1/3, so the factor is 0.94 - 3.92 / 12 * (2 - 4 / 3).
  // Then none is weak. Then one is, which raises the factor to its bound of 1.
  const std::vector llrs = {2.0F, -3.0F, 3.0F, 4.0F, 7.0F, 8.0F,
                            9.0F, 9.0F,  2.0F, 7.0F, 7.0F, 7.0F};
  const std::vector expected = {-2.1667, 1.4444, -1.4444, -1.4444, 7.52, 6.58,
                                6.58,    6.58,   7.0,     2.0,     2.0,  2.0};
  const Decoded decoded = decode_all(subject, {.llrs = llrs, .scale = 1}, 3);
  for (std::size_t i = 0; i < expected.size(); ++i)
    EXPECT_NEAR(decoded.extrinsic[i], expected[i],
                GetParam().exact() ? 1e-4 : 0.07 * std::abs(expected[i]))
        << i;
}

TEST_P(EveryKernel, SoftOutputFollowsTheReference) {
  const Code code(wifi_matrix());
  const Frames frames = noisy_words(wifi_matrix(), 5, 0.9, 2);
  for (DecoderOptions options : its_methods(3)) {
    SCOPED_TRACE(method_name(options));
    options.early_stop = false;
    Decoder subject = decoder(code, options);
    options.device = "reference";
    Decoder reference(code, options);
    const auto soft = decode_all(subject, frames).soft;
    const auto expected = decode_all(reference, frames).soft;
    double error = 0;
    double size = 0;
    for (std::size_t i = 0; i < soft.size(); ++i) {
      error += std::pow(soft[i] - expected[i], 2);
      size += std::pow(expected[i], 2);
    }
    // An 8-bit message is rounded by up to 1 part in 16, and min-sum passes all of that on.
    // In whole steps, the small messages of these failing frames are rounded by more.
    EXPECT_LT(std::sqrt(error / size), GetParam().exact()             ? 1e-4
                                       : GetParam().in_bytes(options) ? 1.0 / 6
                                                                      : 0.07);
  }
}

TEST_P(EveryKernel, StaysWithinATwentiethOfADecibelOfTheReference) {
  const std::map<std::string, std::pair<double, ReferencePoint>> sigmas_and_points = {
      {"layered sum-product", {0.787, {4000, 51}}},
      {"flooding sum-product", {0.734, {4000, 55}}},
      {"layered min-sum", {0.765, {4000, 57}}},
      {"flooding min-sum", {0.708, {4000, 34}}},
      {"layered adaptive-min-sum", {0.787, {4000, 46}}},
      {"flooding adaptive-min-sum", {0.734, {4000, 55}}}};
  for (const DecoderOptions& options : its_methods(10)) {
    SCOPED_TRACE(method_name(options));
    const auto& [sigma, point] = sigmas_and_points.at(method_name(options));
    point.expect_no_more(GetParam().device, 0.05, [&](double decibels) {
      const Frames frames =
          noisy_words(wifi_matrix(), point.frames, sigma * std::pow(10, -decibels / 20), 3);
      Decoder subject = decoder(Code(wifi_matrix()), options);
      return decode_all(subject, frames).frames_unlike(frames.words);
    });
  }
}

// Its LLRs are near 0.3 and its first messages near 0.02, which a coarse step would round away.
TEST_P(EveryKernel, DecodesALowRateCode) {
  constexpr std::uint32_t kCore = 500;
  ParityChecks matrix = random_matrix(kCore, 7 * kCore, {21}, 4);
  for (auto& row : matrix.rows) row.push_back(static_cast<std::uint32_t>(matrix.variables++));
  for (const auto& row : random_matrix(kCore, kCore / 5, {3}, 5).rows) matrix.rows.push_back(row);
  const Frames frames = noisy_words(matrix, 12, 2.2, 6);
  Decoder subject = decoder(Code(matrix));
  EXPECT_EQ(decode_all(subject, frames).bits, frames.words);
}

TEST_P(EveryKernel, RecoversWhatPeelingRecoversOfErasures) {
  const ParityChecks& matrix = wifi_matrix();
  Frames frames = noisy_words(matrix, 21, 1, 7);
  const Bits noise = random_bits(4 * frames.words.size(), 8);
  Bits known(frames.words.size());
  for (std::size_t i = 0; i < known.size(); ++i) {
    known[i] =
        noise[4 * i] + 2 * noise[4 * i + 1] + 4 * noise[4 * i + 2] + 8 * noise[4 * i + 3] >= 7 ? 1
                                                                                               : 0;
    frames.llrs[i] = known[i] == 0 ? 0 : frames.words[i] != 0 ? -INFINITY : INFINITY;
  }
  for (std::size_t first = 0; first < known.size(); first += matrix.variables) {
    for (int round = 0; round < 100; ++round) {
      for (const auto& row : matrix.rows) {
        if (std::ranges::count_if(row, [&](auto v) { return known[first + v] == 0; }) != 1)
          continue;
        for (const auto variable : row) known[first + variable] = 1;
      }
    }
  }
  for (DecoderOptions options : its_methods(100)) {
    SCOPED_TRACE(method_name(options));
    if (options.algorithm == Algorithm::min_sum) options.scale = 1;
    Decoder subject = decoder(Code(matrix), options);
    const Decoded decoded = decode_all(subject, frames);
    expect_truthful(matrix, frames.syndromes, decoded, 100);
    EXPECT_GT(decoded.frames_ok(), 0);
    EXPECT_LT(decoded.frames_ok(), frames.count);
    for (std::size_t i = 0; i < known.size(); ++i) {
      ASSERT_EQ(decoded.soft[i] != 0, known[i] != 0) << i;
      ASSERT_TRUE(known[i] == 0 || decoded.bits[i] == frames.words[i]) << i;
    }
  }
}

TEST_P(EveryKernel, DecodesRecordedFt8Frames) {
  SKIP_WITHOUT_TEST_DATA();
  const auto llrs = read_values<float>(test_data("recordings/ft8/decoded.llr.f32"));
  const auto codewords =
      read_values<std::uint8_t>(test_data("recordings/ft8/decoded.codewords.u8"));
  Decoder subject =
      decoder(Code::parse(test_data("recordings/ft8/ft8_174_91.alist")), {.iterations = 50});
  const std::size_t right = 777 - decode_all(subject, {.llrs = llrs}, 777).frames_unlike(codewords);
  RecordProperty("right", static_cast<int>(right));
  EXPECT_GE(right, GetParam().exact() ? 777 : 776);
}

}  // namespace
}  // namespace parifold::test
