// Input whose scale nobody tells the decoder, and input that is very strong.
#include <fmt/format.h>

#include <random>

#include "conformance/every_receiver.hpp"
#include "conformance/matrices/every_kernel.hpp"

namespace parifold::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Conformance, EveryReceiver,
                         testing::Values("reference", "cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

// Each is a few tenths of a decibel above where true LLRs start to decode.
TEST_P(EveryReceiver, DecodesQamAndFadingAtAnyScaleAsItDoesTrueLlrs) {
  struct Case {
    const char* name;
    Radio radio;
    std::size_t frames;
  };
  for (const auto& [name, radio, frames] :
       {Case{"nr:tbs=3752,rate=885/1024,g=4400,qm=8", {8, 23.6}, 16},
        Case{"nr:tbs=2024,rate=1/2,g=4096,qm=4", {4, 9.3, 1}, 16},
        Case{"nr-ldpc:bg=1,z=48", {6, 10.7, 1}, 16},
        Case{"lte:tbs=2024,g=3072,qm=6", {6, 17.8, 1}, 16},
        Case{"dvb-s2:n=16200,rate=2/3,bch=1", {8, 19.8}, 3},
        Case{"wifi:n=648,rate=3/4", {8, 25.8, 1}, 40},
        Case{"ccsds-ar4ja:k=1024,rate=1/2", {2, 4.1, 1}, 16}}) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const Bits messages = valid_messages(code, frames, 1);
    const auto llrs = demapped(encode(code, messages), radio, 2);
    const std::size_t known = tally(subject, {.llrs = llrs, .scale = 1}, messages).right;
    EXPECT_GE(4 * known, 3 * frames) << name;
    const auto expect_alike = [&](const auto& values, const char* what) {
      EXPECT_GE(tally(subject, {.llrs = values}, messages).right + (frames + 8) / 16, known)
          << code.name() << ", " << what;
    };
    expect_alike(scaled<std::int8_t>(llrs, 3), "int8");
    expect_alike(scaled<std::int16_t>(llrs, 100), "int16");
    for (const float factor : {1e-20F, 0.01F, 1000.0F, 1e25F})
      expect_alike(scaled<float>(llrs, factor), "floats");
  }
}

TEST_P(EveryReceiver, NeedsNoMoreIterationsThanTrueLlrsAtTheHighestRate) {
  const Code code = Code::parse("nr:tbs=8424,rate=0.95,g=8888,qm=8");
  Decoder subject = decoder(code, {.iterations = 8});
  const Bits messages = valid_messages(code, 12, 1);
  const auto llrs = demapped(encode(code, messages), {8, 37, 1}, 2);
  ASSERT_EQ(tally(subject, {.llrs = llrs, .scale = 1}, messages).right, 12);
  EXPECT_GE(tally(subject, {.llrs = llrs}, messages).right, 11);
  EXPECT_GE(tally(subject, {.llrs = scaled<std::int16_t>(llrs, 16)}, messages).right, 11);
}

TEST_P(EveryReceiver, DecodesNoiseless256QamInIntegers) {
  for (const char* name :
       {"nr:tbs=3752,rate=885/1024,g=4400,qm=8", "nr:tbs=1032,rate=0.3,g=3456,qm=8",
        "lte:tbs=3752,g=4400,qm=8", "wimax:n=576,rate=5/6"}) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const Bits messages = valid_messages(code, 3, 3);
    const auto llrs = demapped(encode(code, messages), {8, 60}, 4);
    EXPECT_EQ(tally(subject, {.llrs = scaled<std::int16_t>(llrs, 0.02F)}, messages).right, 3)
        << name;
    EXPECT_EQ(tally(subject, {.llrs = scaled<std::int8_t>(llrs, 8e-5F)}, messages).right, 3)
        << name;
  }
}

