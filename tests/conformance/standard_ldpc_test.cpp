// The standard LDPC codes, decoded.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "conformance/every_job_device.hpp"
#include "conformance/matrices/every_kernel.hpp"
#include "support/allocation_count.hpp"
#include "support/named_codes.hpp"
#include "support/reference_counts.hpp"
#include "support/vectors.hpp"

namespace parifold::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class EveryLdpcDevice : public EveryJobDevice {
 protected:
  static std::size_t frame_errors(Decoder subject, const Bits& messages, const DecodeInput& input) {
    const std::size_t k = subject.code().k();
    std::vector<std::uint8_t> bits(messages.size() / k * packed_bytes(k));
    subject.decode(input, {.bits = bits});
    return Decoded{unpack(bits, k), {}, {}, std::vector<Outcome>(messages.size() / k)}
        .frames_unlike(messages);
  }
};

INSTANTIATE_TEST_SUITE_P(Conformance, EveryLdpcDevice,
                         testing::Values("reference", "cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

double sigma_at(const Code& code, double ebn0) {
  return 1 / std::sqrt(2 * code.rate() * std::pow(10, ebn0 / 10));
}

// 2 dB from capacity for the longest, and further for short ones.
double sigma_that_decodes(const Code& code) {
  const double rate = code.rate();
  const double capacity_limit =
      rate < 0.5 ? 3.7 * rate - 1.65 : 0.2 + 4.5 * (rate - 0.5) + 8 * std::pow(rate - 0.5, 2);
  return sigma_at(code, capacity_limit + 1.7 + 25 / std::sqrt(code.k()));
}

TEST_P(EveryLdpcDevice, DecodesEveryNamedCodeThroughNoise) {
  for (const std::string& name : every_ldpc_name()) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, code.n() > 10000 ? 1 : 3, 1);
    const auto llrs = received(code, messages, sigma_that_decodes(code), 2);
    ASSERT_EQ(frame_errors(decoder(code), messages, {.llrs = llrs}), 0) << name;
  }
}

TEST_P(EveryLdpcDevice, StaysWithinATwentiethOfADecibelOfTheReference) {
  struct Case {
    const char* name;
    double ebn0;
    ReferencePoint point;
  };
  for (const auto& [name, ebn0, point] :
       {Case{"nr-ldpc:bg=2,z=32", 0.65, {1200, 24}},
        Case{"nr-ldpc:bg=1,z=96,rows=4", 4.27, {800, 48}},
        Case{"nr:tbs=1000,rate=0.5,g=2048,qm=2", 1.3, {500, 9}},
        Case{"wimax:n=576,rate=1/2", 2, {2000, 30}}, Case{"ccsds-c2", 3.62, {150, 7}},
        Case{"dvb-s2:n=16200,rate=1/2", 0.8, {200, 18}}}) {
    SCOPED_TRACE(name);
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, point.frames, 3);
    point.expect_no_more(GetParam(), 0.05, [&](double decibels) {
      return frame_errors(decoder(code), messages,
                          {.llrs = received(code, messages, sigma_at(code, ebn0 + decibels), 4)});
    });
  }
}

// The device has these by a kernel for any matrix, between the same stages.
TEST_P(EveryLdpcDevice, DecodesBlocksWithEveryMethodAndPrecision) {
  for (const char* name : {"nr-ldpc:bg=2,z=20,fillers=11,e=402,qm=6,rv=0",
                           "nr:tbs=3840,bg=2,g=9000,qm=2", "dvb-s2:n=16200,rate=2/3,bch=1"}) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, 3, 38);
    const auto llrs = received(code, messages, 0.62, 39);
    for (DecoderOptions options : every_method(25)) {
      for (const Precision precision : {Precision::automatic, Precision::f32}) {
        SCOPED_TRACE(
            fmt::format("{}, {}, f32 {}", name, method_name(options), precision == Precision::f32));
        options.precision = precision;
        EXPECT_THAT(decoder(code, options).device(), testing::StartsWith(GetParam()));
        const Result result = decode(code, {.llrs = llrs}, options);
        EXPECT_TRUE(result.messages == messages);
        EXPECT_THAT(result.outcomes, testing::Each(testing::Field(&Outcome::ok, true)));
      }
    }
  }
}

