#include "conformance/matrices/every_kernel.hpp"

#include <algorithm>
#include <cmath>

#include "core/option_names.hpp"
#include "parifold/devices.hpp"

namespace parifold::test {

void PrintTo(const KernelChoice& choice, std::ostream* out) {
  *out << choice.device << "_" << choice.kernel << (choice.exact() ? "_f32" : "");
}

void EveryKernel::SetUp() {
  if (const auto reason = why_missing(GetParam().device)) GTEST_SKIP() << *reason;
}

namespace {

DecoderOptions on_kernel(const KernelChoice& choice, DecoderOptions options) {
  options.device = choice.device;
  options.kernel = choice.kernel;
  options.precision = choice.precision;
  return options;
}

std::string objection_of(const KernelChoice& choice, const Code& code,
                         const DecoderOptions& options) {
  const std::vector<KernelInfo> kernels = list_kernels(code, on_kernel(choice, options));
  return std::ranges::find(kernels, choice.kernel, &KernelInfo::name)->objection;
}

}  // namespace

Decoder EveryKernel::decoder(const Code& code, DecoderOptions options) {
  if (const std::string reason = objection_of(GetParam(), code, options); !reason.empty()) {
    [&] { GTEST_SKIP() << reason; }();
    // GoogleTest takes this exception to mean that the result is already reported.
    throw testing::AssertionException({testing::TestPartResult::kSkip, "", 0, ""});
  }
  return Decoder(code, on_kernel(GetParam(), std::move(options)));
}

bool EveryKernel::takes(const Code& code, const DecoderOptions& options) {
  return objection_of(GetParam(), code, options).empty();
}

std::vector<DecoderOptions> EveryKernel::its_methods(int iterations) {
  const Code code(wifi_matrix());
  std::vector<DecoderOptions> methods = every_method(iterations);
  std::erase_if(methods, [&](const DecoderOptions& options) { return !takes(code, options); });
  return methods;
}

INSTANTIATE_TEST_SUITE_P(
    Conformance, EveryKernel,
    testing::Values(KernelChoice{"reference", "scalar", Precision::f32},
                    KernelChoice{"cpu", "frames-in-lanes", Precision::automatic},
                    KernelChoice{"cpu", "frames-in-lanes", Precision::f32},
                    KernelChoice{"cpu", "checks-in-lanes", Precision::automatic},
                    KernelChoice{"cpu", "checks-in-lanes", Precision::f32},
                    KernelChoice{"cpu", "circulants-in-lanes", Precision::automatic},
                    KernelChoice{"cuda", "circulants-in-threads", Precision::automatic},
                    KernelChoice{"cuda", "on-chip", Precision::automatic},
                    KernelChoice{"cuda", "on-chip", Precision::f32},
                    KernelChoice{"cuda", "streamed", Precision::automatic},
                    KernelChoice{"cuda", "streamed", Precision::f32},
                    KernelChoice{"opencl", "circulants-in-threads", Precision::automatic},
                    KernelChoice{"opencl", "streamed", Precision::automatic},
                    KernelChoice{"opencl", "streamed", Precision::f32}),
    [](const auto& choice) {
      std::string name = testing::PrintToString(choice.param);
      std::ranges::replace(name, '-', '_');
      return name;
    });

std::vector<DecoderOptions> every_method(int iterations) {
  std::vector<DecoderOptions> methods;
  for (const Algorithm algorithm :
       {Algorithm::sum_product, Algorithm::min_sum, Algorithm::adaptive_min_sum}) {
    for (const Schedule schedule : {Schedule::layered, Schedule::flooding}) {
      methods.push_back({.iterations = iterations, .algorithm = algorithm, .schedule = schedule});
    }
  }
  return methods;
}

std::string method_name(const DecoderOptions& options) {
  return std::string(name_of(options.schedule)) + " " + name_of(options.algorithm);
}

const ParityChecks& wifi_matrix() {
  static const ParityChecks matrix = checks_of(Code::parse(example("wifi_648.alist")));
  return matrix;
}

void expect_truthful(const ParityChecks& matrix, std::span<const std::uint8_t> syndromes,
                     const Decoded& decoded, int iterations) {
  const auto finite = [](float value) { return std::isfinite(value); };
  ASSERT_TRUE(std::ranges::all_of(decoded.soft, finite));
  ASSERT_TRUE(std::ranges::all_of(decoded.extrinsic, finite));
  ASSERT_TRUE(std::ranges::equal(decoded.bits, decoded.soft,
                                 [](auto bit, float llr) { return (bit != 0) == (llr < 0); }));
  const std::size_t checks = matrix.rows.size();
  const Bits reached = syndromes_of(matrix, decoded.bits);
  const Bits wanted = syndromes.empty() ? Bits(reached.size()) : unpack(syndromes, checks);

  for (std::size_t frame = 0; frame < decoded.outcomes.size(); ++frame) {
    const auto soft = std::span(decoded.soft).subspan(frame * matrix.variables, matrix.variables);
    std::uint32_t unsatisfied = 0;
    for (std::size_t row = 0; row < checks; ++row) {
      const bool undecided =
          std::ranges::any_of(matrix.rows[row], [&](auto v) { return soft[v] == 0; });
      unsatisfied +=
          undecided || reached[frame * checks + row] != wanted[frame * checks + row] ? 1 : 0;
    }
    const Outcome& outcome = decoded.outcomes[frame];
    ASSERT_EQ(outcome.unsatisfied, unsatisfied) << "frame " << frame;
    ASSERT_EQ(outcome.ok, unsatisfied == 0 && std::ranges::count(soft, 0.0F) == 0)
        << "frame " << frame;
    ASSERT_GE(outcome.iterations, unsatisfied == 0 ? 1 : iterations) << "frame " << frame;
    ASSERT_LE(outcome.iterations, iterations) << "frame " << frame;
  }
}

}  // namespace parifold::test
