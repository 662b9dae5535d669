// The standard LDPC codes: their encoders against other people's, and their names.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "codes/code_access.hpp"
#include "codes/graph/quasi_cyclic.hpp"
#include "core/bits.hpp"
#include "support/frames.hpp"
#include "support/named_codes.hpp"
#include "support/vectors.hpp"

namespace parifold::test {
namespace {

using testing::HasSubstr;

void expect_vector(const std::string& name, const nlohmann::json& vector) {
  const Code code = Code::parse(name);
  const std::string out = vector["out"];
  ASSERT_EQ(out.size(), 2 * packed_bytes(code.sent())) << name;
  EXPECT_TRUE(encode(code, from_hex(vector["in"], code.k())) == from_hex(out, code.sent())) << name;
}

std::string rate_of(const nlohmann::json& vector) { return vector["rate"]; }

TEST(LdpcCodes, EncodeTheVectorsOfWifiWimaxAndDvb) {
  SKIP_WITHOUT_TEST_DATA();
  std::size_t count = 0;
  for (const std::string family : {"wifi", "wimax", "dvb-s2", "dvb-s2x", "dvb-t2"}) {
    std::string file = family;
    std::erase(file, '-');
    for (const auto& vector : vectors_in(file + ".jsonl")) {
      const std::string name =
          fmt::format("{}:n={},rate={}", family, vector["N"].get<int>(), rate_of(vector));
      expect_vector(vector.contains("Kbch") ? name + ",bch=1" : name, vector);
      if (vector.contains("Kbch")) {
        const std::string word = vector["out"];
        expect_vector(name,
                      {{"in", word.substr(0, vector["K"].get<std::size_t>() / 4)}, {"out", word}});
      }
      ++count;
    }
  }
  EXPECT_EQ(count, 99);
}

TEST(LdpcCodes, EncodeTheVectorsOfCcsds) {
  SKIP_WITHOUT_TEST_DATA();
  std::size_t count = 0;
  for (const auto& vector : vectors_in("ccsds.jsonl")) {
    const std::string kind = vector["code"];
    if (kind == "turbo") continue;
    expect_vector(kind == "ar4ja" ? fmt::format("ccsds-ar4ja:k={},rate={}", vector["K"].get<int>(),
                                                rate_of(vector))
                                  : fmt::format("ccsds-{}:n={}", kind, vector["N"].get<int>()),
                  vector);
    ++count;
  }
  EXPECT_EQ(count, 17);
}

TEST(LdpcCodes, EncodeTheVectorsOfNr) {
  SKIP_WITHOUT_TEST_DATA();
  std::size_t count = 0;
  for (const auto& vector : vectors_in("nr_ldpc.jsonl")) {
    expect_vector(
        fmt::format("nr-ldpc:bg={},z={}", vector["bg"].get<int>(), vector["Z"].get<int>()), vector);
    ++count;
  }
  for (const auto& vector : vectors_in("nr_transport.jsonl")) {
    const auto number = [&](const char* key) { return vector[key].get<double>(); };
    expect_vector(fmt::format("nr:tbs={},rate={}/1024,g={},qm={},layers={},rv={},tbs-lbrm={}",
                              number("A"), number("rate_x1024"), number("G"), number("Qm"),
                              number("layers"), number("rv"), number("tbs_lbrm")),
                  vector);
    ++count;
  }
  EXPECT_EQ(count, 65);
}

TEST(LdpcCodes, EveryEncoderGivesCodewordsOfItsMatrix) {
  for (const std::string& name : every_ldpc_name()) {
    const Code code = Code::parse(name);
    if (!code.has_matrix()) continue;
    const auto message = pack(random_bits(code.k(), 1), code.k());
    std::vector<std::uint8_t> word(packed_bytes(code.n()));
    model_of(code).encode(message.data(), word.data());
    std::vector<std::uint8_t> syndrome(packed_bytes(code.m()), 1);
    Encoder(code).syndrome(word, syndrome);
    ASSERT_THAT(syndrome, testing::Each(0)) << name;
  }
}

TEST(LdpcCodes, TheCopiedWimaxTableDiffersInOneBlock) {
  const QuasiCyclic standard = *model_of(Code::parse("wimax:n=2304,rate=5/6")).quasi_cyclic();
  QuasiCyclic copied = *model_of(Code::parse("wimax:n=2304,rate=5/6,table=copied")).quasi_cyclic();
  EXPECT_EQ(std::exchange(copied.rows[3][0].shift, 68), 50);
  EXPECT_TRUE(copied.rows == standard.rows);
}

// EN 302 307-1 5.3.3.
TEST(LdpcCodes, DvbS2InterleavesInColumns) {
  for (const auto& [rate, qm] :
       {std::pair{"2/3", 3U}, {"3/5", 3U}, {"3/4", 4U}, {"4/5", 5U}, {"1/2", 2U}}) {
    for (const char* outer : {"0", "1"}) {
      const std::string name = fmt::format("dvb-s2:n=16200,rate={},bch={}", rate, outer);
      const Code plain = Code::parse(name);
      const Bits message = random_bits(plain.k(), 2);
      const Bits word = encode(plain, message);
      const Bits sent = encode(Code::parse(fmt::format("{},qm={}", name, qm)), message);
      const std::size_t columns = qm == 2 ? 1 : qm;
      for (std::size_t i = 0; i < word.size(); ++i) {
        const std::size_t rows = word.size() / columns;
        const std::size_t place = std::string(rate) == "3/5" ? 2 - i / rows : i / rows;
        ASSERT_EQ(sent[i % rows * columns + place], word[i]) << name;
      }
    }
  }
}

TEST(LdpcCodes, EqualFractionsNameOneCode) {
  const auto matrix_of = [](const char* name) {
    return model_of(Code::parse(name)).quasi_cyclic();
  };
  EXPECT_EQ(matrix_of("wifi:n=648,rate=2/4"), matrix_of("wifi:n=648,rate=1/2"));
  EXPECT_EQ(matrix_of("wifi:n=648,rate=0.75"), matrix_of("wifi:n=648,rate=3/4"));
  EXPECT_EQ(matrix_of("wimax:n=576,rate=4/6B"), matrix_of("wimax:n=576,rate=2/3b"));
  EXPECT_EQ(matrix_of("dvb-s2x:n=64800,rate=8/15"), matrix_of("dvb-s2x:n=64800,rate=96/180"));
  // But the standard gives these two labels to different codes.
  EXPECT_NE(matrix_of("dvb-s2x:n=64800,rate=26/45"), matrix_of("dvb-s2x:n=64800,rate=104/180"));
}

TEST(LdpcCodes, AWrongParameterIsAnsweredWithTheNearest) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"nr-ldpc:bg=1,z=100", "nearest are 96 and 104"},
      {"nr-ldpc:bg=2,z=8,rows=43", "from 4 to 42"},
      {"nr-ldpc:bg=2,z=8,e=101,qm=4", "nearest are 100 and 104"},
      {"nr-ldpc:bg=2,z=8,rv=1", "needs e="},
      {"nr-ldpc:bg=2,z=2,crc=24a", "no room"},
      {"nr:tbs=8456,g=20000,qm=2", "either rate="},
      {"nr:tbs=8456,rate=490,g=20000,qm=2", "490/1024"},
      {"nr:tbs=20008,bg=1,g=40000,qm=2", "nearest that do are 19992 and 20016"},
      {"nr:tbs=800,bg=1,g=4000,qm=3", "nearest are 2 and 4"},
      {"wifi:n=2000,rate=1/2", "nearest is 1944"},
      {"wifi:n=648,rate=0.7", "nearest are 2/3 and 3/4"},
      {"wifi:n=648", "one of 1/2, 2/3, 3/4, 5/6"},
      {"wimax:n=576,rate=2/3", "2/3a or 2/3b"},
      {"wimax:n=576,rate=1/2,table=copied", "only to rate 5/6"},
      {"dvb-s2:n=16200,rate=9/10", "nearest is 8/9"},
      {"dvb-s2x:n=64800,rate=52/90", "104/180 or 26/45"},
      {"dvb-s2x:n=64800,rate=0.6", "dvb-s2x:n=64800,rate=18/30 for 16APSK 3/5-L"},
      {"dvb-s2:n=64800,rate=20/30", "dvb-s2x:n=64800,rate=20/30 for 16APSK 2/3-L"},
      {"dvb-s2:n=64800,rate=0.6,qm=4", "write dvb-s2:n=64800,rate=3/5 without qm="},
      {"dvb-t2:n=64800,rate=1/2,qm=4", "name the mode with modcod="},
      {"ccsds-ar4ja:k=2048,rate=1/2", "nearest are 1024 and 4096"},
      {"ccsds-c2:n=8000", "nearest is 8160"}};
  for (const auto& wrong : cases)
    EXPECT_THAT(refusal_of([&] { Code::parse(wrong.first); }), HasSubstr(wrong.second));
}

TEST(QuasiCyclic, IsFoundInAMatrixThatHasIt) {
  for (const char* name :
       {"wimax:n=672,rate=3/4a", "ccsds-c2", "ccsds-tc:n=128", "nr-ldpc:bg=2,z=7"}) {
    const Code named = Code::parse(name);
    ParityChecks checks = checks_of(named);
    const Code plain(checks);
    ASSERT_NE(model_of(plain).quasi_cyclic(), nullptr) << name;
    EXPECT_TRUE(model_of(plain).quasi_cyclic()->rows == model_of(named).quasi_cyclic()->rows)
        << name;
    checks.rows.back().pop_back();
    EXPECT_EQ(model_of(Code(checks)).quasi_cyclic(), nullptr) << name;
  }
}

}  // namespace
}  // namespace parifold::test