TEST_P(EveryLdpcDevice, CombinesTransmissionsWithFloodingAndFailsOnNoise) {
  const Code first = Code::parse("nr:tbs=16896,bg=1,g=21600,qm=6");
  const Code second = Code::parse("nr:tbs=16896,rate=0.8,g=14400,qm=4,layers=2,rv=2");
  const DecoderOptions flooding{.schedule = Schedule::flooding};
  const Bits messages = valid_messages(first, 1, 8);
  auto earlier = received(first, messages, 0.7, 9);
  std::copy_n(received(first, messages, 0.4, 10).begin(), 7200, earlier.begin());
  HarqBuffer harq;
  EXPECT_THAT(decode(first, {.llrs = earlier}, flooding, &harq).blocks_ok, ElementsAre(1, 0, 0));
  auto later = received(second, messages, 0.7, 11);
  std::fill_n(later.begin(), 4800, -9.0F);
  const Result combined = decode(second, {.llrs = later}, flooding, &harq);
  EXPECT_TRUE(combined.outcomes[0].ok && combined.messages == messages);
  for (const float value : {0.0F, NAN})
    EXPECT_FALSE(
        decode(first, {.llrs = std::vector(first.sent(), value)}, flooding).outcomes[0].ok);
}

// As after a faded transmission and a clear one, whose parity cannot decode alone.
TEST_P(EveryLdpcDevice, UsesAWeakMessageBesideStrongParity) {
  for (const char* name : {"nr-ldpc:bg=1,z=32", "nr-ldpc:bg=1,z=32,crc=16"}) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, 20, 24);
    for (const double sigma : {0.4, 0.05}) {
      auto llrs = received(code, messages, 1.1, 25);
      const auto strong = received(code, messages, sigma, 26);
      for (std::size_t i = 0; i < llrs.size(); ++i)
        llrs[i] = i % code.sent() < 1000 ? llrs[i] : strong[i];
      EXPECT_EQ(frame_errors(decoder(code), messages, {.llrs = llrs}), 0) << name << ", " << sigma;
    }
  }
}

// Posteriors of 8 bits saturate long before the end, and must not then wear away.
TEST_P(EveryLdpcDevice, KeepsADecodedFrameThroughAnyNumberOfIterations) {
  for (const char* name : {"nr-ldpc:bg=2,z=16", "wifi:n=648,rate=1/2",
                           "ccsds-ar4ja:k=1024,rate=1/2", "ccsds-tc:n=512"}) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, 10, 5);
    const auto llrs = received(code, messages, sigma_at(code, 3.5), 6);
    EXPECT_EQ(frame_errors(decoder(code, {.iterations = 150, .early_stop = false}), messages,
                           {.llrs = llrs}),
              0)
        << name;
  }
}

TEST_P(EveryLdpcDevice, DecodesMatricesOfEveryFormTowardASyndrome) {
  for (const char* name :
       {"dvb-s2:n=16200,rate=3/5", "ccsds-tc:n=128", "nr-ldpc:bg=1,z=3", "nr-ldpc:bg=2,z=36,rows=9",
        "dvb-s2:n=64800,rate=1/2", "ccsds-ar4ja:k=16384,rate=1/2"}) {
    const Code code = Code::parse(name);
    const ParityChecks matrix = checks_of(code);
    const Frames frames =
        noisy_words(matrix, code.n() > 20000 ? 2 : 5, sigma_at(code, code.n() > 1000 ? 2.2 : 3), 7);
    for (const Algorithm algorithm : {Algorithm::min_sum, Algorithm::sum_product}) {
      SCOPED_TRACE(name);
      Decoder subject = decoder(code, {.algorithm = algorithm});
      const Decoded decoded = decode_all(subject, frames);
      expect_truthful(matrix, frames.syndromes, decoded, 25);
      EXPECT_LE(decoded.frames_unlike(frames.words), frames.count / 5);
      Decoder hurried = decoder(code, {.iterations = 1, .algorithm = algorithm});
      expect_truthful(matrix, frames.syndromes, decode_all(hurried, frames), 1);
    }
  }
}

