// What long codes are made of: leaves, wide checks and shortened variables.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "codes/code_access.hpp"
#include "conformance/matrices/every_kernel.hpp"

namespace parifold::test {
namespace {

TEST_P(EveryKernel, AnswersEveryEdgeOfAWideCheckExactly) {
  // Checks that share no variable, so that all of those are leaves.
  ParityChecks matrix;
  for (const std::uint32_t degree : {2, 4, 5, 7, 8, 9, 15, 16, 17, 21, 33, 50, 64, 65, 128, 129}) {
    auto& row = matrix.rows.emplace_back(degree);
    std::iota(row.begin(), row.end(), matrix.variables);
    matrix.variables += degree;
  }
  Frames frames = noisy_words(matrix, 11, 0.3, 60);
  for (float& llr : frames.llrs) llr = std::round(llr * 4) / 16;
  for (const DecoderOptions& options : its_methods(1)) {
    SCOPED_TRACE(method_name(options));
    DecoderOptions plain = options;
    plain.device = "reference";
    Decoder reference(Code(matrix), plain);
    Decoder subject = decoder(Code(matrix), options);
    const Decoded expected = decode_all(reference, frames);
    const Decoded decoded = decode_all(subject, frames);
    expect_truthful(matrix, frames.syndromes, decoded, 1);
    // The CPU's 16-bit box-plus adds a little error for each edge.
    const bool is_approximate = GetParam().device == "cpu" && !GetParam().exact();
    for (std::size_t i = 0; i < expected.extrinsic.size(); ++i)
      ASSERT_NEAR(decoded.extrinsic[i], expected.extrinsic[i],
                  (is_approximate ? 0.3 : 0.01) + 0.07 * std::abs(expected.extrinsic[i]))
          << i;
  }
}

TEST_P(EveryKernel, DecodesLongCodesAndReportsTheirFailuresTruthfully) {
  for (const auto& [name, good, bad] : {std::tuple("long:rate=0.1,n=10000", 2.2, 2.9),
                                        std::tuple("long:rate=0.65,n=10000", 0.7, 0.9)}) {
    SCOPED_TRACE(name);
    const Code code = Code::parse(name);
    const ParityChecks matrix = checks_of(code);
    Decoder subject = decoder(code, {.iterations = 30, .frames_in_flight = 2});
    const Frames frames = noisy_words(matrix, 3, good, 61);
    const Decoded decoded = decode_all(subject, frames);
    expect_truthful(matrix, frames.syndromes, decoded, 30);
    EXPECT_EQ(decoded.bits, frames.words);
    EXPECT_EQ(decoded.frames_ok(), frames.count);

    const Frames hopeless = noisy_words(matrix, 1, bad, 62);
    const Decoded failed = decode_all(subject, hopeless);
    expect_truthful(matrix, hopeless.syndromes, failed, 30);
    EXPECT_EQ(failed.frames_ok(), 0);
  }
}

// Each lane starts a cycle of 8 variables, which is a codeword. As in a real code, some of its
// neighbours, the third block, become sure only after the first messages have passed. The
// checks on it differ in degree, as a kernel that solves chains would tip the tie by its rounding.
ParityChecks cycles_of_eight(std::uint32_t z) {
  ParityChecks matrix{.variables = 6 << 15};
  for (std::uint32_t i = 0; i < z; ++i) matrix.rows.push_back({i, z + i, 2 * z + i, 5 * z + i});
  for (std::uint32_t i = 0; i < z; ++i) matrix.rows.push_back({i, z + (i + z / 4) % z, 3 * z + i});
  for (std::uint32_t i = 0; i < z; ++i) matrix.rows.push_back({2 * z + i, 4 * z + i});
  return matrix;
}

TEST_P(EveryKernel, TipsATieInALongCodeButCallsNoGuessOk) {
  // Only that kernel needs every variable to be in a check.
  const std::uint32_t z = GetParam().kernel == "circulants-in-lanes" ? 1 << 15 : 4;
  ParityChecks matrix = cycles_of_eight(z);
  // Elsewhere, a chain puts its shared variable right, and is then not to be taken for the tie.
  constexpr std::uint32_t kShared = 102;
  if (z == 4)
    matrix.rows.insert(matrix.rows.end(),
                       {{100, 101, kShared}, {kShared, 103, 104}, {104, 105, 106}});
  const auto on_cycle = [&](std::uint32_t i) { return i / 4 * z + i % 4 * (z / 4); };
  // Half of the cycle is wrong in the first two frames, and all of it is erased in the third.
  Frames frames = noisy_words(matrix, 3, 1, 65);
  for (std::size_t i = 0; i < frames.llrs.size(); ++i)
    frames.llrs[i] = frames.words[i] != 0 ? -INFINITY : INFINITY;
  for (std::size_t frame = 0; frame < 3; ++frame) {
    const auto set = [&](std::uint32_t variable, float for_the_truth) {
      float& llr = frames.llrs[frame * matrix.variables + variable];
      llr = llr < 0 ? -for_the_truth : for_the_truth;
    };
    if (z == 4) set(kShared, -4);
    const unsigned wrong = frame == 0 ? 0x55 : 0xC3;
    for (std::uint32_t i = 0; i < 8; ++i)
      set(on_cycle(i), frame == 2 ? 0.0F : (wrong >> i & 1) != 0 ? -4.0F : 4.0F);
    for (std::uint32_t i = 0; i < 4; ++i)
      set(on_cycle(8 + i), std::array{1.0F, 2.0F, 3.0F, 5.0F}[i]);
  }
  Decoder too_brief = decoder(Code(matrix), {.iterations = 64});
  EXPECT_EQ(decode_all(too_brief, frames).frames_ok(), 0);

  Decoder subject = decoder(Code(matrix), {.iterations = 90});
  const Decoded decoded = decode_all(subject, frames);
  EXPECT_EQ(decoded.frames_ok(), 0);
  // The tied frames end at one of their two words, and the erased one is never guessed.
  EXPECT_EQ(decoded.outcomes[0].unsatisfied, 0);
  EXPECT_EQ(decoded.outcomes[1].unsatisfied, 0);
  EXPECT_GT(decoded.outcomes[2].unsatisfied, 0);
  const Bits reached = syndromes_of(matrix, decoded.bits);
  EXPECT_TRUE(std::ranges::equal(std::span(reached).first(2 * matrix.rows.size()),
                                 std::span<const std::uint8_t>(syndromes_of(matrix, frames.words))
                                     .first(2 * matrix.rows.size())));
}

TEST_P(EveryKernel, PassesKnownBitsAlongThePathsOfALongCodeButGuessesNoErasure) {
  const ParityChecks matrix = paths_of_checks(140'000, {3, 5, 8}, 7);
  Frames frames = noisy_words(matrix, 3, 1, 66);
  for (std::size_t i = 0; i < frames.llrs.size(); ++i)
    frames.llrs[i] = frames.words[i] != 0 ? -INFINITY : INFINITY;
  const auto llr = [&](std::size_t frame, std::uint32_t variable) -> float& {
    return frames.llrs[frame * matrix.variables + variable];
  };
  // The first frame can be worked out from the end of each path. The second lacks the end of the
  // last path, and the third contradicts itself.
  for (const auto& row : matrix.rows) llr(0, row.front()) = llr(1, row.front()) = 0;
  llr(1, matrix.rows.back().back()) = 0;
  llr(2, matrix.rows.back().back()) *= -1;
  Decoder subject = decoder(Code(matrix), {.iterations = 12});
  const Decoded decoded = decode_all(subject, frames);
  expect_truthful(matrix, frames.syndromes, decoded, 12);
  EXPECT_TRUE(decoded.outcomes[0].ok);
  EXPECT_TRUE(std::ranges::equal(std::span(decoded.bits).first(matrix.variables),
                                 std::span(frames.words).first(matrix.variables)));
  EXPECT_EQ(decoded.outcomes[1].unsatisfied, 7);
  EXPECT_EQ(decoded.outcomes[2].unsatisfied, 1);
}

TEST_P(EveryKernel, TakesShortenedVariablesAsKnownZeros) {
  for (const Code& mother : {Code(wifi_matrix()), Code::parse("nr-ldpc:bg=2,z=16")}) {
    SCOPED_TRACE(mother.name());
    const Code code = mother.adapted({.rate = 0.8 * mother.rate(), .positions = 150});
    ASSERT_FALSE(code.shortened_positions().empty());
    const Bits messages = random_bits(9 * code.k(), 63);
    const std::vector<float> llrs = received(code, messages, 0.5 / std::sqrt(code.rate()), 64);
    Decoder subject = decoder(code);
    std::vector<std::uint8_t> got(9 * packed_bytes(code.k()));
    subject.decode({.llrs = llrs}, {.bits = got});
    EXPECT_EQ(unpack(got, code.k()), messages);

    // The same, with the caller saying what is known.
    const Decoded decoded = decode_all(subject, {.llrs = llrs}, 9);
    const auto sent = model_of(code).sent_positions();
    std::vector<float> all(9 * code.n());
    for (std::size_t frame = 0; frame < 9; ++frame) {
      for (const std::uint32_t variable : code.shortened_positions()) {
        all[frame * code.n() + variable] = INFINITY;
        ASSERT_GT(decoded.soft[frame * code.n() + variable], 10);
      }
      for (std::size_t i = 0; i < sent.size(); ++i)
        all[frame * code.n() + sent[i]] = llrs[frame * sent.size() + i];
    }
    std::vector<std::uint8_t> sent_bits(9 * packed_bytes(code.sent()));
    decoder(code, {.input_all = true})
        .decode({.llrs = all}, {.bits = sent_bits, .selection = Selection::sent});
    EXPECT_EQ(unpack(sent_bits, code.sent()), encode(code, messages));
  }
}

}  // namespace
}  // namespace parifold::test
