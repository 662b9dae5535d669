#include "simulation/channel/channel.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>

#include "core/bits.hpp"
#include "simulation/channel/noise.hpp"
#include "support/every_cpu.hpp"
#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

using common::two_gaussians;

constexpr std::array kModulations = {Modulation::bpsk, Modulation::qpsk, Modulation::qam16,
                                     Modulation::qam64, Modulation::qam256};

int axis_bits(Modulation modulation) { return std::max(static_cast<int>(modulation), 1); }
double tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

std::vector<std::uint8_t> random_bytes(unsigned seed, std::size_t bits) {
  std::vector<std::uint8_t> bytes(packed_bytes(bits));
  std::ranges::generate(bytes, std::mt19937(seed));
  return bytes;
}

TEST(Noise, GaussiansAreBoxAndMullersToAMillionth) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100'000; ++trial) {
    const auto for_radius = static_cast<std::uint32_t>(random() >> (1 + trial % 31));
    const auto for_angle = static_cast<std::uint32_t>(random());
    const double radius =
        std::sqrt(-2 * std::log((for_radius + (for_angle % 4096 + 0.5) / 4096) * 0x1p-32));
    const double angle = for_angle * 0x1p-31 * std::numbers::pi;
    const auto [first, second] = two_gaussians(for_radius, for_angle);
    ASSERT_NEAR(first, radius * std::cos(angle), 1e-6 * radius) << for_radius << ' ' << for_angle;
    ASSERT_NEAR(second, radius * std::sin(angle), 1e-6 * radius) << for_radius << ' ' << for_angle;
  }
  EXPECT_EQ(two_gaussians(~0U, 0).first, 0);
  EXPECT_NEAR(two_gaussians(0, 0).first, 7.8983, 1e-4);
}