TEST_P(EveryLdpcDevice, DecodesNrCapturesFromRealEquipment) {
  SKIP_WITHOUT_TEST_DATA();
  const auto folder = test_data("recordings/srsran-captures");
  int count = 0;
  for (const auto& capture : nlohmann::json::parse(read_text(folder / "index.json"))) {
    if (capture["code"] != "nr_ldpc") continue;
    const auto number = [&](const char* key) { return capture[key].get<int>(); };
    const std::string name = capture["name"];
    const Code code =
        Code::parse(fmt::format("nr:tbs={},bg={},g={},qm={},rv={}", number("tbs"), number("BG"),
                                number("G"), number("Qm"), number("rv")));
    const Result result =
        decode(code, {.llrs = read_values<std::int16_t>(folder / (name + ".llr.i16")),
                      .positive_is_one = number("sign") < 0});
    EXPECT_TRUE(result.outcomes[0].ok) << name;
    EXPECT_TRUE(pack(result.messages, code.k()) ==
                read_values<std::uint8_t>(folder / (name + ".payload.bin")))
        << name;
    ++count;
  }
  EXPECT_EQ(count, 3);
}

TEST_P(EveryLdpcDevice, DecodesDpdksVectorsAndTheirHarqSeries) {
  SKIP_WITHOUT_TEST_DATA();
  HarqBuffer series;
  for (const std::string name : {"HARQ_1_0", "HARQ_1_1", "HARQ_1_2", "v11835", "v2342_drop",
                                 "v7813", "v8480", "v8568", "v9503"}) {
    auto fields = read_fields(test_data("recordings/dpdk-bbdev") / ("ldpc_dec_" + name + ".data"));
    const auto number = [&](const char* key) { return std::stoi(fields[key]); };
    const bool has_crc = fields["op_flags"].find("24B_CHECK") != std::string::npos;
    const Code code = Code::parse(
        fmt::format("nr-ldpc:bg={},z={},fillers={},e={},rv={},qm={},ncb={}{}", number("basegraph"),
                    number("z_c"), number("n_filler"), number("e"), number("rv_index"),
                    number("q_m"), number("n_cb"), has_crc ? ",crc=24b" : ""));
    const auto input = bytes_of(fields["input0"]);
    const std::vector<std::int8_t> llrs(input.begin(), input.begin() + number("e"));
    Result result = decode(code, {.llrs = llrs}, {}, name.starts_with("HARQ") ? &series : nullptr);
    EXPECT_EQ(result.outcomes[0].ok, name != "HARQ_1_0") << name;
    result.messages.resize(code.k() - (has_crc ? 24 : 0));
    if (result.outcomes[0].ok) {
      EXPECT_TRUE(pack(result.messages, result.messages.size()) == bytes_of(fields["output0"]))
          << name;
    }
  }
}

TEST_P(EveryLdpcDevice, CombinesNrTransmissionsAndKeepsTheBlocksThatPassed) {
  const Code first = Code::parse("nr:tbs=16896,bg=1,g=21600,qm=6");
  const Code second = Code::parse("nr:tbs=16896,rate=0.8,g=14400,qm=4,layers=2,rv=2");
  const Bits messages = valid_messages(first, 1, 8);
  auto earlier = received(first, messages, 0.75, 9);
  const auto clear = received(first, messages, 0.4, 10);
  std::copy_n(clear.begin(), 7200, earlier.begin());
  const TemporaryFolder folder;
  HarqBuffer harq;
  EXPECT_THAT(decode(first, {.llrs = earlier}, {}, &harq).blocks_ok, ElementsAre(1, 0, 0));
  harq.save(folder.path("harq.npz"));
  harq = HarqBuffer::load(folder.path("harq.npz"));

  auto later = received(second, messages, 0.75, 11);
  std::fill_n(later.begin(), 4800, -9.0F);
  EXPECT_FALSE(decode(second, {.llrs = later}).outcomes[0].ok);
  const Result combined = decode(second, {.llrs = later}, {}, &harq);
  EXPECT_TRUE(combined.outcomes[0].ok && combined.messages == messages);

  // A block without rate matching has HARQ too.
  const Code plain = Code::parse("nr-ldpc:bg=2,z=40");
  const Bits message = valid_messages(plain, 1, 12);
  harq.clear();
  EXPECT_FALSE(
      decode(plain, {.llrs = received(plain, message, 1.9, 13)}, {}, &harq).outcomes[0].ok);
  EXPECT_EQ(decode(plain, {.llrs = received(plain, message, 1.9, 14)}, {}, &harq).messages,
            message);
}

