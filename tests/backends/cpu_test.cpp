// What is asked of the CPU's kernels beyond conformance, on each instruction set that is here.
#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <cmath>

#include "backends/cpu/qc/qc_frames.hpp"
#include "backends/cpu/sparse/fixed_point.hpp"
#include "backends/cpu/turbo/turbo_windows.hpp"
#include "backends/fixed_point_model.hpp"
#include "backends/host/host_input.hpp"
#include "backends/qc_model.hpp"
#include "backends/turbo_model.hpp"
#include "codes/code_access.hpp"
#include "conformance/matrices/every_kernel.hpp"
#include "runtime/calls/call.hpp"
#include "support/every_cpu.hpp"

namespace parifold::test {
namespace {

class EveryInstructionSet : public testing::TestWithParam<std::int64_t> {
 protected:
  void SetUp() override { select_instructions(GetParam()); }
  void TearDown() override { select_instructions(0); }

  // Frames that decode, fail and saturate, on a matrix with columns of degree 1 to 12.
  const ParityChecks matrix_ = [] {
    ParityChecks matrix = random_matrix(330, 170, {2, 3, 3, 1, 12, 2, 3}, 31);
    matrix.rows.push_back({5});
    matrix.rows.push_back({6, 9});
    return matrix;
  }();
  const Frames frames_ = [&] {
    Frames frames = noisy_words(matrix_, 67, 0.8, 32);
    for (std::size_t i = 0; i < frames.llrs.size(); ++i) {
      // Some values stay weak, or the whole frame would be scaled down.
      if (i / matrix_.variables % 5 == 0 && i % 4 != 0) frames.llrs[i] *= 60;
    }
    return frames;
  }();
};

INSTANTIATE_TEST_SUITE_P(Cpu, EveryInstructionSet,
                         testing::ValuesIn(hwy::SupportedAndGeneratedTargets()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

TEST_P(EveryInstructionSet, FixedPointEqualsItsScalarModel) {
  const Code code(matrix_);
  for (DecoderOptions options : every_method(9)) {
    options.device = "cpu";
    options.early_stop = false;
    if (options.algorithm == Algorithm::min_sum) {
      options.scale = 0.9F;
      options.offset = 0.2F;
    }
    const LdpcPlan plan = make_ldpc_plan(model_of(code).ldpc(), options);
    std::vector<int> expected;
    for (std::size_t i = 0; i < frames_.count; ++i) {
      const Frames frame = frames_.part(i, 1);
      const auto posteriors =
          fixed_point_posteriors(plan, frame.llrs, unpack(frame.syndromes, code.m()));
      expected.insert(expected.end(), posteriors.begin(), posteriors.end());
    }
    for (const char* kernel : {"frames-in-lanes", "checks-in-lanes"}) {
      options.kernel = kernel;
      Decoder decoder(code, options);
      std::vector<int> got;
      const std::vector<float> soft = decode_all(decoder, frames_).soft;
      for (std::size_t i = 0; i < soft.size(); ++i) {
        constexpr float kSteps = kLog2E * cpu::kStepsPerLog2;
        // Soft output gets back what was cut off a large LLR.
        const float excess =
            frames_.llrs[i] - static_cast<float>(fixed_point_prior(frames_.llrs[i])) / kSteps;
        const bool has_excess =
            std::abs(frames_.llrs[i]) > 40 && excess * static_cast<float>(expected[i]) > 0;
        got.push_back(static_cast<int>(std::lrint((soft[i] - (has_excess ? excess : 0)) * kSteps)));
      }
      EXPECT_TRUE(got == expected) << method_name(options) << ", " << kernel;
    }
  }
}

TEST_P(EveryInstructionSet, TheLayoutsAgreeBitForBit) {
  for (DecoderOptions options : every_method(15)) {
    for (const Precision precision : {Precision::automatic, Precision::f32}) {
      SCOPED_TRACE(method_name(options));
      options.device = "cpu";
      options.precision = precision;
      const auto decode_with = [&](const char* kernel) {
        options.kernel = kernel;
        Decoder decoder(Code(matrix_), options);
        return decode_all(decoder, frames_);
      };
      const Decoded decoded = decode_with("frames-in-lanes");
      expect_truthful(matrix_, frames_.syndromes, decoded, 15);
      EXPECT_GT(decoded.frames_ok(), 10);
      EXPECT_TRUE(decoded == decode_with("checks-in-lanes"));
    }
  }
}

TEST_P(EveryInstructionSet, DecodesTurboBlocksInEveryNumberOfWindows) {
  for (const char* name : {"lte-turbo:k=40", "lte-turbo:k=136", "lte-turbo:k=504",
                           "lte-turbo:k=528", "lte-turbo:k=1056"}) {
    const Code code = Code::parse(name);
    const Bits messages = random_bits(5 * code.k(), 33);
    const Frames frames =
        through_awgn({.variables = code.n(), .rows = {{}}}, encode(code, messages), 0.75, 34);
    for (const Algorithm algorithm : {Algorithm::max_log_map, Algorithm::log_map}) {
      Decoder decoder(code, {.device = "cpu", .algorithm = algorithm});
      EXPECT_TRUE(decode_all(decoder, {.llrs = frames.llrs}, 5).bits == frames.words) << name;
    }
  }
}

// Without an offset, it is adaptive min-sum.
void expect_byte_model(const Code& code, const Frames& frames, float scale,
                       std::optional<float> offset) {
  Decoder decoder(code, {.iterations = 7,
                         .device = "cpu",
                         .algorithm = offset ? Algorithm::min_sum : Algorithm::adaptive_min_sum,
                         .early_stop = false,
                         .scale = scale,
                         .offset = offset,
                         .threads = 1,
                         .kernel = "circulants-in-lanes"});
  DecodeInput input = frames.input();
  input.scale = 1;
  const Decoded decoded = decode_all(decoder, input, frames.count);
  const auto sent = model_of(code).sent_positions();
  for (std::size_t i = 0; i < frames.count; ++i) {
    const Frames frame = frames.part(i, 1);
    std::vector<float> llrs(code.n());
    for (std::size_t j = 0; j < sent.size(); ++j) llrs[sent[j]] = bounded_llr(frame.llrs[j]);
    const CallChecker checker({offset ? ScaleUse::users_offset : ScaleUse::adaptive, 7}, 16, {},
                              nullptr);
    input = frame.input();
    input.scale = 1;
    const Batch batch = checker.check({code, input, {}}, {}).batch;
    const float steps =
        cpu::byte_steps_for(ScaleFitter(true).of_frame(batch, 0).magnitude, offset.value_or(0));
    std::vector<int> values(code.n());
    std::ranges::transform(llrs, values.begin(), [&](float llr) {
      return std::lrint(std::abs(llr) == CERTAIN_LLR ? std::copysign(127.0F, llr)
                                                     : std::clamp(llr * steps, -62.0F, 62.0F));
    });
    const ByteRules rules{7, static_cast<int>(scale * 32768),
                          static_cast<int>(std::lround(offset.value_or(0) * steps)),
                          offset ? 0 : static_cast<int>(std::lround(ADAPTIVE_REACH * steps))};
    const auto expected =
        byte_min_sum(*model_of(code).quasi_cyclic(), model_of(code).standard()->row_order(), rules,
                     values, unpack(frame.syndromes, code.m()));
    for (std::size_t j = 0; j < code.n(); ++j) {
      const float excess = llrs[j] - std::clamp(llrs[j], -62 / steps, 62 / steps);
      const float kept = decoded.soft[i * code.n() + j] -
                         (excess * static_cast<float>(expected[j]) > 0 ? excess : 0);
      ASSERT_EQ(std::lrint(kept * steps), expected[j]) << "frame " << i << ", variable " << j;
    }
  }
}

// These have a staircase, sums of two and three circulants, and blocks smaller than a vector.
TEST_P(EveryInstructionSet, ByteMinSumEqualsItsScalarModel) {
  for (const char* name :
       {"dvb-s2:n=16200,rate=5/6", "ccsds-tc:n=128", "nr-ldpc:bg=1,z=2", "wifi:n=648,rate=1/2"}) {
    SCOPED_TRACE(name);
    const Code code = Code::parse(name);
    // From frames that fail to frames that saturate.
    Frames frames =
        noisy_words(checks_of(code), code.n() > 1000 ? 2 : 35, code.n() > 1000 ? 0.52 : 0.85, 37);
    for (std::size_t i = 0; i < frames.llrs.size() / 2; i += 13)
      frames.llrs[i] *= i % 3 == 0 ? 1e9F : 4;
    expect_byte_model(code, frames, 1, 0.5F);
    expect_byte_model(code, frames, 0.875F, 0.3F);
    for (const float scale : {0.875F, 1.0F}) expect_byte_model(code, frames, scale, {});
  }
}

// Bytes of unknown scale have a way in of their own. One iteration keeps its rounding small.
TEST_P(EveryInstructionSet, QcKernelReadsBytesAsItReadsWords) {
  const Code code = Code::parse("nr-ldpc:bg=2,z=11");
  const auto llrs = received(code, valid_messages(code, 3, 39), 0.9, 40);
  for (const float scale : {-2.0F, 30.0F}) {
    std::vector<std::int8_t> bytes(llrs.size());
    std::ranges::transform(llrs, bytes.begin(), [&](float llr) {
      return static_cast<std::int8_t>(std::clamp(std::round(llr * scale), -128.0F, 127.0F));
    });
    const std::vector<std::int16_t> words(bytes.begin(), bytes.end());
    for (const Algorithm algorithm : {Algorithm::min_sum, Algorithm::sum_product}) {
      Decoder decoder(code, {.iterations = 1, .device = "cpu", .algorithm = algorithm});
      const auto soft_of = [&](SoftValues values) {
        return decode_all(decoder, {.llrs = values, .positive_is_one = scale < 0}, 3).soft;
      };
      const auto got = soft_of(bytes);
      const auto expected = soft_of(words);
      double gap = 0;
      for (std::size_t i = 0; i < got.size(); ++i) gap += std::abs(got[i] - expected[i]);
      // The two may choose different steps, of about this size.
      EXPECT_LT(gap / static_cast<double>(got.size()), 0.15) << scale;
    }
  }
}

// Where no block is a sum, the order of updates is the same too.
TEST_P(EveryInstructionSet, QcSumProductEqualsThatOfAnyMatrix) {
  const Frames frames = noisy_words(wifi_matrix(), 19, 0.85, 38);
  const auto soft_of = [&](const char* kernel) {
    Decoder decoder(Code(wifi_matrix()), {.iterations = 12, .device = "cpu", .kernel = kernel});
    return decode_all(decoder, frames).soft;
  };
  EXPECT_THAT(soft_of("circulants-in-lanes"),
              testing::Pointwise(testing::FloatNear(1e-4F), soft_of("checks-in-lanes")));
}

void expect_turbo_model(const Code& code, const std::vector<float>& llrs, Algorithm algorithm,
                        std::size_t lanes) {
  std::vector<float> input = llrs;
  for (std::size_t i = 0; i < input.size(); i += 11) input[i] = std::copysign(INFINITY, input[i]);
  const DecoderOptions options{.device = "cpu", .algorithm = algorithm, .early_stop = false};
  Decoder decoder(code, options);
  const auto soft = decode_all(decoder, {.llrs = input}, 1).soft;

  const CallChecker checker(make_turbo_rules(options, CodeKind::lte_turbo_blocks).scale_needs(), 16,
                            {}, nullptr);
  const FrameScale scale =
      ScaleFitter().of_frame(checker.check({code, {.llrs = input}, {}}, {}).batch, 0);
  apply_gain(scale.gain, input);
  const float steps = cpu::steps_for_an_llr(model_of(code).layout()->blocks[0], input,
                                            algorithm == Algorithm::log_map);
  std::vector<int> values;
  values.reserve(input.size());
  for (const float llr : input)
    values.push_back(static_cast<int>(std::lrint(std::clamp(llr * steps, -255.0F, 255.0F))));
  const auto expected = windowed_turbo_posteriors(
      model_of(code).layout()->blocks[0], make_turbo_rules(options, CodeKind::lte_turbo_blocks),
      lanes, values);
  for (std::size_t i = 0; i < code.k(); ++i) {
    const float llr = input[3 * i];
    const float excess = llr - std::clamp(llr, -255 / steps, 255 / steps);
    ASSERT_EQ(std::lrint((soft[3 * i] / scale.output_gain - excess) * steps), expected[i]) << i;
  }
}

TEST_P(EveryInstructionSet, TurboEqualsItsScalarModel) {
  const std::string target = hwy::TargetName(GetParam());
  const std::size_t lanes = GetParam() == HWY_SCALAR ? 1 : target.starts_with("AVX") ? 16 : 8;
  for (const char* name : {"lte-turbo:k=40", "lte-turbo:k=504", "lte-turbo:k=2112"}) {
    const Code code = Code::parse(name);
    const Bits word = encode(code, random_bits(code.k(), 35));
    // From frames that fail to frames that saturate.
    for (const double sigma : {1.5, 1.1, 0.3}) {
      SCOPED_TRACE(code.name() + ", sigma " + std::to_string(sigma));
      const auto llrs = through_awgn({.variables = code.n(), .rows = {{}}}, word, sigma, 36).llrs;
      expect_turbo_model(code, llrs, Algorithm::max_log_map, lanes);
      expect_turbo_model(code, llrs, Algorithm::log_map, lanes);
    }
  }
}

TEST_P(EveryInstructionSet, IsTheOneThatDevicesReports) {
  for (const DeviceInfo& device : devices()) {
    if (device.name != "cpu") continue;
    EXPECT_TRUE(device.description.starts_with(hwy::TargetName(GetParam()))) << device.description;
  }
}

}  // namespace
}  // namespace parifold::test
