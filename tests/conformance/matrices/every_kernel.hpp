// The conformance suite: each test here runs on every kernel of every device.
#pragma once

#include <gtest/gtest.h>

#include <ostream>

#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {

struct KernelChoice {
  std::string device;
  std::string kernel;
  Precision precision;

  // Whether its state is in float32, whatever it was asked for.
  bool exact() const { return precision == Precision::f32; }
  // Whether it keeps even the posteriors of this method in 8 bits.
  bool in_bytes(const DecoderOptions& options) const {
    return kernel == "circulants-in-lanes" && options.algorithm != Algorithm::sum_product &&
           options.schedule == Schedule::layered;
  }
};

void PrintTo(const KernelChoice& choice, std::ostream* out);  // NOLINT(*-identifier-naming)

class EveryKernel : public testing::TestWithParam<KernelChoice> {
 protected:
  void SetUp() override;

  // If the kernel does not take the code with these options, this ends the test as skipped.
  static Decoder decoder(const Code& code, DecoderOptions options = {});
  // Whether it does, for a test that goes on to other codes.
  static bool takes(const Code& code, const DecoderOptions& options = {});
  // Those of `every_method` that the kernel has.
  static std::vector<DecoderOptions> its_methods(int iterations);
};

// Both algorithms with both schedules.
std::vector<DecoderOptions> every_method(int iterations);
std::string method_name(const DecoderOptions& options);

// Rate 1/2. At sigma 0.85 about half of its frames fail.
const ParityChecks& wifi_matrix();

// Checks what an outcome claims against the soft output, the matrix and the syndromes.
void expect_truthful(const ParityChecks& matrix, std::span<const std::uint8_t> syndromes,
                     const Decoded& decoded, int iterations);

}  // namespace parifold::test