TEST_P(EveryLdpcDevice, DecodesASlotInOneCallAsItDoesEachFrameAlone) {
  const std::vector<std::tuple<const char*, std::size_t, double>> kinds = {
      {"nr:tbs=24,rate=0.2,g=240,qm=2", 21, 1.5},
      {"nr:tbs=24,rate=0.2,g=96,qm=4,rv=3", 6, 0.9},
      {"nr:tbs=8456,bg=1,g=15204,qm=2,tbs-lbrm=10824", 2, 0.8},
      {"nr-ldpc:bg=2,z=7,fillers=30,e=60", 5, 0.7},
      {"nr:tbs=7632,bg=2,g=30000,qm=2", 1, 1.2}};
  std::vector<Job> jobs;
  std::vector<std::vector<float>> llrs(kinds.size());
  std::vector<std::vector<std::uint8_t>> bits(kinds.size());
  std::vector<std::vector<Outcome>> outcomes(kinds.size());
  for (const auto& [name, frames, sigma] : kinds) {
    const std::size_t i = jobs.size();
    const Code code = Code::parse(name);
    llrs[i] = received(code, valid_messages(code, frames, 15), sigma, 16);
    bits[i].resize(frames * packed_bytes(code.k()));
    outcomes[i].resize(frames);
    jobs.push_back({code, {.llrs = llrs[i]}, {.bits = bits[i], .outcomes = outcomes[i]}});
  }
  Decoder subject(Family::nr, {.frames = 35, .message_bits = 26000, .sent_bits = 67000},
                  {.iterations = 12, .device = GetParam(), .threads = 2});
  // OpenCL's working memory grows, and its driver may compile, at the first call.
  if (std::string(GetParam()) == "opencl") subject.decode_jobs(jobs);
  const std::size_t before = allocation_count();
  subject.decode_jobs(jobs);
  EXPECT_EQ(allocation_count(), before);

  std::size_t passed = 0;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const Code& code = jobs[i].code;
    const Bits together = unpack(bits[i], code.k());
    for (std::size_t frame = 0; frame < outcomes[i].size(); ++frame) {
      const Result alone =
          decode(code, {.llrs = std::span(llrs[i]).subspan(frame * code.sent(), code.sent())},
                 {.iterations = 12});
      ASSERT_EQ(alone.outcomes[0], outcomes[i][frame]) << code.name();
      ASSERT_TRUE(std::ranges::equal(alone.messages,
                                     std::span(together).subspan(frame * code.k(), code.k())))
          << code.name();
      passed += alone.outcomes[0].ok ? 1 : 0;
    }
  }
  EXPECT_TRUE(passed > 10 && passed < 35) << passed;
  const Job turbo{Code::parse("lte-turbo:k=40"), {}, {}};
  EXPECT_THAT(refusal_of([&] { subject.decode_jobs({&turbo, 1}); }), HasSubstr("takes LDPC codes"));
  // Last, so that the rest runs under a sanitizer too.
  SKIP_WITHOUT_ALLOCATION_COUNT();
}

// Its two blocks meet in the middle of a byte, and the second transmission starts late in the
// buffer.
TEST_P(EveryLdpcDevice, JoinsBlocksThatEndWithinAByte) {
  const Code code = Code::parse("nr:tbs=8464,bg=1,g=9600,qm=2");
  const Code later = Code::parse("nr:tbs=8464,bg=1,g=9600,qm=2,rv=2");
  const Bits messages = valid_messages(code, 3, 27);
  HarqBuffer harq;
  const Result alone = decode(code, {.llrs = received(code, messages, 0.72, 28)}, {}, &harq);
  EXPECT_THAT(alone.blocks_ok, testing::Each(0));
  const Result combined = decode(later, {.llrs = received(later, messages, 0.72, 29)}, {}, &harq);
  EXPECT_EQ(std::ranges::count(combined.outcomes, true, &Outcome::ok), 3);
  EXPECT_TRUE(combined.messages == messages);
}

TEST_P(EveryLdpcDevice, GivesTheBitsOfABlockThatHasPassedAsCertain) {
  const Code code = Code::parse("nr:tbs=200,rate=0.4,g=600,qm=6");
  const Bits messages = valid_messages(code, 3, 30);
  const Bits sent = encode(code, messages);
  HarqBuffer harq;
  ASSERT_TRUE(decode(code, {.llrs = received(code, messages, 0.6, 31)}, {}, &harq).messages ==
              messages);
  const std::vector<float> nothing(sent.size());
  std::vector<float> extrinsic(sent.size());
  const Job job{code, {.llrs = nothing}, {.extrinsic = extrinsic}, &harq};
  decoder(code).decode_jobs({&job, 1});
  for (std::size_t i = 0; i < sent.size(); ++i)
    ASSERT_EQ(extrinsic[i], sent[i] != 0 ? -20000 : 20000) << i;
}

