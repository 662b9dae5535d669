#include <fmt/format.h>

#include <algorithm>

#include "codes/standards/gold_sequence.h"
#include "conformance/every_job_device.hpp"

namespace parifold::test {
namespace {

// From the standard's two recursions, bit by bit.
Bits plain_sequence(std::uint32_t c_init, std::size_t count) {
  Bits first(1631 + count);
  Bits second(first.size());
  first[0] = 1;
  for (std::size_t i = 0; i < 31; ++i) second[i] = c_init >> i & 1;
  for (std::size_t n = 0; n + 31 < first.size(); ++n) {
    first[n + 31] = first[n + 3] ^ first[n];
    second[n + 31] = second[n + 3] ^ second[n + 2] ^ second[n + 1] ^ second[n];
  }
  Bits sequence(count);
  for (std::size_t n = 0; n < count; ++n) sequence[n] = first[n + 1600] ^ second[n + 1600];
  return sequence;
}

TEST(GoldSequence, StartsAtAnyBit) {
  // From Sionna and py3gpp.
  ASSERT_EQ(plain_sequence(0x7FFFFFFF, 128), from_hex("fd0bf38e2e60578ecaba22549bd6ab4a", 128));
  for (const std::uint32_t c_init : {0U, 1U, 587235828U, 0x7FFFFFFFU}) {
    const Bits expected = plain_sequence(c_init, 1'100'000);
    for (std::uint32_t index = 0; index + 56 < expected.size(); index += 1 + index / 3) {
      common::GoldSequence sequence = common::gold_sequence_at(c_init, index);
      for (const std::uint32_t first : {index, index + GOLD_STEP}) {
        const std::uint32_t bits = take_gold_bits(&sequence, GOLD_STEP);
        for (std::uint32_t i = 0; i < GOLD_STEP; ++i) ASSERT_EQ(bits >> i & 1, expected[first + i]);
      }
    }
  }
}

class Scrambling : public EveryJobDevice {};

INSTANTIATE_TEST_SUITE_P(Conformance, Scrambling,
                         testing::Values("reference", "cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

struct ScrambledCode {
  const char* plain;
  const char* scrambling;
  std::uint32_t c_init;

  Code code() const { return Code::parse(fmt::format("{},{}", plain, scrambling)); }
  template <class T>
  std::vector<T> flipped(std::vector<T> values, std::size_t sent) const {
    const Bits sequence = plain_sequence(c_init, sent);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = static_cast<T>(sequence[i % sent] != 0 ? -values[i] : values[i]);
    return values;
  }
};

// Each has blocks that start within a byte of the sent bits.
constexpr std::array kScrambledCodes = {
    ScrambledCode{"nr:tbs=8456,bg=1,g=15204,qm=2", "rnti=65519,nid=1023,q=1", 2146943999},
    ScrambledCode{"lte:tbs=6200,g=12006,qm=6", "rnti=61,cell=1,subframe=3", 1000961}};

TEST_P(Scrambling, ChangesOnlyTheSignsOfInputAndOfOutputInItsOrder) {
  for (const ScrambledCode& scrambled : kScrambledCodes) {
    SCOPED_TRACE(scrambled.plain);
    const Code plain = Code::parse(scrambled.plain);
    const Bits messages = valid_messages(plain, 2, 1);
    const auto llrs = received(plain, messages, 0.65, 2);
    std::vector<std::int8_t> bytes(llrs.size());
    std::ranges::transform(llrs, bytes.begin(), [](float llr) { return 4 * llr; });
    Decoder without = decoder(plain);
    Decoder with = decoder(scrambled.code());
    const auto expect_the_same = [&](const auto& values) {
      Decoded expected = decode_all(without, {.llrs = values}, 2);
      EXPECT_EQ(expected.frames_ok(), 2);
      expected.extrinsic = scrambled.flipped(expected.extrinsic, plain.sent());
      EXPECT_TRUE(decode_all(with, {.llrs = scrambled.flipped(values, plain.sent())}, 2) ==
                  expected);
    };
    expect_the_same(llrs);
    expect_the_same(bytes);

    const auto sent = pack(encode(scrambled.code(), messages), plain.sent());
    std::vector<std::uint8_t> sent_again(sent.size());
    with.decode({.bits = sent, .crossover = 0.02},
                {.bits = sent_again, .selection = Selection::sent});
    EXPECT_TRUE(sent_again == sent);
    EXPECT_EQ(decode_all(with, {.llrs = llrs}, 2).frames_ok(), 0);
  }
}

TEST_P(Scrambling, MayChangeFromOneTransmissionToTheNext) {
  const Code first = Code::parse("lte:tbs=9000,g=11400,qm=6,rnti=70,cell=301,subframe=2");
  const Code second = Code::parse("lte:tbs=9000,g=11400,qm=6,rv=2,rnti=70,cell=301,subframe=0");
  const Bits messages = valid_messages(first, 1, 3);
  HarqBuffer harq;
  EXPECT_FALSE(
      decode(first, {.llrs = received(first, messages, 0.8, 4)}, {}, &harq).outcomes[0].ok);
  const Result both = decode(second, {.llrs = received(second, messages, 0.8, 5)}, {}, &harq);
  EXPECT_TRUE(both.outcomes[0].ok && both.messages == messages);
}

}  // namespace
}  // namespace parifold::test
