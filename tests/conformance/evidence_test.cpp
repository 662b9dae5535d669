// Input that gives no evidence must not be ok, and mistakes in describing it are named.
#include <fmt/format.h>

#include <random>

#include "conformance/every_receiver.hpp"
#include "conformance/matrices/every_kernel.hpp"

namespace parifold::test {
namespace {

using testing::HasSubstr;

std::vector<float> noise(std::size_t count, float deviation, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal(0, deviation);
  std::vector<float> values(count);
  for (float& value : values) value = normal(random);
  return values;
}

// As a right shift leaves it.
std::vector<std::int16_t> rounded_down(const std::vector<float>& values) {
  std::vector<std::int16_t> whole(values.size());
  std::ranges::transform(values, whole.begin(),
                         [](float value) { return static_cast<std::int16_t>(std::floor(value)); });
  return whole;
}

constexpr std::array kCodes = {"lte:tbs=120,g=3000,qm=2", "lte-turbo:k=256",
                               "nr:tbs=120,rate=0.1,g=3456,qm=2", "nr-ldpc:bg=2,z=16",
                               "wifi:n=648,rate=1/2"};

TEST_P(EveryReceiver, RefusesBitsAndProbabilitiesThatAreGivenAsLlrs) {
  for (const char* name : kCodes) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const Bits messages = valid_messages(code, 4, 1);
    const Bits sent = encode(code, messages);
    const std::vector<std::int8_t> bits(sent.begin(), sent.end());
    auto probabilities = received(code, messages, 0.6, 2);
    for (float& value : probabilities) value = 1 / (1 + std::exp(value));
    EXPECT_THAT(refusal_of([&] { subject.decode({.llrs = bits}, {}); }), HasSubstr("crossover"));
    Buffer on_device = subject.allocate(probabilities.size() * sizeof(float), Memory::device);
    on_device.write(std::as_bytes(std::span(probabilities)));
    EXPECT_THAT(refusal_of([&] { subject.decode({.llrs = on_device.as<float>()}, {}); }),
                HasSubstr("give probabilities"));
    EXPECT_EQ(tally(subject, {.probabilities = probabilities}, messages).right, 4) << name;

    // Beside a real frame they are not refused, and must fail.
    std::ranges::copy(std::span(sent).first(code.sent()), probabilities.begin());
    const auto real = received(code, messages, 0.6, 2);
    std::copy_backward(real.end() - static_cast<std::ptrdiff_t>(code.sent()), real.end(),
                       probabilities.end());
    EXPECT_EQ(tally(subject, {.llrs = probabilities}, messages).ok, 1) << name;
  }
}

// Tested in every iteration, a CRC of 8 bits would pass about 25 of these 1000 failures.
TEST_P(EveryReceiver, PassesNoWrongBlockByAShortCrc) {
  for (const char* name :
       {"nr-ldpc:bg=2,z=16,crc=8,fillers=3,e=320,qm=2", "lte-turbo:k=160,crc=8,fillers=3,e=320"}) {
    const Code code = Code::parse(name);
    for (const Precision precision : {Precision::automatic, Precision::f32}) {
      Decoder subject = decoder(code, {.precision = precision});
      Bits messages = valid_messages(code, 2000, 1);
      const Tally found = tally(subject, {.llrs = received(code, messages, 0.9, 2)}, messages);
      EXPECT_NEAR(found.right, 1000, 250) << name;
      EXPECT_GT(found.ok, 0.95 * static_cast<double>(found.right)) << name;
      EXPECT_LE(found.ok_and_wrong, 1) << name;

      messages.resize(2 * code.k());
      messages.back() ^= 1;
      const Tally clean = tally(subject, {.llrs = received(code, messages, 0.3, 3)}, messages);
      EXPECT_TRUE(clean.right == 2 && clean.ok == 1) << name;
    }
  }
}

// Tested in every iteration, this block's CRC of 16 bits would pass about 8 wrong payloads.
TEST_P(EveryReceiver, PassesNoWrongPayloadOfNrsSmallestBlock) {
  const Code code = Code::parse("nr:tbs=24,rate=0.3,g=132,qm=2");
  Decoder subject = decoder(code);
  const Bits messages = valid_messages(code, 4000, 1);
  const Tally found = tally(subject, {.llrs = received(code, messages, 1.05, 2)}, messages);
  EXPECT_NEAR(found.ok, 3650, 100);
  EXPECT_EQ(found.ok_and_wrong, 0);
}

TEST_P(EveryReceiver, GivesFloodingTwiceTheIterations) {
  const Code code = Code::parse("nr-ldpc:bg=2,z=16,e=320");
  const Result result =
      decode(code, {.llrs = noise(code.sent(), 1, 1)}, {.schedule = Schedule::flooding});
  EXPECT_EQ(result.outcomes[0].iterations, 50);
}

TEST_P(EveryReceiver, PassesNoSilenceThatRoundsToOneSign) {
  for (const char* name : kCodes) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const Bits zeros(8 * code.k());
    HarqBuffer harq;
    for (const float deviation : {0.05F, 0.3F, 0.5F, 0.8F}) {
      const auto silence = rounded_down(noise(8 * code.sent(), deviation, 3));
      const DecodeInput input{.llrs = silence, .positive_is_one = true};
      EXPECT_EQ(tally(subject, input, zeros).ok, 0) << name << ", " << deviation;
      if (name[0] != 'w') {
        EXPECT_EQ(tally(subject, code, input, zeros, &harq).ok, 0) << name << ", " << deviation;
      }
    }
  }
}