// Each code takes another way through a GPU's kernel, and bytes another if they are not aligned.
TEST_P(EveryLdpcDevice, DecodesBytesAlikeWhereverTheyLie) {
  for (const char* name : {"nr-ldpc:bg=1,z=12,rows=17", "nr-ldpc:bg=2,z=22", "wifi:n=648,rate=5/6",
                           "ccsds-ar4ja:k=16384,rate=4/5", "dvb-s2:n=64800,rate=3/4,qm=3"}) {
    const Code code = Code::parse(name);
    const std::size_t frames = code.n() > 10000 ? 2 : 21;
    const Bits messages = valid_messages(code, frames, 32);
    std::vector<std::int8_t> bytes;
    for (const float llr : received(code, messages, 1.1 * sigma_that_decodes(code), 33))
      bytes.push_back(static_cast<std::int8_t>(std::clamp(7 * llr, -128.0F, 127.0F)));
    Decoder subject = decoder(code);
    const auto decoded = [&](std::span<const std::int8_t> values) {
      const std::size_t count = values.size() / code.sent();
      const Buffer buffer = subject.allocate(values.size() + 1, Memory::device);
      // All frames lie at the start, and a single one a byte further.
      const std::size_t skipped = count == frames ? 0 : 1;
      std::vector<std::int8_t> image(values.size() + 1);
      std::ranges::copy(values, &image[skipped]);
      buffer.write(std::as_bytes(std::span(image)));
      Result result{std::vector<std::uint8_t>(count * packed_bytes(code.k())),
                    std::vector<Outcome>(count),
                    {}};
      subject.decode({.llrs = buffer.as<std::int8_t>().subspan(skipped, values.size())},
                     {.bits = result.messages, .outcomes = result.outcomes});
      result.messages = unpack(result.messages, code.k());
      return result;
    };
    const Result all = decoded(bytes);
    EXPECT_LT((Decoded{all.messages, {}, {}, all.outcomes}.frames_unlike(messages)), frames / 2)
        << name;
    for (std::size_t frame = 0; frame < frames; ++frame) {
      const Result alone = decoded(std::span(bytes).subspan(frame * code.sent(), code.sent()));
      ASSERT_EQ(alone.outcomes[0], all.outcomes[frame]) << name;
      ASSERT_TRUE(std::ranges::equal(alone.messages,
                                     std::span(all.messages).subspan(frame * code.k(), code.k())))
          << name;
    }
  }
}

TEST_P(EveryLdpcDevice, ScalesItsInputWellForSumProductWithFewIterations) {
  const Code code = Code::parse("nr-ldpc:bg=1,z=384");
  if (std::string(GetParam()) == "reference")
    GTEST_SKIP() << "it is slow, and scales as the others do";
  const Bits messages = valid_messages(code, 150, 34);
  const auto llrs = received(code, messages, sigma_at(code, 0.55), 35);
  const auto errors = [&](bool auto_scale) {
    return frame_errors(decoder(code, {.iterations = 10, .algorithm = Algorithm::sum_product}),
                        messages, {.llrs = llrs, .auto_scale = auto_scale});
  };
  EXPECT_LE(errors(true), errors(false) + 5);
}

// Asking for `blocks_ok` makes a job of a call.
TEST_P(EveryLdpcDevice, DecodesAMatrixAsAJobAsItDoesAlone) {
  const Code code = Code::parse("nr-ldpc:bg=2,z=16,rows=12");
  const auto llrs = received(code, valid_messages(code, 100, 36), sigma_at(code, 0.8), 37);
  std::vector<std::uint8_t> bits(100 * packed_bytes(code.k()));
  std::vector<Outcome> outcomes(100);
  decoder(code).decode({.llrs = llrs}, {.bits = bits, .outcomes = outcomes});
  const Result job = decode(code, {.llrs = llrs});
  EXPECT_TRUE(job.outcomes == outcomes && job.messages == unpack(bits, code.k()));
}

