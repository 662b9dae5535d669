#include "codes/graph/peeling.hpp"

#include <gtest/gtest.h>

#include "codes/code_access.hpp"
#include "codes/ldpc_code.hpp"
#include "support/frames.hpp"

namespace parifold::test {
namespace {

// The erasure thresholds of these ensembles are 0.429, 0.383 and 0.307.
TEST(Peeling, NeedsAllButTheErasureThresholdOfARegularCode) {
  for (const auto& [degree, threshold] : {std::pair(3U, 0.429), {4U, 0.383}, {6U, 0.307}}) {
    const Code code(random_matrix(20'000, 10'000, {degree}, 1));
    EXPECT_NEAR(model_of(code).ldpc().information_needed(), 1 - threshold, 0.012) << degree;
  }
}

}  // namespace
}  // namespace parifold::test
