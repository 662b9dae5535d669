// A frame's result is its own, however it is batched, and its outcome tells the truth.
#include <algorithm>
#include <thread>

#include "conformance/matrices/every_kernel.hpp"
#include "support/allocation_count.hpp"

namespace parifold::test {
namespace {

// 67 frames leave a partial vector at every width.
const Frames& half_failing() {
  static const Frames frames = noisy_words(wifi_matrix(), 67, 0.85, 11);
  return frames;
}

TEST_P(EveryKernel, ReportsGoodAndFailingFramesTruthfully) {
  const Frames& frames = half_failing();
  for (DecoderOptions options : its_methods(20)) {
    for (const bool early_stop : {true, false}) {
      SCOPED_TRACE(method_name(options) + (early_stop ? "" : ", no early stop"));
      options.early_stop = early_stop;
      Decoder subject = decoder(Code(wifi_matrix()), options);
      const Decoded decoded = decode_all(subject, frames);
      expect_truthful(wifi_matrix(), frames.syndromes, decoded, 20);
      EXPECT_GT(decoded.frames_ok(), 10);
      EXPECT_LT(decoded.frames_ok(), 65);
      EXPECT_EQ(decoded.frames_unlike(frames.words), frames.count - decoded.frames_ok());
      const auto least = std::ranges::min(decoded.outcomes, {}, &Outcome::iterations).iterations;
      EXPECT_EQ(least < 15, early_stop) << least;
    }
  }
}

TEST_P(EveryKernel, GivesTheSameResultsInBatchesOfAnySize) {
  const Frames& frames = half_failing();
  for (const DecoderOptions& options : its_methods(12)) {
    SCOPED_TRACE(method_name(options));
    Decoder subject = decoder(Code(wifi_matrix()), options);
    Decoded pieces;
    std::size_t first = 0;
    for (const std::size_t size : {1, 33, 2, 7, 15, 9}) {
      pieces.append(decode_all(subject, frames.part(first, size)));
      first += size;
    }
    EXPECT_TRUE(pieces == decode_all(subject, frames));
  }
}

TEST_P(EveryKernel, GivesTheSameResultsWhenFramesWaitForALane) {
  const Frames& frames = half_failing();
  for (DecoderOptions options : its_methods(12)) {
    Decoder roomy = decoder(Code(wifi_matrix()), options);
    const Decoded expected = decode_all(roomy, frames);
    for (const int limit : {1, 3, 13}) {
      SCOPED_TRACE(method_name(options) + ", at most " + std::to_string(limit));
      options.threads = limit;
      options.frames_in_flight = static_cast<std::size_t>(limit);
      Decoder cramped = decoder(Code(wifi_matrix()), options);
      EXPECT_TRUE(decode_all(cramped, frames) == expected);
    }
  }
}

TEST_P(EveryKernel, GivesTheSameResultsForMoreFramesThanFitAtOnce) {
  const ParityChecks matrix = random_matrix(60, 30, {3}, 12);
  const Frames frames = noisy_words(matrix, GetParam().device == "cuda" ? 100'003 : 3001, 0.8, 13);
  Decoder subject = decoder(Code(matrix), {.iterations = 8});
  const Decoded whole = decode_all(subject, frames);
  expect_truthful(matrix, frames.syndromes, whole, 8);
  Decoded pieces = decode_all(subject, frames.part(0, 1001));
  pieces.append(decode_all(subject, frames.part(1001, frames.count - 1001)));
  EXPECT_TRUE(pieces == whole);
}

TEST_P(EveryKernel, DecodesTowardASyndromeAsItDecodesTheShiftedWord) {
  const Frames& frames = half_failing();
  std::vector<float> shifted = frames.llrs;
  for (std::size_t i = 0; i < shifted.size(); ++i) shifted[i] *= frames.words[i] != 0 ? -1 : 1;
  for (const DecoderOptions& options : its_methods(12)) {
    SCOPED_TRACE(method_name(options));
    Decoder subject = decoder(Code(wifi_matrix()), options);
    const Decoded toward_syndrome = decode_all(subject, frames);
    Decoded toward_zero = decode_all(subject, {.llrs = shifted}, frames.count);
    for (std::size_t i = 0; i < shifted.size(); ++i)
      toward_zero.soft[i] *= frames.words[i] != 0 ? -1 : 1;
    // A byte saturates at -128, but at 127. In adaptive min-sum that can turn a frame that fails.
    if (GetParam().in_bytes(options) && options.algorithm == Algorithm::adaptive_min_sum) {
      EXPECT_NEAR(toward_syndrome.frames_ok(), toward_zero.frames_ok(), 2);
      continue;
    }
    const auto same = [&](float a, float b) {
      return GetParam().in_bytes(options) ? (a < 0) == (b < 0) : a == b;
    };
    EXPECT_TRUE(std::ranges::equal(toward_syndrome.soft, toward_zero.soft, same));
    EXPECT_TRUE(toward_syndrome.outcomes == toward_zero.outcomes);
  }
}

TEST_P(EveryKernel, TakesBuffersInEveryKindOfMemory) {
  const Frames& frames = half_failing();
  Decoder subject = decoder(Code(wifi_matrix()), {.iterations = 12, .frames_in_flight = 8});
  const Decoded expected = decode_all(subject, frames);
  const auto expected_bits = pack(expected.bits, wifi_matrix().variables);

  for (unsigned on_device = 0; on_device < 16; ++on_device) {
    SCOPED_TRACE(on_device);
    const auto buffer = [&](unsigned which, const auto& like) {
      return subject.allocate(std::span(like).size_bytes(),
                              (on_device >> which & 1) != 0 ? Memory::device : Memory::pinned);
    };
    const Buffer llrs = buffer(0, frames.llrs);
    const Buffer syndromes = buffer(1, frames.syndromes);
    const Buffer bits = buffer(2, expected_bits);
    const Buffer outcomes = buffer(3, expected.outcomes);
    llrs.write(std::as_bytes(std::span(frames.llrs)));
    syndromes.write(std::as_bytes(std::span(frames.syndromes)));
    subject.decode({.llrs = llrs.as<float>(), .syndromes = syndromes.as<std::uint8_t>()},
                   {.bits = bits.as<std::uint8_t>(), .outcomes = outcomes.as<Outcome>()});

    std::vector<std::uint8_t> got_bits(expected_bits.size());
    std::vector<Outcome> got_outcomes(frames.count);
    bits.read(std::as_writable_bytes(std::span(got_bits)));
    outcomes.read(std::as_writable_bytes(std::span(got_outcomes)));
    EXPECT_TRUE(got_bits == expected_bits);
    EXPECT_TRUE(got_outcomes == expected.outcomes);
  }
}

TEST_P(EveryKernel, AllocatesNothingInASteadyStreamOfCalls) {
  SKIP_WITHOUT_ALLOCATION_COUNT();
  const Frames& frames = half_failing();
  Decoder subject = decoder(Code(wifi_matrix()), {.iterations = 5, .threads = 2});
  std::vector<std::uint8_t> bits(frames.count * packed_bytes(wifi_matrix().variables));
  subject.decode(frames.input(), {.bits = bits});
  const std::size_t before = allocation_count();
  for (int call = 0; call < 3; ++call) subject.decode(frames.input(), {.bits = bits});
  EXPECT_EQ(allocation_count(), before);
}

TEST_P(EveryKernel, RunsBesideAnotherDecoderOfTheSameCode) {
  const Code code(wifi_matrix());
  const auto run = [&](Decoded& result) {
    Decoder subject = decoder(code, {.iterations = 12});
    result = decode_all(subject, half_failing());
  };
  std::array<Decoded, 3> results;
  run(results[0]);
  {
    const std::jthread first(run, std::ref(results[1]));
    const std::jthread second(run, std::ref(results[2]));
  }
  EXPECT_TRUE(results[1] == results[0]);
  EXPECT_TRUE(results[2] == results[0]);
}

}  // namespace
}  // namespace parifold::test