TEST_P(EveryReceiver, LosesNothingByKnownBitsOrByZerosForUnsentOnes) {
  struct Case {
    const char* name;
    // The shares of the first bits that are known, and of the last that are not sent.
    double known;
    double unsent;
    double sigma;
  };
  for (const Case& point :
       {Case{"wifi:n=648,rate=1/2", 0.2, 0, 0.9}, Case{"wifi:n=648,rate=1/2", 0.45, 0, 1.2},
        Case{"nr-ldpc:bg=1,z=32", 0, 0.62, 0.42}, Case{"nr-ldpc:bg=2,z=32", 0.08, 0.5, 1.0},
        Case{"lte-turbo:k=256,crc=16", 0.3, 0, 0.95}}) {
    const Code code = Code::parse(point.name);
    Decoder subject = decoder(code);
    const Bits messages = valid_messages(code, 30, 5);
    const Bits sent = encode(code, messages);
    auto llrs = received(code, messages, point.sigma, 6);
    for (std::size_t i = 0; i < llrs.size(); ++i) {
      const double place = static_cast<double>(i % code.sent()) / static_cast<double>(code.sent());
      if (place < point.known) llrs[i] = sent[i] != 0 ? -1e30F : 1e30F;
      if (place >= 1 - point.unsent) llrs[i] = 0;
    }
    const std::size_t known = tally(subject, {.llrs = llrs, .scale = 1}, messages).right;
    EXPECT_GE(known, 24) << point.name;
    EXPECT_GE(tally(subject, {.llrs = scaled<std::int8_t>(llrs, 4)}, messages).right + 2, known)
        << point.name;
    EXPECT_GE(tally(subject, {.llrs = scaled<std::int16_t>(llrs, 8)}, messages).right + 2, known)
        << point.name;
    EXPECT_GE(tally(subject, {.llrs = scaled<float>(llrs, 1e-3F)}, messages).right + 2, known)
        << point.name;
  }
}

// Each share of erasures is a little below what true LLRs can make up.
TEST_P(EveryReceiver, LosesNothingByErasures) {
  struct Case {
    const char* name;
    unsigned percent;
    double sigma;
  };
  for (const auto& [name, percent, sigma] :
       {Case{"nr-ldpc:bg=2,z=72,fillers=80,e=1280", 41, 0.01},
        Case{"wifi:n=1296,rate=1/2", 42, 0.01}, Case{"nr:tbs=1032,rate=0.4,g=2600,qm=2", 52, 0.01},
        Case{"nr-ldpc:bg=1,z=32", 53, 0.5}}) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const Bits messages = valid_messages(code, 40, 5);
    auto with_zeros = received(code, messages, sigma, 6);
    auto with_tiny_values = with_zeros;
    std::mt19937 random(7);
    for (std::size_t i = 0; i < with_zeros.size(); ++i) {
      with_zeros[i] = with_tiny_values[i] = std::clamp(with_zeros[i], -20.0F, 20.0F);
      if (random() % 100 >= percent) continue;
      with_zeros[i] = 0;
      with_tiny_values[i] = random() % 2 != 0 ? 1e-6F : -1e-6F;
    }
    const std::size_t known = tally(subject, {.llrs = with_zeros, .scale = 1}, messages).right;
    EXPECT_GE(known, 32) << name;
    const auto expect_alike = [&](const auto& values, const char* what) {
      EXPECT_GE(tally(subject, {.llrs = values}, messages).right + 3, known)
          << code.name() << ", " << what;
    };
    expect_alike(with_zeros, "zeros");
    expect_alike(scaled<std::int8_t>(with_zeros, 4), "int8");
    expect_alike(with_tiny_values, "tiny values");
  }
}

// So many bits hold more information than the message has, and still do not decode alone.
TEST_P(EveryReceiver, UsesTheOtherValuesWhenMostBitsAreKnown) {
  for (const auto& [name, percent] :
       {std::pair("wifi:n=648,rate=1/2", 59U), std::pair("lte-turbo:k=1024", 42U)}) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, 20, 7);
    const Bits sent = encode(code, messages);
    auto llrs = received(code, messages, 1, 8);
    std::mt19937 random(9);
    for (std::size_t i = 0; i < llrs.size(); ++i) {
      if (random() % 100 < percent) llrs[i] = sent[i] != 0 ? -1e30F : 1e30F;
    }
    Decoder subject = decoder(code);
    EXPECT_EQ(tally(subject, {.llrs = llrs}, messages).right, 20) << name;
    EXPECT_EQ(tally(subject, {.llrs = scaled<std::int16_t>(llrs, 8)}, messages).right, 20) << name;
  }
}

