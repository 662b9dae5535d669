#include <gmock/gmock.h>

#include <bitset>
#include <nlohmann/json.hpp>
#include <sstream>

#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

// By the definition: the columns that depend on the columns after them.
std::vector<std::uint32_t> dependent_columns(const ParityChecks& matrix) {
  using Column = std::bitset<1024>;
  std::vector<Column> columns(matrix.variables);
  for (std::size_t row = 0; row < matrix.rows.size(); ++row) {
    for (const auto column : matrix.rows[row]) columns[column][row] = true;
  }
  std::vector<Column> basis(matrix.rows.size());
  std::vector<std::uint32_t> dependent;
  for (auto column = static_cast<std::uint32_t>(columns.size()); column-- > 0;) {
    Column rest = columns[column];
    std::size_t row = 0;
    for (; row < basis.size() && (!rest[row] || basis[row].any()); ++row) {
      if (rest[row]) rest ^= basis[row];
    }
    if (row < basis.size()) {
      basis[row] = rest;
    } else {
      dependent.insert(dependent.begin(), column);
    }
  }
  return dependent;
}

ParityChecks lifted(const std::string& table, int z) {
  ParityChecks matrix{.variables = static_cast<std::size_t>(24 * z)};
  std::istringstream lines(table);
  for (std::string line; std::getline(lines, line);) {
    for (int i = 0; i < z && !line.starts_with('#'); ++i) {
      auto& row = matrix.rows.emplace_back();
      std::istringstream shifts(line);
      for (int block = 0, shift = 0; shifts >> shift; ++block) {
        if (shift >= 0) row.push_back(static_cast<std::uint32_t>(block * z + (i + shift) % z));
      }
    }
  }
  return matrix;
}

TEST(Encoder, EncodesAHammingCodeAsWorkedByHand) {
  const Code code({.variables = 7, .rows = {{0, 1, 3, 4}, {0, 2, 3, 5}, {1, 2, 3, 6}}});
  EXPECT_THAT(code.message_positions(), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(encode(code, {1, 0, 1, 1}), ElementsAre(1, 0, 1, 1, 0, 1, 0));
}

// The answer is from the encoder of tavildar/LDPC.
TEST(Encoder, EncodesTheExampleMatrixAsWifiDoes) {
  const std::string message =
      "f1cccf0d82df53633e51fd65216e2f7a4fa3fdc245369c18a570e1c647ba0900f58a7efaa9d0a75a1";
  const std::string parity =
      "ffd4fc6b4caf830f42f718e4a133a63914d8e10dd2e48f8f6b401350605a529ef1f2dece435b77e4e";
  EXPECT_EQ(encode(Code::parse(example("wifi_648.alist")), from_hex(message + "0", 324)),
            from_hex(message + parity, 648));
}

TEST(Encoder, ReproducesEveryWifiVectorFromTheMatrixAlone) {
  SKIP_WITHOUT_TEST_DATA();
  std::istringstream lines(read_text(test_data("vectors/wifi.jsonl")));
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    const auto vector = nlohmann::json::parse(line);
    const Code code(lifted(read_text(test_data("standards") / vector["table"].get<std::string>()),
                           vector["Z"]));
    EXPECT_EQ(encode(code, from_hex(vector["in"], vector["K"])),
              from_hex(vector["out"], vector["N"]))
        << vector["table"];
  }
  EXPECT_GE(count, 12);
}

TEST(Encoder, TakesPivotsFromTheLastColumnBackward) {
  unsigned seed = 0;
  // Sparse and dense, redundant (even columns), overcomplete, and with empty columns.
  for (const ParityChecks& matrix :
       {random_matrix(700, 350, {3}, 1), random_matrix(129, 64, {4, 2}, 2),
        random_matrix(1500, 900, {300}, 3), random_matrix(200, 300, {0, 1, 2, 0}, 4),
        random_matrix(64, 1, {1}, 5)}) {
    const Code code(matrix);
    EXPECT_THAT(code.message_positions(), ElementsAreArray(dependent_columns(matrix)));
    const Bits message = random_bits(code.k(), ++seed);
    const Bits word = encode(code, message);
    EXPECT_EQ(syndromes_of(matrix, word), Bits(code.m()));
    for (std::size_t i = 0; i < message.size(); ++i)
      ASSERT_EQ(word[code.message_positions()[i]], message[i]);
  }
}

TEST(Encoder, WorksAtItsLimitAndPointsToSyndromesPastIt) {
  const ParityChecks largest = random_matrix(65536, 4000, {3}, 6);
  const Code code(largest);
  EXPECT_FALSE(code.k_is_bound());
  EXPECT_EQ(syndromes_of(largest, encode(code, random_bits(code.k(), 7))), Bits(4000));

  const ParityChecks matrix = random_matrix(65537, 4000, {2}, 8);
  const Code larger(matrix);
  EXPECT_TRUE(larger.k_is_bound());
  EXPECT_EQ(larger.k(), 61537);
  EXPECT_THAT(refusal_of([&] { encode(larger, Bits(larger.k())); }),
              HasSubstr("use syndrome decoding"));

  const Bits words = random_bits(3 * larger.n(), 9);
  std::vector<std::uint8_t> syndromes(1500);
  Encoder(larger).syndrome(pack(words, larger.n()), syndromes);
  EXPECT_EQ(unpack(syndromes, 4000), syndromes_of(matrix, words));
}

TEST(Code, RefusesAMatrixThatMakesNoSense) {
  const auto refusal = [](const ParityChecks& matrix) {
    return refusal_of([&] { return Code(matrix); });
  };
  EXPECT_THAT(refusal({.variables = 3, .rows = {{0, 3}}}), HasSubstr("row 0 holds variable 3"));
  EXPECT_THAT(refusal({.variables = 3, .rows = {{0}, {1, 2, 1}}}),
              HasSubstr("row 1 holds variable 1 twice"));
  EXPECT_THAT(refusal({.variables = 3}), HasSubstr("not 0 rows"));
  EXPECT_THAT(refusal({.variables = 2, .rows = {{0}}, .punctured = {2}}),
              HasSubstr("variable 2 is punctured"));
  EXPECT_THAT(refusal({.variables = 2, .rows = {{0}}, .punctured = {0, 1}}),
              HasSubstr("every variable"));
}

}  // namespace
}  // namespace parifold::test