TEST_P(EveryLdpcDevice, NeverTurnsAKnownBitsExtrinsicValueAgainstIt) {
  const Code code = Code::parse("nr-ldpc:bg=2,z=16,e=600");
  std::vector llrs(600, 2.0F);
  llrs[0] = INFINITY;
  Decoder subject = decoder(code);
  EXPECT_GE(decode_all(subject, {.llrs = llrs}, 1).extrinsic[0], 0);
}

TEST_P(EveryLdpcDevice, FailsOnNoInformationAndPassesARealZeroPayload) {
  for (const char* name :
       {"nr-ldpc:bg=2,z=16", "nr-ldpc:bg=1,z=8,crc=16,fillers=9,e=400",
        "nr:tbs=8456,bg=1,g=20000,qm=2", "dvb-s2:n=16200,rate=1/2,bch=1", "ccsds-c2:n=8160"}) {
    const Code code = Code::parse(name);
    std::vector llrs = received(code, Bits(3 * code.k()), 0.4, 17);
    std::fill_n(llrs.begin(), code.sent(), 0.0F);
    std::fill_n(llrs.rbegin(), code.sent(), NAN);
    const auto outcomes = decode(code, {.llrs = llrs}).outcomes;
    EXPECT_TRUE(!outcomes[0].ok && outcomes[1].ok && !outcomes[2].ok) << name;
  }
}

TEST_P(EveryLdpcDevice, GivesEveryOutputOfARateMatchedBlock) {
  for (const char* name : {"nr-ldpc:bg=2,z=20,fillers=11,e=402,qm=6,rv=3",
                           "dvb-s2:n=16200,rate=3/5,bch=1,qm=3", "ccsds-c2:n=8160"}) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, 2, 18);
    const auto llrs = received(code, messages, code.rate() > 0.8 ? 0.4 : 0.6, 19);
    const Bits sent = encode(code, messages);
    Decoder subject = decoder(code, {.early_stop = false});
    const Decoded decoded = decode_all(subject, {.llrs = llrs}, 2);
    for (std::size_t i = 0; i < decoded.soft.size(); ++i)
      ASSERT_EQ(decoded.soft[i] < 0, decoded.bits[i] != 0) << i;
    for (std::size_t i = 0; i < sent.size(); ++i)
      ASSERT_EQ(decoded.extrinsic[i] + llrs[i] < 0, sent[i] != 0) << i;
    std::vector<std::uint8_t> packed(2 * packed_bytes(code.sent()));
    subject.decode({.llrs = llrs}, {.bits = packed, .selection = Selection::sent});
    EXPECT_TRUE(unpack(packed, code.sent()) == sent) << name;
  }
}

// The LDPC decoder cannot overturn bits that claim to be certain.
TEST_P(EveryLdpcDevice, TheOuterCodeMendsWhatIsLeft) {
  const Code code = Code::parse("dvb-s2:n=16200,rate=2/3,bch=1");
  const Bits messages = valid_messages(code, 1, 20);
  for (const std::size_t wrong : {12, 13}) {
    auto llrs = received(code, messages, 0.1, 21);
    for (float& llr : llrs) llr *= INFINITY;
    for (std::size_t i = 0; i < wrong; ++i)
      llrs[5000 + 401 * i] = messages[5000 + 401 * i] != 0 ? INFINITY : -INFINITY;
    const Result result = decode(code, {.llrs = llrs}, {.iterations = 3});
    EXPECT_EQ(result.outcomes[0].ok, wrong == 12);
    EXPECT_EQ(result.messages == messages, wrong == 12);
  }
}

TEST_P(EveryLdpcDevice, StopsAnNrMessageWhenItsCoreHolds) {
  const Code code = Code::parse("nr-ldpc:bg=1,z=16");
  const Bits messages = valid_messages(code, 1, 22);
  auto llrs = received(code, messages, 0.8, 23);
  llrs.back() = encode(code, messages).back() != 0 ? INFINITY : -INFINITY;
  Decoder subject = decoder(code);
  std::vector<Outcome> outcomes(1);
  std::vector<std::uint8_t> bits(packed_bytes(code.k()));
  subject.decode({.llrs = llrs}, {.bits = bits, .outcomes = outcomes});
  EXPECT_TRUE(outcomes[0].ok && outcomes[0].iterations < 25);
  EXPECT_FALSE(decode_all(subject, {.llrs = llrs}, 1).outcomes[0].ok);
}

}  // namespace
}  // namespace parifold::test