TEST_P(EveryReceiver, KeepsSoftOutputInTheUnitsOfFloats) {
  for (const char* name :
       {"wifi:n=648,rate=1/2", "nr:tbs=552,rate=0.3,g=2400,qm=2", "lte-turbo:k=128"}) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const auto llrs = received(code, valid_messages(code, 2, 10), 0.7, 11);
    const Decoded plain = decode_all(subject, {.llrs = llrs}, 2);
    for (const float factor : {0x1p-12F, 0x1p20F}) {
      const Decoded other = decode_all(subject, {.llrs = scaled<float>(llrs, factor)}, 2);
      // Kernels of few bits round single values differently.
      const auto relative_error = [&](const auto& got, const auto& wanted) {
        double error = 0;
        double total = 0;
        for (std::size_t i = 0; i < wanted.size(); ++i) {
          error += std::abs(got[i] / factor - wanted[i]);
          total += std::abs(wanted[i]);
        }
        return error / total;
      };
      EXPECT_LT(relative_error(other.soft, plain.soft), 0.02) << name;
      EXPECT_LT(relative_error(other.extrinsic, plain.extrinsic), 0.02) << name;
    }
    if (!code.has_matrix()) continue;
    for (std::size_t i = 0; i < llrs.size(); ++i)
      ASSERT_NEAR(plain.soft[i] - plain.extrinsic[i], llrs[i], 0.03);
  }
}

// Its waterfall is 2.5 dB from capacity, where a scale that suits a good code is far too small.
TEST_P(EveryReceiver, FitsTheScaleOfAUsersMatrixThatIsFarFromCapacity) {
  const Code code(random_matrix(2000, 1000, {6}, 14));
  const Bits messages = valid_messages(code, 30, 15);
  const auto llrs = received(code, messages, 0.68, 16);
  for (const Algorithm algorithm : {Algorithm::automatic, Algorithm::adaptive_min_sum}) {
    Decoder subject = decoder(code, {.algorithm = algorithm});
    EXPECT_EQ(tally(subject, {.llrs = llrs}, messages).right, 30);
    EXPECT_EQ(tally(subject, {.llrs = scaled<std::int8_t>(llrs, 8)}, messages).right, 30);
  }
}

// Being short and being far from capacity both raise the information that the fit aims at.
TEST_P(EveryReceiver, FitsTheScaleOfAShortMatrixThatIsFarFromCapacity) {
  for (const Code& code : {Code(random_matrix(60, 30, {8}, 14)), Code::parse("uncoded:n=12")}) {
    const Bits messages = valid_messages(code, 30, 15);
    const auto llrs = scaled<std::int8_t>(received(code, messages, 0.2, 16), 1);
    for (const DecoderOptions& options :
         {DecoderOptions{}, DecoderOptions{.algorithm = Algorithm::min_sum, .offset = 0.5F}}) {
      Decoder subject = decoder(code, options);
      EXPECT_EQ(tally(subject, {.llrs = llrs}, messages).right, 30);
    }
  }
}

// At an eighth of their size, the values sink below min-sum's offset.
TEST_P(EveryReceiver, BelievesAScaleThatIsGiven) {
  const Code code = Code::parse("wifi:n=648,rate=1/2");
  Decoder subject = decoder(code, {.algorithm = Algorithm::min_sum});
  const Bits messages = valid_messages(code, 10, 12);
  const auto llrs = received(code, messages, 0.7, 13);
  EXPECT_EQ(tally(subject, {.llrs = llrs, .scale = 0.125F}, messages).right, 0);
  EXPECT_EQ(tally(subject, {.samples = llrs, .sigma = 4}, messages).right, 0);
  EXPECT_EQ(tally(subject, {.llrs = scaled<float>(llrs, 0.125F)}, messages).right, 10);
}