TEST_P(EveryKernel, PassesNoSilenceThatRoundsToOneSign) {
  const Code code(wifi_matrix());
  auto values = rounded_down(noise(3 * code.sent(), 0.2F, 4));
  // A third of zeros is few enough to decode as erasures.
  for (std::size_t i = 0; i < values.size(); i += 3) values[i] = -1;
  std::fill_n(values.begin(), code.sent(), -1);
  Decoder subject = decoder(code, {.iterations = 20});
  const Decoded decoded = decode_all(subject, {.llrs = values, .positive_is_one = true}, 3);
  EXPECT_TRUE(decoded.outcomes[0].ok);
  EXPECT_EQ(decoded.frames_ok(), 1);
}

TEST_P(EveryReceiver, PassesARealPayloadOfZeros) {
  for (const char* name : kCodes) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const Bits zeros(2 * code.k());
    const auto noisy = received(code, zeros, 0.6, 5);
    std::vector<float> cut(noisy.size(), 4);
    for (std::size_t i = 0; i < cut.size(); ++i) {
      if (name[0] == 'l' ? i % 6 == 1 : 8 * (i % code.sent()) >= 7 * code.sent()) cut[i] = 0;
    }
    const auto expect_passed = [&](const auto& values, const char* what) {
      const Tally found = tally(subject, {.llrs = values}, zeros);
      EXPECT_TRUE(found.ok == 2 && found.right == 2) << code.name() << ", " << what;
    };
    expect_passed(std::vector<std::int8_t>(noisy.size(), 1), "constant");
    expect_passed(scaled<float>(noisy, 0.001F), "small and noisy");
    expect_passed(scaled<std::int8_t>(noisy, 0.3F), "coarse and noisy");
    expect_passed(scaled<std::int8_t>(cut, 0.5F), "with unsent bits");
  }
}

TEST_P(EveryReceiver, PassesNoPureNoiseInATurboBlockWithoutACrc) {
  for (const char* name : {"lte-turbo:k=40", "lte-turbo:k=48,fillers=20", "lte-turbo:k=64,e=76"}) {
    const Code code = Code::parse(name);
    for (const Algorithm algorithm : {Algorithm::max_log_map, Algorithm::log_map}) {
      Decoder subject = decoder(code, {.algorithm = algorithm});
      EXPECT_LE(tally(subject, {.llrs = noise(600 * code.sent(), 2, 6)}, Bits(600 * code.k())).ok,
                2)
          << name;
      const Bits messages = valid_messages(code, 100, 7);
      const Tally real = tally(
          subject, {.llrs = received(code, messages, code.rate() > 0.5 ? 0.3 : 0.75, 8)}, messages);
      EXPECT_GE(real.ok - real.ok_and_wrong, 97) << name;
    }
  }
}

TEST_P(EveryReceiver, GivesNoOldPayloadThatANewTransmissionContradicts) {
  for (const std::string name : {"lte:tbs=1000,g=1400,qm=2", "nr:tbs=1032,rate=0.7,g=1400,qm=2",
                                 "lte:tbs=6200,g=9000,qm=2", "nr:tbs=3840,bg=2,g=6000,qm=2"}) {
    SCOPED_TRACE(name);
    const Code code = Code::parse(name);
    const Code parity_first = Code::parse(name + ",rv=2");
    Decoder subject = decoder(code);
    const Bits old = valid_messages(code, 2, 9);
    const Bits other = valid_messages(code, 2, 10);
    Bits similar = old;
    similar[3] ^= 1;
    similar[code.k() + 77] ^= 1;
    HarqBuffer harq;
    const auto send = [&](const Code& as, const Bits& messages, double sigma, float factor = 1) {
      return tally(subject, as, {.llrs = scaled<float>(received(as, messages, sigma, 11), factor)},
                   messages, &harq);
    };
    ASSERT_EQ(send(code, old, 0.45).ok, 2);

    // Repeats pass, even if they do not decode alone, and so does a deep fade.
    for (const Tally found :
         {send(code, old, 0.45), send(parity_first, old, 0.9), send(code, old, 30)})
      EXPECT_TRUE(found.ok == 2 && found.right == 2);

    // New data is decoded, however weak its scale or small its change.
    for (const Tally found : {send(code, similar, 0.45, 0.01F), send(code, old, 0.45)})
      EXPECT_TRUE(found.ok == 2 && found.right == 2);

    // If it does not decode yet, it fails, and is combined with what follows.
    EXPECT_EQ(send(code, other, 0.76).ok, 0);
    EXPECT_EQ(send(parity_first, other, 0.7).right, 2);

    // Neither a much weaker signal nor a payload that is mostly the same hides new data.
    Bits altered = old;
    for (std::size_t i = 0; i < altered.size(); i += 8) altered[i] ^= 1;
    for (const auto& [messages, sigma] : {std::pair(other, 1.2), std::pair(altered, 0.85)}) {
      harq.clear();
      ASSERT_EQ(send(code, old, 0.45).ok, 2);
      EXPECT_EQ(send(code, messages, sigma).ok, 0) << sigma;
    }
  }
}

