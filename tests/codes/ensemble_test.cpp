#include <gmock/gmock.h>

#include "codes/construct/density_evolution.hpp"
#include "core/capacity.hpp"
#include "parifold/parifold.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

// Richardson and Urbanke give these.
TEST(DensityEvolution, FindsTheThresholdsOfTheRegularEnsemble) {
  const Ensemble regular{.variables = {{1, {3}}}, .checks = {{0.5, {6}}}};
  EXPECT_NEAR(threshold_of(regular, EvolvedChannel::awgn), 0.881, 0.001);
  EXPECT_NEAR(threshold_of(regular, EvolvedChannel::bsc), 0.084, 0.001);
  EXPECT_NEAR(threshold_of(regular, EvolvedChannel::erasure), 0.429, 0.001);
}

TEST(CodeForAChannel, DecodesThatChannelNearItsCapacity) {
  for (const double qber : {0.002, 0.01, 0.033, 0.11, 0.25}) {
    const Code code = Code::for_channel({.qber = qber, .n = 100'000});
    Decoder decoder(code, {.device = "cpu"});
    const auto result =
        simulate(decoder, {.noise = Noise::crossover, .value = qber}, {.frames = 8});
    EXPECT_EQ(result.frame_errors, 0) << qber;
    EXPECT_LT((1 - code.rate()) / binary_entropy(qber), qber < 0.01 ? 1.7 : 1.3) << qber;
  }
  for (const double snr : {0.03, 0.17, 0.5, 2.0}) {
    const Code code = Code::for_channel({.snr = snr, .n = 200'000});
    Decoder decoder(code, {.device = "cpu"});
    const auto result = simulate(decoder, {.noise = Noise::snr, .value = snr}, {.frames = 8});
    EXPECT_EQ(result.frame_errors, 0) << snr;
    EXPECT_GT(result.efficiency, 0.7) << snr;
  }
}

TEST(CodeForAChannel, RefusesAChannelThatItCannotServe) {
  for (const auto& [channel, cause] : std::vector<std::pair<KeyChannel, std::string>>{
           {{}, "give either qber"},
           {{.qber = 0.03, .snr = 0.1}, "give either qber"},
           {{.qber = 3}, "a share such as 0.03"},
           {{.snr = -15}, "not in dB"},
           {{.snr = 0.01, .n = 10'000}, "give a larger n"}})
    EXPECT_THAT(refusal_of([&, &channel = channel] { Code::for_channel(channel); }),
                testing::HasSubstr(cause));
}

}  // namespace
}  // namespace parifold::test