// The known answers that its authors publish with Random123.
TEST(Philox, GivesThePublishedWords) {
  EXPECT_EQ(philox({0, 0, 0, 0}, 0), (RandomWords{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0a4093822),
            (RandomWords{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Noise, IsPhiloxOnEveryKindOfCpu) {
  const FrameRandom random(0x123456789ABCDEF, {Noise::sigma, 1}, 0xFEDCBA9876);
  const std::vector<std::uint8_t> sent(126, 0x40);
  common::NoiseLevel level{};
  level.spread = 1;
  std::vector<float> expected;
  for (std::uint32_t pair = 0; pair < 501; ++pair) {
    const auto words = random.block(FrameRandom::Use::noise, pair / 2);
    const auto [first, second] = two_gaussians(words[pair % 2 * 2], words[pair % 2 * 2 + 1]);
    expected.insert(expected.end(), {first, pair % 4 == 0 ? -second : second});
  }
  for_each_kind_of_cpu([&] {
    std::vector<float> llrs(expected.size());
    receive(level, random, sent.data(), llrs);
    EXPECT_EQ(llrs, expected);
  });
}

// Only the least words give a radius this large, so all of them can be tried.
TEST(Noise, TailsAreRightPastSevenDeviations) {
  for (const double reach : {6.0, 6.5, 7.0}) {
    const auto radii = static_cast<std::uint32_t>(0x1p32 * std::exp(-reach * reach / 2)) + 1;
    const std::uint32_t angles = (1 << 21) / radii;
    double beyond = 0;
    for (std::uint32_t for_radius = 0; for_radius < radii; ++for_radius) {
      for (std::uint32_t i = 0; i < angles; ++i)
        beyond += two_gaussians(for_radius, i * 0x9E3779B9U).first > reach ? 1 : 0;
    }
    EXPECT_NEAR(beyond / angles * 0x1p-32, tail(reach), 0.01 * tail(reach)) << reach;
  }
}

// 3GPP TS 38.211 5.1.4 to 5.1.6, as written there.
std::complex<double> symbol_of(int bits, unsigned label) {
  const auto s = [&](int i) { return 1.0 - 2.0 * (label >> (bits - 1 - i) & 1); };
  const auto axis = [&](int i) {
    if (bits == 4) return s(i) * (2 - s(i + 2)) / std::sqrt(10);
    if (bits == 6) return s(i) * (4 - s(i + 2) * (2 - s(i + 4))) / std::sqrt(42);
    return s(i) * (8 - s(i + 2) * (4 - s(i + 4) * (2 - s(i + 6)))) / std::sqrt(170);
  };
  return {axis(0), axis(1)};
}

double llr_over_all_symbols(int bits, int bit, std::complex<double> received, double gain,
                            double sigma) {
  std::array<double, 2> sums{};
  for (unsigned label = 0; label < 1U << bits; ++label)
    sums[label >> (bits - 1 - bit) & 1] +=
        std::exp(-std::norm(received - gain * symbol_of(bits, label)) / (2 * sigma * sigma));
  return std::log(sums[0] / sums[1]);
}

TEST(Qam, LlrsAreThoseOfTheStandardsConstellationsOnEveryKindOfCpu) {
  for (const Modulation modulation : std::span(kModulations).last(3)) {
    const int bits = 2 * axis_bits(modulation);
    const Channel channel{Noise::sigma, 0.8 / bits, modulation, Fading::rayleigh};
    const FrameRandom random(3, channel, 5);
    const Bits sent = unpack(random_bytes(1, 301 * bits), 301 * bits);
    const auto packed = pack(sent, sent.size());
    const ChannelModel model(channel, Code::parse("uncoded:n=1"));
    std::vector<float> llrs(sent.size());
    receive(model.noise_level(), random, packed.data(), llrs);

    for (std::uint32_t symbol = 0; symbol < 301; ++symbol) {
      unsigned label = 0;
      for (int bit = 0; bit < bits; ++bit) label = 2 * label + sent[symbol * bits + bit];
      const std::size_t own = symbol % 2 * 2;
      const auto words = random.block(FrameRandom::Use::noise, symbol / 2);
      const auto [real, imaginary] = two_gaussians(words[own], words[own + 1]);
      const double gain = std::sqrt(
          -std::log((random.block(FrameRandom::Use::fading, symbol / 2)[own] + 0.5) * 0x1p-32));
      const auto received =
          gain * symbol_of(bits, label) + channel.value * std::complex<double>(real, imaginary);
      for (int bit = 0; bit < bits; ++bit) {
        const double expected = llr_over_all_symbols(bits, bit, received, gain, channel.value);
        ASSERT_NEAR(std::clamp<double>(llrs[symbol * bits + bit], -60, 60),
                    std::clamp(expected, -60.0, 60.0), 2e-4)
            << bits << ' ' << symbol << ' ' << bit;
      }
    }
    for_each_kind_of_cpu([&] {
      std::vector<float> again(llrs.size());
      receive(model.noise_level(), random, packed.data(), again);
      EXPECT_EQ(again, llrs);
    });
  }
}

// Cho and Yoon, "On the general BER expression of one- and two-dimensional amplitude
// modulations", 2002. Under Rayleigh fading, each of its terms has a mean in closed form.
double closed_form(const Channel& channel) {
  const int bits = axis_bits(channel.modulation);
  const int levels = 1 << bits;
  const double unit = 3.0 * bits * std::pow(10, channel.value / 10) / (levels * levels - 1);
  double sum = 0;
  for (int bit = 0; bit < bits; ++bit) {
    for (int i = 0; i < levels - (levels >> (bit + 1)); ++i) {
      const int sign = (i << bit) / levels % 2 == 0 ? 1 : -1;
      const int weight = (1 << bit) - ((i << bit) + levels / 2) / levels;
      const double x = (2 * i + 1) * (2 * i + 1) * unit;
      sum +=
          sign * weight *
          (channel.fading == Fading::none ? std::erfc(std::sqrt(x)) : 1 - std::sqrt(x / (1 + x)));
    }
  }
  return sum / levels / bits;
}

class Uncoded : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (const auto reason = why_missing(GetParam())) GTEST_SKIP() << *reason;
    decoder_ = std::make_unique<Decoder>(
        Code::parse("uncoded:n=1008"),
        DecoderOptions{.device = GetParam(), .precision = Precision::f32});
  }

  // The bits of a symbol err together, which widens the spread.
  void expect_ber(const Channel& given, double expected, double share_below = 0) {
    constexpr std::uint64_t kFrames = 1000;
    const Channel channel = resolved(given, decoder_->code());
    const double spread = std::sqrt(expected * axis_bits(channel.modulation) / (1008.0 * kFrames));
    const double ber = simulate(*decoder_, channel, {.frames = kFrames}).ber;
    const auto what = testing::Message()
                      << name_of(channel.noise) << ' ' << channel.value << ' '
                      << name_of(channel.modulation) << ' ' << name_of(channel.fading);
    EXPECT_LT(ber, expected + 4 * spread) << what;
    EXPECT_GT(ber, expected * (1 - share_below) - 4 * spread) << what;
  }

 private:
  std::unique_ptr<Decoder> decoder_;
};

TEST_P(Uncoded, BinaryChannelsMatchTheirClosedForms) {
  expect_ber({Noise::sigma, 1}, tail(1));
  expect_ber({Noise::sigma, 0.3}, tail(1 / 0.3));
  expect_ber({Noise::esn0, 4}, tail(std::sqrt(2 * std::pow(10, 0.4))));
  expect_ber({Noise::esn0, 4, Modulation::qpsk}, tail(std::sqrt(std::pow(10, 0.4))));
  expect_ber({Noise::crossover, 0.03}, 0.03);
  // An erased bit is decided as 0, so half of them are wrong only if the words are random.
  expect_ber({Noise::erasure, 0.2}, 0.1);
}

// The closed forms are for the nearest symbol. Exact LLRs do a little better in much noise.
TEST_P(Uncoded, EveryModulationMatchesItsClosedForm) {
  for (const Modulation modulation : kModulations) {
    for (const Fading fading : {Fading::none, Fading::rayleigh}) {
      for (const double ebn0 : {0.0, 3.0 + 3.5 * axis_bits(modulation)}) {
        Channel channel{Noise::ebn0, ebn0, modulation, fading, Demapper::max_log};
        expect_ber(channel, closed_form(channel));
        channel.demapper = Demapper::exact;
        if (axis_bits(modulation) > 1) expect_ber(channel, closed_form(channel), 0.012);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(OnEveryDevice, Uncoded, testing::Values("cpu", "cuda", "opencl"),
                         [](const auto& info) { return info.param; });

// The mean information in the LLRs is the capacity only if both are right.
TEST(Capacity, IsTheInformationInTheLlrs) {
  for (const Modulation modulation : kModulations) {
    for (const Fading fading : {Fading::none, Fading::rayleigh}) {
      const Channel channel{Noise::esn0, 4.0 * static_cast<int>(modulation), modulation, fading};
      const ChannelModel model(channel, Code::parse("uncoded:n=1"));
      std::vector<float> llrs(480'000);
      const auto sent = random_bytes(2, llrs.size());
      receive(model.noise_level(), FrameRandom(1, channel, 0), sent.data(), llrs);
      double doubt = 0;
      for (std::size_t i = 0; i < llrs.size(); ++i)
        doubt += std::log2(1 + std::exp(get_bit(sent.data(), i) ? llrs[i] : -llrs[i]));
      EXPECT_NEAR(model.capacity(), 1 - doubt / 480'000, 0.005)
          << name_of(modulation) << ' ' << name_of(fading);
    }
  }
}

}  // namespace
}  // namespace parifold::test
