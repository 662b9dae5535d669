#include <gmock/gmock.h>

#include <random>

#include "codes/graph/quasi_cyclic.hpp"
#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

// Without an extension, so that only the content can tell the format.
Code saved_and_read(const Code& code, const std::string& extension) {
  const TemporaryFolder folder;
  code.save(folder.path("h." + extension));
  std::filesystem::rename(folder.path("h." + extension), folder.path("h"));
  return Code::parse(folder.path("h"));
}

TEST(MatrixFiles, RandomMatricesSurviveEveryFormat) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 150; ++trial) {
    // Tiny ones look most like another format.
    const std::size_t most = trial < 100 ? 4 : 40;
    ParityChecks matrix{.variables = 1 + random() % most};
    matrix.rows.resize(1 + random() % most);
    const auto density = random() % 5;
    for (auto& row : matrix.rows) {
      for (std::uint32_t column = 0; column < matrix.variables; ++column) {
        if (random() % 4 < density) row.push_back(column);
      }
    }
    const Code code(matrix);
    for (const char* const extension : {"alist", "mtx", "npz"}) {
      const ParityChecks read = checks_of(saved_and_read(code, extension));
      ASSERT_EQ(read.variables, matrix.variables) << trial << ' ' << extension;
      ASSERT_EQ(read.rows, matrix.rows) << trial << ' ' << extension;
    }
  }
}

TEST(MatrixFiles, RandomCirculantsSurviveWithTheirPuncturedBlocks) {
  std::mt19937 random(2);
  for (int trial = 0; trial < 60; ++trial) {
    const std::array<std::uint32_t, 3> primes = {7, 11, 13};
    QuasiCyclic form{.z = primes[random() % 3],
                     .columns = static_cast<std::uint32_t>(2 + random() % 4)};
    form.rows.resize(form.columns - 1);
    for (auto& row : form.rows) {
      for (std::uint32_t column = 0; column < form.columns; ++column) {
        if (random() % 3 != 0)
          row.push_back({column, static_cast<std::uint32_t>(random() % form.z)});
      }
    }
    ParityChecks matrix{.variables = form.variables()};
    for (std::size_t check = 0; check < form.checks(); ++check)
      form.list_variables(check / form.z, check % form.z, matrix.rows.emplace_back());
    for (std::uint32_t lane = 0; trial % 2 == 0 && lane < form.z; ++lane)
      matrix.punctured.push_back(form.z + lane);
    const Code code(matrix);
    ASSERT_EQ(saved_and_read(code, "qc").fingerprint(), code.fingerprint()) << trial;
  }
}

}  // namespace
}  // namespace parifold::test
