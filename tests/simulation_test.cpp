#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <numbers>
#include <random>
#include <tuple>

#include "simulation/gaussian.hpp"
#include "simulation/noise.hpp"
#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

auto counts_of(const SimulationResult& result) {
  return std::tuple(result.frames, result.frame_errors, result.bit_errors, result.undetected,
                    result.most_errors, result.mean_iterations);
}

SimulationResult run(const Channel& channel, const SimulationOptions& options, int threads = 0) {
  Decoder decoder(Code::parse(example("wifi_648.alist")),
                  {.iterations = 20, .device = "cpu", .threads = threads});
  return simulate(decoder, channel, options);
}

TEST(Simulation, UncodedErrorRatesMatchTheirClosedForms) {
  Decoder uncoded(Code({.variables = 1001, .rows = {{}}}),
                  {.device = "cpu", .precision = Precision::f32});
  const auto tail = [](double x) { return std::erfc(x / std::sqrt(2)) / 2; };
  // An erased bit is decided as 0, so half of them are wrong only if the words are random.
  const std::vector<std::pair<Channel, double>> cases = {
      {{Noise::sigma, 1}, tail(1)},
      {{Noise::sigma, 0.27}, tail(1 / 0.27)},
      {{Noise::ebn0, 4}, tail(std::sqrt(2 * std::pow(10, 0.4)))},
      {{Noise::crossover, 0.03}, 0.03},
      {{Noise::erasure, 0.2}, 0.1}};
  for (const auto& [channel, expected] : cases) {
    for (const Selection count : {Selection::message, Selection::codeword}) {
      const SimulationResult result = simulate(uncoded, channel, {.frames = 4000, .count = count});
      EXPECT_NEAR(result.ber, expected, 4 * std::sqrt(expected / 4004000)) << channel.value;
    }
  }
}

TEST(Simulation, GaussiansAreBoxAndMullersToAMillionth) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 100'000; ++trial) {
    const auto for_radius = static_cast<std::uint32_t>(random() >> (1 + trial % 31));
    const auto for_angle = static_cast<std::uint32_t>(random());
    const double radius = std::sqrt(-2 * std::log((for_radius + 0.5) * 0x1p-32));
    const double angle = for_angle * 0x1p-31 * std::numbers::pi;
    const auto [first, second] = two_gaussians(for_radius, for_angle);
    ASSERT_NEAR(first, radius * std::cos(angle), 1e-6 * radius) << for_radius << ' ' << for_angle;
    ASSERT_NEAR(second, radius * std::sin(angle), 1e-6 * radius) << for_radius << ' ' << for_angle;
  }
  EXPECT_EQ(two_gaussians(~0U, 0).first, 0);
  EXPECT_NEAR(two_gaussians(0, 0).first, 6.7637, 1e-4);
}

