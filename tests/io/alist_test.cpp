#include <gmock/gmock.h>

#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Rows = std::vector<std::vector<std::uint32_t>>;

Code parse(const std::string& text, Orientation orientation = Orientation::automatic) {
  const TemporaryFolder folder;
  return Code::parse(folder.write("h.alist", text), {.orientation = orientation});
}

// Column 3 and row 3 are empty.
const Rows kRows = {{0, 1, 3}, {1, 4}, {}};
const std::string kHeader = "5 3\n2 3\n1 2 0 1 1\n3 2 0\n";
const std::string kPadded = kHeader + "1 0\n1 2\n0 0\n1 0\n2 0\n1 2 4\n2 5 0\n0 0 0\n";

TEST(Alist, ReadsEveryDialectAlike) {
  const std::vector<std::pair<std::string, std::string>> dialects = {
      {"padded", kPadded},
      {"unpadded, blank lines", kHeader + "1\n1 2\n\n1\n2\n1 2 4\n2 5\n\n"},
      {"unpadded, lone zeros", kHeader + "1\n1 2\n0\n1\n2\n1 2 4\n2 5\n0"},
      {"first half only", kHeader + "1\n2 1\n0\n1\n2"},
      {"wrapped degrees", "5 3\n2 3\n1 2 0\n1 1\n3\n2 0\n1\n1 2\n1\n2\n"},
      {"decorated",
       "\xEF\xBB\xBF# a=b\r\n\r\n 5\t3 \r\n2 3\r\n# c\r\n1 2 0 1 1\r\n3 2 0 # "
       "rows\r\n1\r\n2\t1\r\n1\r\n2\r\n4 1 2\r\n5 2"},
      {"on one line", "5 3 2 3 1 2 0 1 1 3 2 0 1 0 1 2 0 0 1 0 2 0 1 2 4 2 5 0 0 0 0"},
      {"wrapped lists", kHeader + "1 1\n2 1 2 1\n2 4 2\n5"},
      {"no-break spaces", kHeader + "1\n1\u00A02\n1\u00A0\n\u00A02"},
      {"old Mac", "5 3\r2 3\r1 2 0 1 1\r3 2 0\r1\r1 2\r1\r2\r"},
      {"rows first", "# rows first\n3 5\n3 2\n3 2 0\n1 2 0 1 1\n1 2 4\n2 5\n0\n1\n1 2\n0\n1\n2\n"},
      {"rows first with keys",
       "#ec=0\n#e=0\n#by=me\n3 5\nnever read\n3 2 0\n1 2 0 1 1\n1 2 4\n2 5\n"}};
  for (const auto& [name, text] : dialects) {
    const Code code = parse(text);
    EXPECT_EQ(code.n(), 5) << name;
    EXPECT_EQ(code.sent(), 5) << name;
    EXPECT_EQ(checks_of(code).rows, kRows) << name;
  }
}

TEST(Alist, PuncturesTheLastVariables) {
  EXPECT_THAT(checks_of(parse("#e=2\n" + kPadded)).punctured, ElementsAre(3, 4));
}

TEST(Alist, TakesAnOverrideOfTheOrientation) {
  EXPECT_EQ(checks_of(parse(kPadded, Orientation::rows_first)).rows,
            (Rows{{0}, {0, 1}, {}, {0}, {1}}));
}

TEST(Alist, NamesThePlaceAndCauseOfAFault) {
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"", "the file is empty"},
      {"5 3 4\n", "line 1: a non-binary alist (field size 4)"},
      {"5\n", "line 1: an alist file starts with two sizes"},
      {"5 -3\n", "line 1: '-3' is not a whole number"},
      {"0 3\n", "line 1: a matrix has 1 to"},
      {"2000000000 3\n", "line 1: a matrix has 1 to"},
      {"60000000 3\n1 1\n1 1\n", "line 3: the file ends after 2 of the 60000000 column degrees"},
      {"5 3\n2 3\n1 2 0 1 1 1\n", "line 3: expected 5 column degrees"},
      {"5 3\n2 3\n1 4 0 1 1\n", "line 3: column 2 has degree 4, but there are only 3 rows"},
      {"5 3\n2 3\n1 2 0 1 1\n3 2 1\n",
       "line 4: the column degrees add up to 5, but the row degrees to 6"},
      {kHeader + "1\n1 2\n", "line 6: the file ends before column 4 of 5"},
      {kHeader + "1\n1\n", "line 6: column 2 lists 1 rows, but its degree is 2"},
      {kHeader + "1\n1 4\n", "line 6: column 2 lists row 4, but there are only 3"},
      {kHeader + "1\n1 1\n", "line 6: column 2 lists row 1 twice"},
      {kHeader + "1\n1 2\n1\n1\n", "row 1 has degree 3, but 4 columns list it"},
      {kHeader + "1\n1 2\n1\n2\n1 2 4\n", "line 9: the file ends before row 2 of 3"},
      {kHeader + "1\n1 2\n1\n2\n1 2 3\n2 5\n",
       "line 9: row 1 lists column 3, but column 3 does not list row 1"},
      {kHeader + "1\n1 2\n1\n2\n1 2 5\n2 4\n",
       "line 9: row 1 does not list column 4, but column 4 lists row 1"},
      {kPadded + "1 2\n", "line 13: more lists follow the last row"},
      {"#ec=3\n" + kPadded, "line 1: erased checks (#ec=3)"},
      {"#e=5\n" + kPadded, "#e=5 leaves none"},
      {"#e=some\n" + kPadded, "line 1: 'some' is not a whole number"}};
  for (const auto& fault : faults) {
    EXPECT_THAT(refusal_of([&] { parse(fault.first); }), HasSubstr("h.alist: " + fault.second));
  }
}

TEST(Alist, IsSavedInStandardOrderWithPadding) {
  const TemporaryFolder folder;
  Code({.variables = 5, .rows = kRows}).save(folder.path("h.alist"));
  EXPECT_EQ(read_text(folder.path("h.alist")), kPadded);
}

TEST(Alist, SurvivesSavingInAnyShape) {
  const TemporaryFolder folder;
  for (const std::size_t checks : {7, 20, 31}) {
    ParityChecks matrix = random_matrix(20, checks, {0, 3, 1}, 1);
    matrix.punctured = {18, 19};
    Code(matrix).save(folder.path("h.alist"));
    const ParityChecks read = checks_of(Code::parse(folder.path("h.alist")));
    EXPECT_EQ(read.rows, matrix.rows);
    EXPECT_EQ(read.punctured, matrix.punctured);
  }
}

// Neither order says that it is the one.
TEST(Alist, WithTheSmallerSizeFirstIsReadOnlyIfOneOrderHasNoMessage) {
  const std::string independent = "2 3\n2 2\n2 2\n1 2 1\n1 2\n2 3\n";
  EXPECT_EQ(checks_of(parse(independent)).rows, (Rows{{0, 1}, {1, 2}}));
  const std::string redundant = "2 3\n3 2\n3 3\n2 2 2\n1 2 3\n1 2 3\n";
  EXPECT_THAT(refusal_of([&] { parse(redundant); }), HasSubstr("give --orientation"));
  EXPECT_EQ(parse(redundant, Orientation::columns_first).n(), 2);
  EXPECT_EQ(parse("# columns first\n" + redundant).n(), 2);
  EXPECT_EQ(parse("#e=0\n" + redundant).n(), 3);
}

}  // namespace
}  // namespace parifold::test
