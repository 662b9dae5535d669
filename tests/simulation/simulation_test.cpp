#include <gtest/gtest.h>

#include <cmath>
#include <tuple>

#include "runtime/devices.hpp"
#include "simulation/frames/frame_source.hpp"
#include "support/every_cpu.hpp"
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

TEST(Simulation, KnowsTheCapacityOfEachChannel) {
  // Shannon's limit for rate 1/2 over each.
  for (const Channel& channel :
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

// From the quantiles of SciPy's beta distribution.
TEST(Simulation, IntervalsAreClopperAndPearsons) {
  const std::vector<std::tuple<std::uint64_t, std::uint64_t, double, double>> cases = {
      {0, 10, 0, 0.308497108},
      {1, 10, 0.00252857854, 0.445016117},
      {10, 10, 0.691502892, 1},
      {7, 8, 0.473490329, 0.996840276},
      {100, 2039, 0.0400791814, 0.0593311637},
      {0, 1000000000000, 0, 3.68887945e-12},
      {3, 10000000000, 6.18672123e-11, 8.76727307e-10},
      {400000000000, 1000000000000, 0.399999040, 0.400000960},
      {500000, 1000000, 0.499019519, 0.500980481}};
  for (const auto& [errors, frames, low, high] : cases) {
    const Interval interval =
        SimulationResult{.frames = frames, .frame_errors = errors}.fer_interval();
    EXPECT_NEAR(interval.low, low, 1e-6 * low) << errors << " of " << frames;
    EXPECT_NEAR(interval.high, high, 1e-6 * high) << errors << " of " << frames;
  }
}

TEST(Simulation, AStoppedRunHasTheCountsOfItsFirstFrames) {
  const Channel channel{Noise::ebn0, 1.5};
  bool has_counts = false;
  const SimulationResult stopped =
      run(channel, {.frames = 1'000'000'000,
                    .progress = [&](const SimulationResult&) { has_counts = true; },
                    .should_stop = [&] { return has_counts; }});
  EXPECT_EQ(stopped.completed, static_cast<double>(stopped.frames) / 1e9);
  EXPECT_EQ(counts_of(run(channel, {.frames = stopped.frames})), counts_of(stopped));
  EXPECT_EQ(run(channel, {.should_stop = [] { return true; }}).frames, 0);
}

// Result files add counts to those of earlier releases. So if this fails, raise the revision in
// backends/cpu/cpu.cpp or simulation/frames/frame_source.hpp, and then change the figures.
TEST(Simulation, CountsChangeOnlyWithARevision) {
  const std::vector<std::tuple<const char*, Channel, const char*, int, std::uint64_t>> cases = {
      {"nr-ldpc:bg=2,z=64", {Noise::ebn0, 0}, "circulants-in-lanes", 4, 2031},
      {"lte-turbo:k=104",
       {Noise::ebn0, 5, Modulation::qam64, Fading::rayleigh},
       "windows-in-lanes",
       3,
       997},
      {"wifi:n=648,rate=1/2", {Noise::crossover, 0.09}, "frames-in-lanes", 4, 1179}};
  EXPECT_EQ(kFrameRevision, 1);
  for_each_kind_of_cpu([&] {
    for (const auto& [name, channel, kernel, revision, bit_errors] : cases) {
      Decoder decoder(Code::parse(name), {.device = "cpu", .kernel = kernel});
      EXPECT_EQ(kernel_on_record(cpu_backend(), kernel).revision, revision);
      EXPECT_EQ(simulate(decoder, channel, {.frames = 100}).bit_errors, bit_errors) << name;
    }
  });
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