TEST(Simulation, NoiseIsRandom123sPhiloxOnEveryKindOfCpu) {
  const FrameRandom random(0x123456789ABCDEF, {Noise::sigma, 1}, 0xFEDCBA9876);
  const std::vector<std::uint8_t> sent(126, 0x40);
  std::vector<float> expected;
  for (std::uint32_t pair = 0; pair < 501; ++pair) {
    const auto words = random.block(FrameRandom::Use::noise, pair / 2);
    const auto [first, second] = two_gaussians(words[pair % 2 * 2], words[pair % 2 * 2 + 1]);
    expected.insert(expected.end(), {first, pair % 4 == 0 ? -second : second});
  }
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    std::vector<float> llrs(expected.size());
    receive({.spread = 1}, random, sent.data(), llrs);
    EXPECT_EQ(llrs, expected) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

TEST(Simulation, KnowsTheCapacityOfEachChannel) {
  // Shannon's limit for rate 1/2 over each.
  for (const Channel channel :
       {Channel{Noise::sigma, 0.97869}, Channel{Noise::ebn0, 0.1871},
        Channel{Noise::crossover, 0.110028}, Channel{Noise::erasure, 0.5}}) {
    const SimulationResult result = run(channel, {.frames = 1});
    EXPECT_NEAR(result.capacity, 0.5, 2e-5);
    EXPECT_NEAR(result.efficiency, 1, 4e-5);
  }
}

TEST(Simulation, EndsAtTheErrorOrFrameThatWasAskedFor) {
  const Channel channel{Noise::ebn0, 1.5};
  const SimulationResult by_errors = run(channel, {});
  EXPECT_EQ(by_errors.frame_errors, 100);
  EXPECT_EQ(counts_of(run(channel, {.frames = by_errors.frames})), counts_of(by_errors));
  EXPECT_EQ(run(channel, {.frames = by_errors.frames - 1}).frame_errors, 99);
  EXPECT_EQ(run(channel, {.frames = 3000}).frames, 3000);
  EXPECT_EQ(run(channel, {.frames = 50, .errors = 100}).frames, 50);
}

TEST(Simulation, CountsFollowFromTheSeedAndTheFrameNumbers) {
  const Channel channel{Noise::crossover, 0.08};
  const SimulationResult whole = run(channel, {.frames = 900}, 1);
  EXPECT_EQ(counts_of(run(channel, {.frames = 900}, 3)), counts_of(whole));
  EXPECT_NE(counts_of(run(channel, {.frames = 900, .seed = 2})), counts_of(whole));
  EXPECT_EQ(run(channel, {.frames = 333}).bit_errors +
                run(channel, {.frames = 567, .first_frame = 333}).bit_errors,
            whole.bit_errors);
}

TEST(Simulation, CountsFramesAboveTheToleranceAndUndetectedErrors) {
  // Hard decisions on a repetition code are wrong in all three bits or in none, and always ok.
  Decoder decoder(Code({.variables = 3, .rows = {{0, 1}, {1, 2}}}), {.device = "reference"});
  const auto with_tolerance = [&](std::uint64_t tolerance) {
    return simulate(decoder, {Noise::crossover, 0.2},
                    {.frames = 20000, .tolerated_errors = tolerance});
  };
  const SimulationResult result = with_tolerance(2);
  EXPECT_NEAR(result.fer, 3 * 0.04 * 0.8 + 0.008, 0.008);
  EXPECT_EQ(result.undetected, result.frame_errors);
  EXPECT_EQ(result.above_tolerance, result.frame_errors);
  EXPECT_EQ(result.most_errors, 3);
  EXPECT_EQ(with_tolerance(3).above_tolerance, 0);
}

struct PublishedPoint {
  double ebn0;
  double fer;
  double errors;
};

// Our curve 0.03 dB to either side must bracket each point, give or take the sampling error of
// both.
void expect_curve(const std::string& matrix, int iterations,
                  const std::vector<PublishedPoint>& points) {
  Decoder decoder(Code::parse(test_data("matrices") / matrix),
                  {.iterations = iterations, .schedule = Schedule::flooding});
  for (const PublishedPoint& point : points) {
    const auto fer_at = [&](double ebn0) {
      return simulate(decoder, {Noise::ebn0, ebn0}, {.errors = 100, .count = Selection::message})
          .fer;
    };
    const double allowance = std::exp(2 * std::sqrt((1 - point.fer) * (1 / point.errors + 0.01)));
    EXPECT_GT(fer_at(point.ebn0 - 0.03) * allowance, point.fer) << point.ebn0;
    EXPECT_LT(fer_at(point.ebn0 + 0.03) / allowance, point.fer) << point.ebn0;
  }
}

// The points are from aff3ct/error_rate_references.
TEST(PublishedCurve, MacKay) {
  SKIP_WITHOUT_TEST_DATA();
  expect_curve(
      "aff3ct_MACKAY_4000_8000.alist", 20,
      {{1.4, 4.98e-1, 138}, {1.5, 1.88e-1, 117}, {1.6, 5.57e-2, 108}, {1.7, 1.06e-2, 103}});
}

TEST(PublishedCurve, TenGigabitEthernet) {
  SKIP_WITHOUT_TEST_DATA();
  expect_curve("aff3ct_10GBPS-ETHERNET_1723_2048.alist", 100,
               {{3.4, 6.67e-2, 120}, {3.6, 9.99e-3, 107}, {3.8, 9.10e-4, 102}});
}

}  // namespace
}  // namespace parifold::test