TEST_P(EveryReceiver, CombinesIntegersOverBlockFadingAsItDoesTrueLlrs) {
  for (const std::string name : {"lte:tbs=488,g=720,qm=4", "nr:tbs=528,rate=0.75,g=720,qm=4"}) {
    constexpr std::size_t kFrames = 60;
    const Bits messages = valid_messages(Code::parse(name), kFrames, 14);
    Decoder subject = decoder(Code::parse(name));
    std::array<HarqBuffer, 3> buffers;
    std::array<std::size_t, 3> right{};
    for (const unsigned rv : {0, 2, 3, 1}) {
      const Code code = Code::parse(fmt::format("{},rv={}", name, rv));
      const auto llrs = demapped(encode(code, messages), {4, 4, 180}, 15 + rv);
      right[0] += tally(subject, code, {.llrs = llrs, .scale = 1}, messages, buffers.data()).right;
      right[1] +=
          tally(subject, code, {.llrs = scaled<std::int8_t>(llrs, 8)}, messages, &buffers[1]).right;
      right[2] +=
          tally(subject, code, {.llrs = scaled<std::int16_t>(llrs, 1500)}, messages, &buffers[2])
              .right;
    }
    EXPECT_GT(right[0], kFrames) << name;
    EXPECT_GE(right[1] + 4, right[0]) << name;
    EXPECT_GE(right[2] + 4, right[0]) << name;
  }
}

TEST_P(EveryReceiver, CountsAFadeAndSilenceAsWeakAsTheyAre) {
  for (const char* name : {"lte:tbs=1000,g=1400,qm=2", "nr:tbs=1032,rate=0.7,g=1400,qm=2"}) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code);
    const Bits messages = valid_messages(code, 10, 20);
    const auto silence = received(code, valid_messages(code, 10, 21), 7, 22);
    HarqBuffer harq;
    Tally last;
    for (const auto& llrs :
         {silence, received(code, messages, 0.72, 23), silence, received(code, messages, 0.72, 24)})
      last = tally(subject, code, {.llrs = scaled<std::int8_t>(llrs, 8)}, messages, &harq);
    EXPECT_EQ(last.right, 10) << name;
  }
}

TEST_P(EveryReceiver, TakesASigmaForEachTransportBlock) {
  for (const char* name : {"lte:tbs=488,g=1200,qm=2", "nr:tbs=528,rate=0.45,g=1200,qm=2"}) {
    const Code code = Code::parse(name);
    Decoder subject = decoder(code, {.frames_in_flight = 2});
    const auto samples =
        scaled<float>(received(code, valid_messages(code, 3, 25), 0.7, 26), 0.245F);
    const std::vector sigmas = {0.5F, 0.7F, 1.0F};
    Decoded apart;
    for (std::size_t frame = 0; frame < 3; ++frame)
      apart.append(decode_all(
          subject,
          {.samples = std::span(samples).subspan(frame * 1200, 1200), .sigma = sigmas[frame]}, 1));
    EXPECT_TRUE(decode_all(subject, {.samples = samples, .sigmas = sigmas}, 3) == apart) << name;
  }
}

TEST_P(EveryReceiver, CorrectsAWrongBitAmongVeryStrongOnes) {
  for (const char* name :
       {"nr:tbs=528,rate=0.45,g=1200,qm=2", "lte:tbs=488,g=1200,qm=2", "ccsds-tc:n=128"}) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, 3, 27);
    const Bits sent = encode(code, messages);
    const Algorithm exact = name[0] == 'l' ? Algorithm::log_map : Algorithm::sum_product;
    for (const Algorithm algorithm : {Algorithm::automatic, exact}) {
      Decoder subject = decoder(code, {.algorithm = algorithm});
      for (const float size : {100.0F, 1e30F}) {
        std::vector<float> llrs;
        llrs.reserve(sent.size());
        for (std::size_t i = 0; i < sent.size(); ++i)
          llrs.push_back((sent[i] != 0) == (i % code.sent() == 9) ? size : -size);
        EXPECT_EQ(tally(subject, {.llrs = llrs}, messages).right, 3) << name << ", " << size;
        EXPECT_EQ(tally(subject, {.llrs = llrs, .scale = 1}, messages).right, 3)
            << name << ", " << size;
      }
    }
  }
}

