#include "codes/graph/row_order.hpp"

#include <gmock/gmock.h>

#include "codes/code_access.hpp"
#include "codes/standards/standard_code.hpp"
#include "plan/qc/qc_plan.hpp"
#include "support/frames.hpp"

namespace parifold::test {
namespace {

using testing::ElementsAre;

TEST(RowOrder, TakesLowDegreesFirstAndLetsSeveralPuncturedVariablesWait) {
  const Code code({.variables = 8, .rows = {{0, 1, 2}, {0, 3, 4, 5, 6}, {1, 6, 7}, {2, 3, 5, 7}}});
  const SparseMatrix& matrix = model_of(code).ldpc().matrix();
  EXPECT_THAT(order_rows(matrix, std::array{0U, 1U}), ElementsAre(2, 3, 1, 0));
  EXPECT_THAT(order_rows(matrix, {}), ElementsAre(0, 1, 2, 3));
}

TEST(RowOrder, IsThatOfTheUnrolledKernelForEveryNumberOfNrsRows) {
  for (const auto& [graph, most] : {std::pair(1, 46), {2, 42}}) {
    for (int rows = 4; rows <= most; ++rows) {
      const std::string name =
          "nr-ldpc:z=8,bg=" + std::to_string(graph) + ",rows=" + std::to_string(rows);
      const StandardLdpc& code = *model_of(Code::parse(name)).standard();
      EXPECT_TRUE(plan_unrolled_qc({code.matrix(), code.row_order(), {}, 65536})) << name;
    }
  }
}

// Two rows that have changed places hide the circulants.
TEST(RowOrder, SavesIterationsOnAUsersMatrixWithPuncturedVariables) {
  const Code nr = Code::parse("nr-ldpc:bg=2,z=16");
  const std::vector<float> llrs = received(nr, valid_messages(nr, 200, 1), 1.4, 2);
  const auto mean_iterations = [&](bool is_marked, bool is_quasi_cyclic) {
    ParityChecks matrix = checks_of(nr);
    if (!is_quasi_cyclic) std::swap(matrix.rows[0], matrix.rows[17]);
    matrix.punctured = positions_from(0, is_marked ? 32 : 0);
    std::vector<float> all(200 * nr.n());
    for (std::size_t i = 0; i < llrs.size(); ++i) all[i + (i / nr.sent() + 1) * 32] = llrs[i];
    Decoder decoder(Code(matrix), {.device = "cpu", .input_all = true});
    std::vector<Outcome> outcomes(200);
    decoder.decode({.llrs = all}, {.outcomes = outcomes});
    double sum = 0;
    for (const Outcome& outcome : outcomes) sum += outcome.iterations;
    return sum / 200;
  };
  for (const bool is_quasi_cyclic : {false, true})
    EXPECT_LT(mean_iterations(true, is_quasi_cyclic), mean_iterations(false, is_quasi_cyclic) - 0.3)
        << is_quasi_cyclic;
}

}  // namespace
}  // namespace parifold::test