TEST_P(EveryReceiver, GivesNoOldPayloadForOneThatDiffersInASingleBit) {
  const Code code = Code::parse("nr:tbs=7680,rate=0.75,g=10200,qm=2");
  Decoder subject = decoder(code, {.iterations = 10});
  const Bits old = valid_messages(code, 4, 16);
  Bits altered = old;
  for (std::size_t frame = 0; frame < 4; ++frame) altered[frame * code.k() + 1900 * frame] ^= 1;
  for (const double sigma : {0.68, 0.8}) {
    HarqBuffer harq;
    const auto send = [&](const Bits& messages, double deviation, unsigned seed) {
      const auto llrs = scaled<std::int8_t>(received(code, messages, deviation, seed), 4);
      return tally(subject, code, {.llrs = llrs}, messages, &harq);
    };
    ASSERT_EQ(send(old, 0.45, 17).ok, 4);
    EXPECT_EQ(send(old, sigma, 18).ok, 4) << sigma;
    EXPECT_EQ(send(altered, sigma, 19).ok, 0) << sigma;
  }
}

TEST_P(EveryReceiver, TellsARepeatOfParityAloneFromOneWithANewHeader) {
  constexpr std::size_t kFrames = 10;
  const std::string name = "nr:tbs=3752,rate=0.7,g=5400,qm=2";
  const Code code = Code::parse(name);
  const Code parity_alone = Code::parse(name + ",rv=2");
  Decoder subject = decoder(code, {.iterations = 10});
  const Bits old = valid_messages(code, kFrames, 28);
  Bits altered = old;
  for (std::size_t frame = 0; frame < kFrames; ++frame) altered[frame * code.k() + frame] ^= 1;
  for (const double sigma : {0.3, 0.6}) {
    HarqBuffer harq;
    const auto send = [&](const Code& as, const Bits& messages, unsigned seed) {
      const auto llrs = scaled<std::int8_t>(received(as, messages, sigma, seed), 2);
      return tally(subject, as, {.llrs = llrs}, messages, &harq);
    };
    ASSERT_EQ(send(code, old, 29).ok, kFrames) << sigma;
    EXPECT_EQ(send(parity_alone, old, 30).ok, kFrames) << sigma;
    EXPECT_EQ(send(parity_alone, altered, 31).ok, 0) << sigma;
  }

  // Values of one magnitude.
  HarqBuffer harq;
  const auto send = [&](const Code& as, const Bits& messages) {
    std::vector<float> llrs = received(as, messages, 0.1, 32);
    for (float& llr : llrs) llr = llr < 0 ? -8 : 8;
    return tally(subject, as, {.llrs = llrs}, messages, &harq);
  };
  ASSERT_EQ(send(code, old).ok, kFrames);
  EXPECT_EQ(send(parity_alone, old).ok, kFrames);
  EXPECT_EQ(send(parity_alone, altered).ok, 0);
}

TEST_P(EveryReceiver, TellsAShortTurboBlocksRepeatFromOneWithANewHeader) {
  constexpr std::size_t kFrames = 40;
  const Code code = Code::parse("lte:tbs=256,g=528,qm=2");
  Decoder subject = decoder(code);
  const Bits old = valid_messages(code, kFrames, 24);
  Bits altered = old;
  for (std::size_t frame = 0; frame < kFrames; ++frame) altered[frame * code.k() + frame % 16] ^= 1;
  HarqBuffer harq;
  const auto send = [&](const Bits& messages, double sigma, unsigned seed) {
    return tally(subject, code, {.llrs = received(code, messages, sigma, seed)}, messages, &harq);
  };
  ASSERT_EQ(send(old, 0.6, 25).ok, kFrames);
  EXPECT_EQ(send(old, 0.95, 26).ok, kFrames);
  EXPECT_LE(send(altered, 0.95, 27).ok_and_wrong, 1);
}