TEST_P(EveryKernel, CorrectsAWrongBitAmongVeryStrongOnes) {
  const std::size_t n = wifi_matrix().variables;
  for (const float size : {40.0F, 100.0F, 5000.0F, 1e30F}) {
    Frames frames = noisy_words(wifi_matrix(), 12, 1, 28);
    // The wrong bits have every degree.
    for (std::size_t i = 0; i < frames.llrs.size(); ++i)
      frames.llrs[i] = (frames.words[i] != 0) == (i % n == i / n * 54) ? size : -size;
    for (const DecoderOptions& options : its_methods(10)) {
      Decoder subject = decoder(Code(wifi_matrix()), options);
      const Decoded decoded = decode_all(subject, frames);
      EXPECT_EQ(decoded.frames_unlike(frames.words), 0) << method_name(options) << ", " << size;
      EXPECT_GT(std::abs(decoded.soft[1]), size) << method_name(options) << ", " << size;
    }
  }
}

// With so many weak values, the frame is not scaled down.
TEST_P(EveryKernel, CorrectsAWrongBitAmongStrongAndWeakOnes) {
  const std::size_t n = wifi_matrix().variables;
  Frames frames = noisy_words(wifi_matrix(), 6, 0.5, 29);
  for (std::size_t i = 0; i < frames.llrs.size(); ++i) {
    if (i % 9 != 4)
      frames.llrs[i] = (frames.words[i] != 0) == (i % n == 54 * (i / n) + 60) ? 100 : -100;
  }
  Decoder subject = decoder(Code(wifi_matrix()));
  EXPECT_EQ(decode_all(subject, frames).frames_unlike(frames.words), 0);
}

TEST_P(EveryKernel, TakesASigmaOrACrossoverForEachFrame) {
  const Frames frames = noisy_words(wifi_matrix(), 5, 0.6, 30);
  const auto samples = scaled<float>(frames.llrs, 0.18F);
  Bits hard;
  for (const float sample : samples) hard.push_back(sample < 0 ? 1 : 0);
  const auto bits = pack(hard, 648);
  const std::vector noise = {0.5F, 0.25F, 0.45F, 0.3F, 0.125F};
  Decoder subject = decoder(Code(wifi_matrix()), {.iterations = 1, .frames_in_flight = 2});
  const Decoded soft =
      decode_all(subject, {.samples = samples, .syndromes = frames.syndromes, .sigmas = noise}, 5);
  const Decoded of_bits =
      decode_all(subject, {.bits = bits, .syndromes = frames.syndromes, .crossovers = noise}, 5);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const float own = noise[i / 648];
    const float llr = 2 * samples[i] / (own * own);
    ASSERT_NEAR(soft.soft[i] - soft.extrinsic[i], llr, 0.01 + 0.002 * std::abs(llr));
    ASSERT_NEAR(std::abs(of_bits.soft[i] - of_bits.extrinsic[i]), std::log((1 - own) / own), 0.01);
  }
  EXPECT_THAT(
      refusal_of([&] { subject.decode({.bits = bits, .crossovers = std::vector(5, 0.6F)}, {}); }),
      testing::HasSubstr("the crossover probability"));
  EXPECT_THAT(
      refusal_of([&] { subject.decode({.samples = samples, .sigmas = std::vector(4, 1.0F)}, {}); }),
      testing::HasSubstr("sigmas"));
}

TEST_P(EveryKernel, ServesManySyndromesFromOneFrameOfPriors) {
  constexpr std::size_t kFrames = 37;
  Bits errors(kFrames * 648);
  for (std::size_t frame = 0; frame < kFrames; ++frame) errors[frame * 648 + 17 * frame] = 1;
  const auto syndromes = pack(syndromes_of(wifi_matrix(), errors), 324);
  std::vector<float> priors;
  priors.reserve(errors.size());
  for (std::size_t i = 0; i < errors.size(); ++i)
    priors.push_back(0.001F * static_cast<float>(1 + i % 648 % 7));
  Decoder subject = decoder(Code(wifi_matrix()), {.frames_in_flight = 8});
  const Decoded shared = decode_all(
      subject, {.probabilities = std::span(priors).first(648), .syndromes = syndromes}, kFrames);
  EXPECT_TRUE(shared.bits == errors);
  EXPECT_TRUE(shared ==
              decode_all(subject, {.probabilities = priors, .syndromes = syndromes}, kFrames));
}

}  // namespace
}  // namespace parifold::test
