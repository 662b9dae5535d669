#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "codes/code_access.hpp"
#include "codes/ldpc_code.hpp"
#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

using testing::HasSubstr;

struct Pinned {
  std::string name;
  std::string by_default;
  std::string at_10000;
};

// Users have these matrices. A change that alters one is wrong, whatever else it improves.
const std::vector<Pinned> kVersion1 = {
    {"long:rate=0.02", "2007e677e76bfe8a", "06d55261f3badd13"},
    {"long:rate=0.05", "e92451885f6f7fc1", "69e15aafdd593b21"},
    {"long:rate=0.1", "e74dcf2079a4a63b", "cfb09cc32ff72359"},
    {"long:rate=1/2", "76ff4928a5e5efb8", "4739c4add6acfb5f"},
    {"long:rate=0.5,channel=bsc", "1791e19732171e6d", "d40fdc7b3339f9ac"},
    {"long:rate=0.55", "d4e4b1840f6e57fa", "f4df38c829d791cf"},
    {"long:rate=0.6", "ed179d0c5474ac4a", "ba82b1ccae570b85"},
    {"long:rate=0.65", "52795699214b1766", "1ce38afac1907f66"},
    {"long:rate=0.7", "c8fefb60d8e6bf70", "a17cbd869309fddf"},
    {"long:rate=0.75", "5c51a1c72f68d17b", "743986a801ebd005"},
    {"long:rate=0.8", "043234240203c77c", "dfd9034d56703b10"},
    {"long:rate=0.9", "bb5d8681f1f0b8d2", "1c5a0856f079712f"},
};

TEST(LongCode, IsTheSameMatrixInEveryRelease) {
  for (const auto& [name, by_default, at_10000] : kVersion1) {
    EXPECT_EQ(Code::parse(name).fingerprint(), by_default) << name;
    EXPECT_EQ(Code::parse(name + ",n=10000").fingerprint(), at_10000) << name;
  }
  EXPECT_EQ(Code::parse("long:rate=0.8,n=123456,seed=7").fingerprint(), "65fc48841cfaf56f");
  EXPECT_EQ(Code::parse("long:rate=1/2,n=4000000").fingerprint(), "06463c78803c42ee");
  EXPECT_EQ(Code::parse("long:version=1,seed=1,n=10000,channel=awgn,rate=0.5").fingerprint(),
            kVersion1[3].at_10000);
  EXPECT_EQ(Code::parse("long:rate=1/2,channel=bsc,n=10000").fingerprint(), kVersion1[4].at_10000);
}

TEST(LongCode, OfVersion2IsTheSameMatrixInEveryRelease) {
  for (const auto& [name, fingerprint] : std::vector<std::pair<std::string, std::string>>{
           {"long:rate=0.033", "cd326b17607fc33a"},
           {"long:rate=0.25", "d347c9239dfc3ba7"},
           {"long:rate=0.6,channel=awgn", "ae8019c47fd0282e"},
           {"long:rate=0.85", "0a38d16004ddf8a4"},
           {"long:rate=0.955", "51099e3422686e45"},
           {"long:rate=0.1,version=2", "eab5fc083abed18a"},
           {"long:rate=0.2,channel=bsc", "d100a30562cfc58d"}})
    EXPECT_EQ(Code::parse(name + ",n=10000").fingerprint(), fingerprint) << name;
}

TEST(LongCode, HasItsRateAndAboutItsLength) {
  for (const Pinned& pinned : kVersion1) {
    const Code code = Code::parse(pinned.name + ",n=12345");
    const std::string rate = pinned.name.substr(pinned.name.find('=') + 1);
    EXPECT_DOUBLE_EQ(code.rate(), rate == "1/2" ? 0.5 : std::stod(rate));
    EXPECT_NEAR(code.n(), 12345, 300) << pinned.name;
  }
}

TEST(LongCode, HasNoCycleOf4) {
  for (const Pinned& pinned : {kVersion1[0], kVersion1[3], kVersion1.back()}) {
    const Code code = Code::parse(pinned.name);
    // The lanes of a block are alike, so the first check of each is enough.
    const SparseMatrix& rows = model_of(code).ldpc().matrix();
    const SparseMatrix columns = rows.transposed();
    for (std::size_t row = 0; row < rows.rows(); row += model_of(code).quasi_cyclic()->z) {
      std::set<std::uint32_t> met;
      for (const std::uint32_t variable : rows.row(row)) {
        for (const std::uint32_t other : columns.row(variable))
          ASSERT_TRUE(other == row || met.insert(other).second) << pinned.name << ", row " << row;
      }
    }
  }
}

TEST(LongCode, RefusesWhatItDoesNotHave) {
  for (const auto& [name, cause] : std::vector<std::pair<std::string, std::string>>{
           {"long:rate=0.85,version=1", "version 1 has only the rates 0.5, 0.55"},
           {"long:rate=0.999", "from 0.005 to 0.99"},
           {"long:rate=0.1,channel=bec", "awgn or bsc, not 'bec'"},
           {"long:rate=0.1,n=9999", "from 10000 to 4194304"},
           {"long:rate=0.1,version=3", "only the versions 1 and 2"},
           {"long", "rate"}})
    EXPECT_THAT(refusal_of([&, &name = name] { Code::parse(name); }), HasSubstr(cause));
}

