#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "codes/standards/lte/interleaver.hpp"
#include "conformance/every_job_device.hpp"
#include "support/reference_counts.hpp"

namespace parifold::test {

INSTANTIATE_TEST_SUITE_P(Conformance, EveryTurboKernel,
                         testing::Values("reference", "cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

namespace {

using testing::Each;
using testing::ElementsAre;

TEST_P(EveryTurboKernel, DecodesEveryBlockSizeThroughNoise) {
  for (const Qpp& size : lte_block_sizes()) {
    const Code code = Code::parse(fmt::format("lte-turbo:k={}", size.k));
    const Bits messages = valid_messages(code, 3, size.k);
    const Result result =
        decode(code, {.llrs = received(code, messages, size.k < 400 ? 0.7 : 0.95, 1)});
    ASSERT_TRUE(result.messages == messages) << size.k;
    for (const Outcome& outcome : result.outcomes)
      ASSERT_TRUE(outcome.ok && outcome.iterations < 8) << size.k;
  }
}

TEST_P(EveryTurboKernel, DecodesWithEachCrcFillersAndRateMatching) {
  for (const char* name :
       {"lte-turbo:k=512,crc=24a", "lte-turbo:k=512,crc=24b,fillers=13",
        "lte-turbo:k=512,crc=16,e=900,rv=3", "lte-turbo:k=512,crc=8,e=5000,rv=1,ncb=1200",
        "lte:tbs=20000,g=46008,qm=6,rv=3,nir=50000", "lte:tbs=16,g=1000,qm=2"}) {
    for (const Algorithm algorithm : {Algorithm::max_log_map, Algorithm::log_map}) {
      const Code code = Code::parse(name);
      const Bits messages = valid_messages(code, 5, 2);
      const Result result =
          decode(code, {.llrs = received(code, messages, 0.65, 3)}, {.algorithm = algorithm});
      EXPECT_TRUE(result.messages == messages) << name;
      EXPECT_THAT(result.blocks_ok, Each(1)) << name;
      for (const Outcome& outcome : result.outcomes)
        EXPECT_TRUE(outcome.ok && outcome.iterations < 8) << name;
    }
  }
}

// Short blocks and heavy puncturing are where windows break.
TEST_P(EveryTurboKernel, StaysWithinATenthOfADecibelOfTheReference) {
  struct Case {
    const char* name;
    double ebn0;
    ReferencePoint point;
    Algorithm algorithm = Algorithm::max_log_map;
  };
  for (const auto& [name, ebn0, point, algorithm] :
       {Case{"lte-turbo:k=40", 2.7, {20000, 203}}, Case{"lte-turbo:k=1024", 0.85, {2000, 16}},
        Case{"lte-turbo:k=1024,e=1138", 4.7, {3000, 33}},
        Case{"lte-turbo:k=6144,e=6606", 4.5, {300, 24}},
        Case{"lte-turbo:k=1024", 0.7, {600, 14}, Algorithm::log_map}}) {
    SCOPED_TRACE(name);
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, point.frames, 17);
    point.expect_no_more(GetParam(), 0.1, [&](double decibels) {
      const double snr = 2 * code.rate() * std::pow(10, (ebn0 + decibels) / 10);
      std::vector<std::uint8_t> bits(messages.size() / 8);
      decoder(code, {.algorithm = algorithm})
          .decode({.llrs = received(code, messages, 1 / std::sqrt(snr), 18)}, {.bits = bits});
      return Decoded{unpack(bits, code.k()), {}, {}, std::vector<Outcome>(point.frames)}
          .frames_unlike(messages);
    });
  }
}

TEST_P(EveryTurboKernel, FollowsTheReferenceInFloat32) {
  const Code code = Code::parse("lte-turbo:k=512,crc=24b,e=900");
  const auto llrs = received(code, valid_messages(code, 40, 33), 0.8, 34);
  for (const Algorithm algorithm : {Algorithm::max_log_map, Algorithm::log_map}) {
    Decoder subject = decoder(code, {.algorithm = algorithm, .precision = Precision::f32});
    EXPECT_THAT(subject.device(), testing::StartsWith(GetParam()));
    Decoder reference(code, {.device = "reference", .algorithm = algorithm});
    const Decoded decoded = decode_all(subject, {.llrs = llrs}, 40);
    const Decoded expected = decode_all(reference, {.llrs = llrs}, 40);
    EXPECT_GT(expected.frames_ok(), 5);
    EXPECT_LT(expected.frames_ok(), 40);
    // A GPU's kernel cuts a block into windows, so it may differ in a frame or two.
    EXPECT_NEAR(decoded.frames_ok(), expected.frames_ok(), 2);
  }
}

// True LLRs, of which some are hundreds of times the others.
TEST_P(EveryTurboKernel, DecodesValuesOfVeryDifferentStrength) {
  struct Case {
    const char* name;
    // Of this share of the values, and of the rest.
    double share;
    double sigma;
    double other_sigma;
  };
  for (const Case& point : {Case{"lte:tbs=1000,g=2400,qm=2", 0.3, 0.01, 0.95},
                            Case{"lte:tbs=1000,g=1200,qm=2", 0.7, 0.03, 0.55},
                            Case{"lte:tbs=1000,g=3072,qm=2", 0.45, 50, 0.58}}) {
    const Code code = Code::parse(point.name);
    const Bits messages = valid_messages(code, 20, 29);
    auto llrs = received(code, messages, point.other_sigma, 30);
    const auto others = received(code, messages, point.sigma, 31);
    std::mt19937 random(32);
    for (std::size_t i = 0; i < llrs.size(); ++i) {
      if (static_cast<double>(random()) < point.share * 0x1p32) llrs[i] = others[i];
    }
    for (const Algorithm algorithm : {Algorithm::max_log_map, Algorithm::log_map})
      EXPECT_TRUE(decode(code, {.llrs = llrs}, {.algorithm = algorithm}).messages == messages)
          << point.name;
    EXPECT_TRUE(decode(code, {.llrs = llrs, .auto_scale = true}).messages == messages)
        << point.name;
  }
}

// A receiver whose every value has hit its limit is still wrong now and then.
TEST_P(EveryTurboKernel, CorrectsValuesThatAllClaimToBeCertain) {
  const Code code = Code::parse("lte:tbs=2000,g=4800,qm=2");
  const Bits messages = valid_messages(code, 4, 33);
  auto llrs = received(code, messages, 0.45, 34);
  for (float& llr : llrs) llr = std::copysign(32767.0F, llr);
  EXPECT_TRUE(decode(code, {.llrs = llrs}).messages == messages);
}

// With the last inputs and their parity erased, nothing but the tails can tell what they were.
TEST_P(EveryTurboKernel, UsesTheTailBits) {
  const Code code = Code::parse("lte-turbo:k=40");
  const Bits messages = valid_messages(code, 1, 4);
  auto llrs = received(code, messages, 0.3, 5);
  for (std::size_t step = 0; step < 40; ++step) llrs[3 * step + 2] = 0;
  std::fill(&llrs[3 * 37], &llrs[3 * 40], 0.0F);
  std::fill(llrs.end() - 6, llrs.end(), 0.0F);
  EXPECT_EQ(decode(code, {.llrs = llrs}).messages, messages);
}

TEST_P(EveryTurboKernel, FailsOnNoInformationAndPassesARealZeroPayload) {
  for (const char* name :
       {"lte-turbo:k=104", "lte-turbo:k=104,crc=24a,fillers=8", "lte:tbs=7000,g=20000,qm=2"}) {
    const Code code = Code::parse(name);
    std::vector llrs = received(code, Bits(3 * code.k()), 0.7, 6);
    std::fill_n(llrs.begin(), code.sent(), 0.0F);
    std::fill_n(llrs.rbegin(), code.sent(), NAN);
    const auto outcomes = decode(code, {.llrs = llrs}).outcomes;
    EXPECT_TRUE(!outcomes[0].ok && outcomes[1].ok && !outcomes[2].ok) << name;
    EXPECT_EQ(outcomes[2].nans, code.sent());
  }
}

TEST_P(EveryTurboKernel, ReportsEachBlockOfATransportBlock) {
  const Code code = Code::parse("lte:tbs=15000,g=36000,qm=2");
  std::vector llrs = received(code, valid_messages(code, 1, 7), 0.7, 8);
  std::reverse(&llrs[12000], &llrs[24000]);
  const Result result = decode(code, {.llrs = llrs});
  EXPECT_THAT(result.blocks_ok, ElementsAre(1, 0, 1));
  EXPECT_EQ(result.outcomes[0], (Outcome{.ok = false, .iterations = 8, .unsatisfied = 2}));
}

TEST_P(EveryTurboKernel, GivesSoftOutputThatAgreesWithTheCodeword) {
  const Code code = Code::parse("lte-turbo:k=256,fillers=5,e=1000");
  const Bits messages = valid_messages(code, 4, 9);
  const auto llrs = received(code, messages, 0.8, 10);
  Decoder subject = decoder(code, {.early_stop = false});
  const Decoded decoded = decode_all(subject, {.llrs = llrs}, 4);
  const Bits sent = encode(code, messages);
  for (std::size_t i = 0; i < decoded.soft.size(); ++i)
    ASSERT_EQ(decoded.soft[i] < 0, decoded.bits[i] != 0) << i;
  for (std::size_t i = 0; i < sent.size(); ++i)
    ASSERT_EQ(decoded.extrinsic[i] + llrs[i] < 0, sent[i] != 0) << i;
  std::vector<std::uint8_t> packed(4 * packed_bytes(code.sent()));
  subject.decode({.llrs = llrs}, {.bits = packed, .selection = Selection::sent});
  EXPECT_EQ(unpack(packed, code.sent()), sent);
}

// One iteration from the same channel values leaves little room for windows to differ.
TEST_P(EveryTurboKernel, GivesSoftOutputOfTheReferencesSize) {
  for (const char* name :
       {"lte-turbo:k=48,fillers=3", "lte-turbo:k=200,e=1500", "lte:tbs=7000,g=21000,qm=2"}) {
    for (const Algorithm algorithm : {Algorithm::max_log_map, Algorithm::log_map}) {
      const Code code = Code::parse(name);
      const Bits messages = valid_messages(code, 2, 27);
      auto llrs = received(code, messages, code.rate() < 0.2 ? 1.6 : 1.0, 28);
      // A known bit stays known, and is not counted against itself.
      const Bits sent = encode(code, messages);
      for (const std::size_t i : {30, 31}) llrs[i] = sent[i] != 0 ? -INFINITY : INFINITY;
      const DecodeInput input{.llrs = llrs, .auto_scale = true};
      Decoder ours = decoder(code, {.iterations = 1, .algorithm = algorithm});
      Decoder reference(code, {.iterations = 1, .device = "reference", .algorithm = algorithm});
      const Decoded got = decode_all(ours, input, 2);
      const Decoded expected = decode_all(reference, input, 2);
      const auto mean_gap = [](std::span<const float> a, std::span<const float> b) {
        double total = 0;
        for (std::size_t i = 0; i < a.size(); ++i)
          total += std::abs(std::clamp(a[i], -15.0F, 15.0F) - std::clamp(b[i], -15.0F, 15.0F));
        return total / static_cast<double>(a.size());
      };
      EXPECT_LT(mean_gap(got.soft, expected.soft), 0.25) << name;
      EXPECT_LT(mean_gap(got.extrinsic, expected.extrinsic), 0.25) << name;
      EXPECT_LT(mean_gap(std::span(got.soft).last(12), std::span(expected.soft).last(12)), 0.25)
          << name;
      for (const std::size_t i : {30, 31}) EXPECT_LT(std::abs(got.extrinsic[i]), 100) << name;
    }
  }
}

}  // namespace
}  // namespace parifold::test