TEST_P(EveryReceiver, CombinesTransmissionsWhoseTypeAndScaleChange) {
  for (const char* name : {"lte:tbs=1000,g=1400,qm=2", "nr:tbs=1032,rate=0.7,g=1400,qm=2"}) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const Bits messages = valid_messages(code, 4, 20);
    const auto first = received(code, messages, 0.72, 21);
    const auto second = received(code, messages, 0.72, 22);
    const auto passed_after = [&](const auto&... transmissions) {
      HarqBuffer harq;
      return (tally(subject, code, {.llrs = transmissions}, messages, &harq), ...).right;
    };
    const auto bytes = scaled<std::int8_t>(first, 6);
    const auto words = scaled<std::int16_t>(second, 900);
    ASSERT_EQ(passed_after(bytes), 0) << name;
    EXPECT_EQ(passed_after(bytes, words), 4) << name;
    EXPECT_EQ(passed_after(words, bytes), 4) << name;
    EXPECT_EQ(passed_after(first, words), 4) << name;
    EXPECT_EQ(passed_after(bytes, second), 4) << name;
    // A fade stays one.
    const auto fade = scaled<std::int16_t>(noise(first.size(), 0.3F, 23), 6);
    EXPECT_EQ(passed_after(bytes, fade, scaled<std::int16_t>(second, 6)), 4) << name;
  }
}

TEST_P(EveryReceiver, ExplainsFailuresByTheSignTheScaleOrTheOrder) {
  const auto explanation = [](const char* sent_as, const char* read_as, float factor,
                              double sigma = 0.6) {
    const Code code = Code::parse(sent_as);
    Decoder subject = decoder(Code::parse(read_as), {.iterations = 8});
    const auto llrs =
        scaled<float>(received(code, valid_messages(code, 20, 12), sigma, 13), factor);
    return subject.explain_failures(subject.code(), {.llrs = llrs});
  };
  const char* const turbo = "lte-turbo:k=256";
  const char* const streams = "lte-turbo:k=256,order=streams";
  const char* const wifi = "wifi:n=648,rate=1/2";
  EXPECT_THAT(explanation(wifi, wifi, -1),
              HasSubstr("16 of the first 16 frames decode: try positive_is_one"));
  EXPECT_THAT(explanation(turbo, turbo, -1), HasSubstr("try positive_is_one"));
  EXPECT_THAT(explanation(wifi, example("wifi_648.alist").c_str(), 0.1F),
              HasSubstr("try auto_scale"));
  EXPECT_THAT(explanation(streams, turbo, 1), HasSubstr("try order=streams"));
  EXPECT_THAT(explanation(turbo, streams, -1),
              HasSubstr("try positive_is_one, and try order=interleaved"));
  // These pass with inverted bits.
  for (const char* name : {"lte-turbo:k=320", "lte-turbo:k=1024", "nr-ldpc:bg=2,z=64,rows=10",
                           "nr-ldpc:bg=1,z=32,rows=7"}) {
    EXPECT_THAT(explanation(name, name, -1, 0.2), HasSubstr("inverted bits: try positive_is_one"));
    for (const double sigma : {0.2, 0.8, 1.1}) EXPECT_EQ(explanation(name, name, 1, sigma), "");
  }
  EXPECT_EQ(explanation(streams, streams, 1), "");
  EXPECT_EQ(explanation(turbo, turbo, 1, 2), "");
}

TEST_P(EveryReceiver, ReadsATurboBlocksStreamsOneAfterAnother) {
  const Code interleaved = Code::parse("lte-turbo:k=104,crc=8,fillers=3");
  const Code streams = Code::parse("lte-turbo:k=104,crc=8,fillers=3,order=streams");
  const Bits messages = valid_messages(streams, 1, 14);
  const auto llrs = received(interleaved, messages, 0.9, 15);
  const Bits word = encode(interleaved, messages);
  std::vector<float> apart(llrs.size());
  Bits word_apart(word.size());
  for (std::size_t i = 0; i < llrs.size(); ++i) {
    apart[i % 3 * 108 + i / 3] = llrs[i];
    word_apart[i % 3 * 108 + i / 3] = word[i];
  }
  EXPECT_EQ(encode(streams, messages), word_apart);
  EXPECT_TRUE(decode(streams, {.llrs = apart}) == decode(interleaved, {.llrs = llrs}));
  EXPECT_EQ(decode(streams, {.llrs = apart}).messages, messages);
}

}  // namespace
}  // namespace parifold::test