// The answer is that of xxh64sum, for the bytes that the manual lists.
TEST(Fingerprint, IsTheDocumentedHash) {
  EXPECT_EQ(Code({.variables = 4, .rows = {{2, 1, 0}, {2, 3}}, .punctured = {3}}).fingerprint(),
            "be63f13ae9a3e315");
  EXPECT_EQ(Code::parse("wifi:n=648,rate=1/2").fingerprint(),
            Code::parse(example("wifi_648.alist")).fingerprint());
  EXPECT_EQ(Code::parse("lte-turbo:k=40").fingerprint(), "");
}

TEST(Adaptation, ChoosesTheSamePositionsInEveryRelease) {
  const Code mother = Code::parse("long:rate=0.7,n=100000");
  EXPECT_EQ(mother.adapted({.rate = 0.68}).fingerprint(), "5e514f61064387a2");
  EXPECT_EQ(mother.adapted({.rate = 0.73, .seed = 5}).fingerprint(), "f511abba8f5d4244");
  EXPECT_EQ(mother.adapted({.rate = 0.71, .positions = 10000}).fingerprint(), "765020dc17a69998");
  EXPECT_EQ(Code::parse("nr-ldpc:bg=1,z=8").adapted({.rate = 0.3, .positions = 50}).fingerprint(),
            "f12993a03ca1b5e0");
}

TEST(Adaptation, ReachesTheRateAndAccountsForEveryVariable) {
  for (const char* name :
       {"long:rate=1/2,n=70000", "wimax:n=2304,rate=1/2", "nr-ldpc:bg=1,z=64,rows=24"}) {
    const Code mother = Code::parse(name);
    for (const double rate : {0.4, 0.5, 0.6}) {
      for (const auto positions :
           {std::optional<std::size_t>(), std::optional(mother.sent() / 4)}) {
        const Code code = mother.adapted({.rate = rate, .positions = positions});
        EXPECT_NEAR(code.rate(), rate, 1.0 / static_cast<double>(code.sent())) << name;
        EXPECT_EQ(code.sent(), positions ? mother.sent() - *positions : code.sent());
        std::vector<std::uint32_t> all = code.punctured_positions();
        EXPECT_EQ(code.leaked_bits(), code.m() - all.size());
        EXPECT_EQ(code.k(), mother.k() - code.shortened_positions().size());
        std::ranges::copy(code.shortened_positions(), std::back_inserter(all));
        std::ranges::copy(model_of(code).sent_positions(), std::back_inserter(all));
        EXPECT_EQ(all.size(), mother.n());
        EXPECT_EQ(std::set(all.begin(), all.end()).size(), mother.n());
      }
    }
  }
}

TEST(Adaptation, GivesNoCheckTwoPuncturedVariablesWhileItCan) {
  const Code code = Code::parse("long:rate=0.7,n=70000").adapted({.rate = 0.76});
  const auto punctured = code.punctured_positions();
  for (const auto& row : checks_of(code).rows) {
    ASSERT_LE(std::ranges::count_if(
                  row, [&](auto v) { return std::ranges::binary_search(punctured, v); }),
              1);
  }
}

TEST(Adaptation, RefusesWhatCannotBeDone) {
  const Code wifi = Code::parse("wifi:n=648,rate=1/2");
  EXPECT_THAT(refusal_of([&] { wifi.adapted({.rate = 1}); }), HasSubstr("below 1, not 1"));
  EXPECT_THAT(refusal_of([&] { wifi.adapted({.rate = 1e-9}); }), HasSubstr("no message bit"));
  EXPECT_THAT(refusal_of([&] { wifi.adapted({.rate = 0.6, .positions = 5}); }),
              HasSubstr("at least 108"));
  EXPECT_THAT(refusal_of([&] { wifi.adapted({.rate = 0.55}).adapted({.rate = 0.6}); }),
              HasSubstr("adapted already"));
  EXPECT_THAT(refusal_of([&] { Code::parse("lte-turbo:k=40").adapted({.rate = 0.4}); }),
              HasSubstr("turbo"));
}

TEST(Syndrome, LeaksNoLessThanItsRankOnTheSentBits) {
  // The punctured columns are equal, so they hide one bit between them, not two.
  const Code twins(
      {.variables = 6, .rows = {{0, 1, 4, 5}, {1, 2, 4, 5}, {2, 3}}, .punctured = {4, 5}});
  EXPECT_GE(twins.leaked_bits(), 2);
  const Code chain(
      {.variables = 6, .rows = {{0, 1, 4}, {1, 2, 4, 5}, {2, 3}}, .punctured = {4, 5}});
  EXPECT_EQ(chain.leaked_bits(), 1);
}

TEST(Syndrome, OfCirculantsIsThatOfTheirRows) {
  for (const char* name : {"long:rate=0.9,n=10000", "ccsds-c2", "dvb-s2:n=16200,rate=1/2"}) {
    const Code code = Code::parse(name);
    const Bits words = random_bits(2 * code.n(), 70);
    std::vector<std::uint8_t> syndromes(2 * packed_bytes(code.m()), 0xFF);
    Encoder(code).syndrome(pack(words, code.n()), syndromes);
    EXPECT_EQ(syndromes, pack(syndromes_of(checks_of(code), words), code.m())) << name;
  }
}

}  // namespace
}  // namespace parifold::test
