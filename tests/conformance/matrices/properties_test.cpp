// Laws that hold for every code, tried on seeded random ones.
#include <algorithm>
#include <functional>
#include <random>

#include "conformance/matrices/every_kernel.hpp"

namespace parifold::test {
namespace {

Bits sum(Bits a, const Bits& b) {
  std::ranges::transform(a, b, a.begin(), std::bit_xor());
  return a;
}

// Of any size and rate. An odd seed gives a quasi-cyclic one, which has kernels of its own.
ParityChecks any_matrix(unsigned seed) {
  std::mt19937 random(seed);
  const auto between = [&](std::size_t least, std::size_t most) {
    return static_cast<std::uint32_t>(least + random() % (most - least + 1));
  };
  const std::uint32_t z = seed % 2 == 0 ? 1 : between(8, 40);
  const std::uint32_t columns = z == 1 ? between(20, 300) : between(8, 16);
  const ParityChecks base =
      random_matrix(columns, between(5, columns * 3 / 4), {3, between(1, 5), between(2, 4)}, seed);
  ParityChecks matrix{.variables = columns * z};
  for (const auto& blocks : base.rows) {
    matrix.rows.resize(matrix.rows.size() + z);
    for (const std::uint32_t block : blocks) {
      const std::uint32_t shift = between(0, z - 1);
      for (std::uint32_t i = 0; i < z; ++i)
        matrix.rows[matrix.rows.size() - z + i].push_back(block * z + (i + shift) % z);
    }
  }
  if (seed % 3 == 0) matrix.punctured = {0, between(1, columns - 1)};
  return matrix;
}

Bits syndrome(const Code& code, const Bits& word) {
  Bits packed(packed_bytes(code.m()));
  Encoder(code).syndrome(pack(word, code.n()), packed);
  return unpack(packed, code.m());
}

void expect_linear(const Code& code, unsigned seed) {
  const Bits a = valid_messages(code, 2, seed);
  const Bits b = valid_messages(code, 2, seed + 1000);
  EXPECT_TRUE(encode(code, sum(a, b)) == sum(encode(code, a), encode(code, b)));
  if (!code.has_matrix()) return;
  const Bits x = random_bits(code.n(), seed + 2000);
  const Bits y = random_bits(code.n(), seed + 3000);
  EXPECT_TRUE(syndrome(code, sum(x, y)) == sum(syndrome(code, x), syndrome(code, y)));
  EXPECT_TRUE(syndrome(code, x) == syndromes_of(checks_of(code), x));
  if (code.sent() != code.n()) return;
  EXPECT_TRUE(syndrome(code, encode(code, valid_messages(code, 1, seed))) == Bits(code.m()));
}

TEST(Properties, EncodingAndSyndromesAreLinearOnRandomMatrices) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    expect_linear(Code(any_matrix(seed)), seed);
  }
}

TEST(Properties, EncodingAndSyndromesAreLinearInEveryFamily) {
  for (const char* name :
       {"wifi:n=1296,rate=3/4", "wimax:n=672,rate=1/2", "dvb-s2:n=16200,rate=1/3,bch=1",
        "dvb-s2x:n=16200,rate=7/15", "dvb-t2:n=16200,rate=3/5", "ccsds-ar4ja:k=1024,rate=4/5",
        "ccsds-c2", "ccsds-c2:n=8160", "ccsds-tc:n=128", "nr-ldpc:bg=1,z=5",
        "nr-ldpc:bg=2,z=20,crc=16,fillers=11,e=402,qm=6,rv=3", "nr:tbs=8456,bg=1,g=15204,qm=2",
        "lte-turbo:k=512,crc=24b,fillers=13", "lte:tbs=7000,g=20000,qm=2,rv=1",
        "long:rate=0.1,n=10000"}) {
    SCOPED_TRACE(name);
    expect_linear(Code::parse(name), 1);
  }
  expect_linear(Code(wifi_matrix()).adapted({.rate = 0.4, .positions = 150}), 1);
}

// Adding a word to what was sent moves the syndrome and flips those signs, and changes nothing
// else.
TEST_P(EveryKernel, DecodesAnyMatrixTowardASyndromeAsItDecodesTheShiftedWord) {
  unsigned taken = 0;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const ParityChecks matrix = any_matrix(seed);
    if (!takes(Code(matrix))) continue;
    ++taken;
    const Frames frames = noisy_words(matrix, 5, 0.7, seed);
    const auto sent = sent_variables(matrix);
    std::vector<float> shifted = frames.llrs;
    for (std::size_t i = 0; i < shifted.size(); ++i) {
      if (frames.words[i / sent.size() * matrix.variables + sent[i % sent.size()]] != 0)
        shifted[i] = -shifted[i];
    }
    const auto both_ways = [&](const DecoderOptions& options) {
      Decoder subject = decoder(Code(matrix), options);
      Decoded toward = decode_all(subject, frames);
      for (std::size_t i = 0; i < toward.soft.size(); ++i) {
        if (frames.words[i] != 0) toward.soft[i] = -toward.soft[i];
      }
      toward.bits = sum(toward.bits, frames.words);
      return std::pair(toward, decode_all(subject, {.llrs = shifted}, frames.count));
    };
    for (DecoderOptions options : its_methods(10)) {
      SCOPED_TRACE(method_name(options) + ", seed " + std::to_string(seed));
      // A posterior that passes through 0 may put off the stop for one of the two.
      const auto [stopped, plain_stopped] = both_ways(options);
      EXPECT_EQ(stopped.frames_ok(), plain_stopped.frames_ok());
      const Bits zeros(frames.words.size());
      EXPECT_EQ(stopped.frames_unlike(zeros), plain_stopped.frames_unlike(zeros));
      // Bytes reach one step further down than up.
      if (GetParam().in_bytes(options)) continue;
      options.early_stop = false;
      const auto [toward, plain] = both_ways(options);
      EXPECT_TRUE(toward.outcomes == plain.outcomes);
      EXPECT_TRUE(toward.soft == plain.soft);
    }
  }
  EXPECT_GE(taken, 3);
}

}  // namespace
}  // namespace parifold::test
