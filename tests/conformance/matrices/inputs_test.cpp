// Every kind of input and output, odd matrices and extreme values.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "conformance/matrices/every_kernel.hpp"
#include "core/soft_types.hpp"

namespace parifold::test {
namespace {

template <class T, class Convert>
std::vector<T> converted(const std::vector<float>& values, Convert convert) {
  std::vector<T> result(values.size());
  std::ranges::transform(values, result.begin(),
                         [&](float value) { return static_cast<T>(convert(value)); });
  return result;
}

TEST_P(EveryKernel, ReadsEveryTypeAndSignAlike) {
  Frames frames = noisy_words(wifi_matrix(), 19, 0.85, 21);
  // Quarters are exact in every type.
  for (float& llr : frames.llrs) llr = std::round(4 * llr) / 4;
  Decoder subject = decoder(Code(wifi_matrix()), {.iterations = 10});
  const Decoded expected = decode_all(subject, frames);
  const auto same = [&](DecodeInput input) {
    input.syndromes = frames.syndromes;
    return decode_all(subject, input, frames.count) == expected;
  };
  EXPECT_TRUE(same({.llrs = converted<Half>(frames.llrs, to_half)}));
  EXPECT_TRUE(same({.llrs = converted<std::int8_t>(frames.llrs, [](float x) { return 4 * x; }),
                    .scale = 0.25F}));
  EXPECT_TRUE(same({.llrs = converted<std::int16_t>(frames.llrs, [](float x) { return -256 * x; }),
                    .scale = 1.0F / 256,
                    .positive_is_one = true}));
  EXPECT_TRUE(same(
      {.samples = converted<float>(frames.llrs, [](float x) { return x / 8; }), .sigma = 0.5}));
}

TEST_P(EveryKernel, TurnsProbabilitiesAndHardBitsIntoLlrs) {
  // With no edges, the soft output is the input.
  Decoder subject = decoder(Code({.variables = 5, .rows = {{}}}));
  const auto expect_llrs = [&](const DecodeInput& input, const std::vector<double>& expected) {
    const Decoded decoded = decode_all(subject, input, 1);
    for (std::size_t i = 0; i < expected.size(); ++i)
      EXPECT_NEAR(decoded.soft[i], expected[i], 0.004);
    return decoded;
  };
  const Decoded decoded = expect_llrs({.probabilities = std::vector{0.1F, 0.5F, 0.75F, 1.0F, 1.5F}},
                                      {std::log(9), 0, -std::log(3)});
  EXPECT_LT(decoded.soft[3], -100);
  EXPECT_EQ(decoded.soft[4], 0);
  EXPECT_EQ(decoded.outcomes[0].nans, 1);

  const double size = std::log(19);
  expect_llrs({.bits = std::vector<std::uint8_t>{0b10010000}, .crossover = 0.05},
              {-size, size, size, -size, size});
}

TEST_P(EveryKernel, FindsTheScaleOfEachFrameByItself) {
  const Frames frames = noisy_words(wifi_matrix(), 203, 0.82, 22);
  const std::size_t n = wifi_matrix().variables;
  std::vector<std::int16_t> integers;
  std::vector<float> floats;
  for (std::size_t i = 0; i < frames.llrs.size(); ++i) {
    integers.push_back(
        static_cast<std::int16_t>(std::lround(frames.llrs[i] * (i / n % 2 == 0 ? 5.0F : 900.0F))));
    floats.push_back(frames.llrs[i] * (i / n % 2 == 0 ? 1e-6F : 1e6F));
  }
  Decoder subject = decoder(Code(wifi_matrix()), {.iterations = 20});
  const std::size_t with_true_llrs = decode_all(subject, frames).frames_unlike(frames.words);
  for (const DecodeInput& input :
       {DecodeInput{.llrs = integers, .syndromes = frames.syndromes},
        DecodeInput{.samples = integers, .sigma = 0.82, .syndromes = frames.syndromes},
        DecodeInput{.llrs = floats, .syndromes = frames.syndromes, .auto_scale = true}}) {
    EXPECT_LE(decode_all(subject, input, frames.count).frames_unlike(frames.words),
              with_true_llrs + 3);
  }

  const Frames last = frames.part(202, 1);
  const Decoded all =
      decode_all(subject, {.llrs = integers, .syndromes = frames.syndromes}, frames.count);
  const Decoded alone =
      decode_all(subject, {.llrs = std::span(integers).last(n), .syndromes = last.syndromes}, 1);
  EXPECT_TRUE(std::ranges::equal(alone.soft, std::span(all.soft).last(n)));
}

TEST_P(EveryKernel, GivesTheMessageAndTheSentBitsOfAPuncturedCode) {
  ParityChecks matrix = random_matrix(203, 101, {3, 4, 3}, 23);
  matrix.punctured = {0, 5, 77, 130, 202};
  const Code code(matrix);
  const Encoder encoder(code);
  const auto messages = pack(random_bits(11 * code.k(), 24), code.k());
  std::vector<std::uint8_t> sent(11 * packed_bytes(code.sent()));
  encoder.encode(messages, sent);
  const auto llrs =
      through_awgn({.variables = code.sent(), .rows = {{}}}, unpack(sent, code.sent()), 0.55, 25)
          .llrs;

  Decoder subject = decoder(code);
  std::vector<std::uint8_t> got(messages.size(), 0xFF);
  subject.decode({.llrs = llrs}, {.bits = got});
  EXPECT_EQ(got, messages);
  got.assign(sent.size(), 0xFF);
  subject.decode({.llrs = llrs}, {.bits = got, .selection = Selection::sent});
  EXPECT_EQ(got, sent);

  const Decoded decoded = decode_all(subject, {.llrs = llrs}, 11);
  expect_truthful(matrix, {}, decoded, 100);
  const auto variables = sent_variables(matrix);
  for (std::size_t i = 0; i < llrs.size(); ++i) {
    const float posterior = decoded.soft[i / code.sent() * code.n() + variables[i % code.sent()]];
    ASSERT_NEAR(decoded.extrinsic[i], posterior - llrs[i], 0.02);
  }
}

TEST_P(EveryKernel, DecodesAMatrixOfEveryDegree) {
  // Columns of degree 0 to 90; rows of degree 0 to 12, 65 and 300, and a repeated one.
  ParityChecks matrix = random_matrix(400, 200, {3, 3, 4, 3, 5}, 26);
  for (std::uint32_t row = 0; row < 90; ++row) matrix.rows[row].push_back(400);
  matrix.rows[7].push_back(401);
  matrix.variables = 403;
  for (const std::uint32_t degree : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 65, 300, 300}) {
    auto& row = matrix.rows.emplace_back(degree);
    std::iota(row.begin(), row.end(), degree * degree % 100);
  }
  Frames frames = noisy_words(matrix, 13, 0.6, 27);
  for (std::size_t i = 402; i < frames.llrs.size(); i += 403)
    frames.llrs[i] = frames.words[i] != 0 ? -1 : 1;
  for (const DecoderOptions& options : its_methods(40)) {
    SCOPED_TRACE(method_name(options));
    Decoder subject = decoder(Code(matrix), options);
    const Decoded decoded = decode_all(subject, frames);
    expect_truthful(matrix, frames.syndromes, decoded, 40);
    EXPECT_EQ(decoded.bits, frames.words);
  }
}

TEST_P(EveryKernel, KeepsSumProductExactAtADegreeThatOverflowsAProduct) {
  ParityChecks matrix{.variables = 300, .rows = {std::vector<std::uint32_t>(300)}};
  std::iota(matrix.rows[0].begin(), matrix.rows[0].end(), 0);
  Decoder subject = decoder(Code(matrix), {.iterations = 1});
  for (const float message : decode_all(subject, {.llrs = std::vector(300, 0.05F)}, 1).extrinsic) {
    ASSERT_NEAR(message, 0, 1e-4);
  }
}

TEST_P(EveryKernel, IsNeverOkWithAnUndecidedBitOrAnImpossibleSyndrome) {
  const ParityChecks matrix{.variables = 4, .rows = {{0, 1, 2}, {}}};
  const std::vector llrs = {1.F, 2.F, 3.F, 4.F, 1.F, 2.F, 3.F, 0.F,
                            1.F, 2.F, 3.F, 4.F, 0.F, 0.F, 0.F, 0.F};
  const std::vector<std::uint8_t> syndromes = {0, 0, 0b01000000, 0};
  for (const DecoderOptions& options : its_methods(5)) {
    Decoder subject = decoder(Code(matrix), options);
    const Decoded decoded = decode_all(subject, {.llrs = llrs, .syndromes = syndromes}, 4);
    expect_truthful(matrix, syndromes, decoded, 5);
    EXPECT_TRUE(decoded.outcomes[0].ok);
    EXPECT_EQ(decoded.frames_ok(), 1);
  }
}

TEST_P(EveryKernel, NeverOverturnsAKnownBit) {
  ParityChecks star{.variables = 41};
  for (std::uint32_t leaf = 1; leaf <= 40; ++leaf) star.rows.push_back({0, leaf});
  std::vector llrs(41, -15.0F);
  llrs[0] = INFINITY;
  for (DecoderOptions options : its_methods(10)) {
    if (options.algorithm == Algorithm::min_sum) options.offset = 0.5F;
    Decoder subject = decoder(Code(star), options);
    EXPECT_EQ(decode_all(subject, {.llrs = llrs}, 1).bits, Bits(41)) << method_name(options);
  }
}

TEST_P(EveryKernel, RunsMinSumOnInputOfAnyUsualScale) {
  const Frames frames = noisy_words(wifi_matrix(), 41, 0.7, 30);
  Decoder subject = decoder(Code(wifi_matrix()), {.algorithm = Algorithm::min_sum});
  for (const float scale : {0.01F, 8.0F, 30.0F}) {
    const Decoded decoded = decode_all(
        subject, {.llrs = frames.llrs, .syndromes = frames.syndromes, .scale = scale}, 41);
    EXPECT_EQ(decoded.bits, frames.words) << scale;
    for (std::size_t i = 0; i < frames.llrs.size(); ++i) {
      ASSERT_NEAR((decoded.soft[i] - decoded.extrinsic[i]) / scale, frames.llrs[i], 0.03);
    }
  }
}

TEST_P(EveryKernel, FindsTheScaleOnAMatrixWithManyRedundantRows) {
  ParityChecks matrix = wifi_matrix();
  matrix.rows.insert(matrix.rows.end(), wifi_matrix().rows.begin(), wifi_matrix().rows.end());
  const Frames frames = noisy_words(matrix, 9, 0.55, 31);
  Decoder subject = decoder(Code(matrix));
  const DecodeInput input{.llrs = frames.llrs, .syndromes = frames.syndromes, .auto_scale = true};
  EXPECT_EQ(decode_all(subject, input, 9).bits, frames.words);
}

TEST_P(EveryKernel, KeepsExtremeValuesToTheirOwnFrames) {
  const ParityChecks& matrix = wifi_matrix();
  const std::size_t n = matrix.variables;
  const Frames plain = through_awgn(matrix, Bits(9 * n), 0.7, 28);
  Frames frames = plain;
  const Bits signs = random_bits(n, 29);
  for (std::size_t i = 0; i < n; ++i) {
    frames.llrs[1 * n + i] = 0;
    frames.llrs[2 * n + i] = NAN;
    frames.llrs[3 * n + i] = signs[i] != 0 ? -INFINITY : INFINITY;
    frames.llrs[4 * n + i] = signs[i] != 0 ? -1e30F : 1e-40F;
    if (i % 50 == 0) frames.llrs[5 * n + i] = NAN;
    if (i % 3 == 0) frames.llrs[6 * n + i] = INFINITY;
  }
  for (const DecoderOptions& options : its_methods(30)) {
    SCOPED_TRACE(method_name(options));
    Decoder subject = decoder(Code(matrix), options);
    const Decoded decoded = decode_all(subject, frames);
    expect_truthful(matrix, {}, decoded, 30);
    const Decoded undisturbed = decode_all(subject, plain);
    for (const std::size_t frame : {0, 7, 8}) {
      EXPECT_TRUE(std::ranges::equal(std::span(decoded.soft).subspan(frame * n, n),
                                     std::span(undisturbed.soft).subspan(frame * n, n)));
    }
    for (const std::size_t frame : {0, 5, 6}) EXPECT_TRUE(decoded.outcomes[frame].ok) << frame;
    for (const std::size_t frame : {1, 2, 3}) EXPECT_FALSE(decoded.outcomes[frame].ok) << frame;
    EXPECT_EQ(decoded.outcomes[1].nans, 0);
    EXPECT_EQ(decoded.outcomes[2].nans, n);
    EXPECT_EQ(decoded.outcomes[5].nans, 13);
  }
}

}  // namespace
}  // namespace parifold::test
