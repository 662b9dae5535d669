#include <gmock/gmock.h>

#include <bitset>
#include <numeric>
#include <random>

#include "backends/osd/osd_search.hpp"
#include "support/allocation_count.hpp"
#include "support/every_cpu.hpp"
#include "support/frames.hpp"

namespace parifold::test {
namespace {

using Word = std::bitset<1500>;

// A random matrix, a syndrome that some word has, and unrelated LLRs and posteriors.
struct OsdCase {
  OsdCase(std::size_t n, std::size_t m, double density, unsigned seed) : rows(m), matrix(n) {
    std::mt19937 random(seed);
    std::bernoulli_distribution is_one(density);
    std::normal_distribution<float> value(1, 2);
    Word sent;
    for (std::size_t i = 0; i < n; ++i) {
      sent[i] = random() % 2 == 0;
      llrs.push_back(value(random));
      posteriors.push_back(llrs.back() + value(random));
      for (Word& row : rows) row[i] = is_one(random);
    }
    rows.back() = rows[0] ^ rows[1];
    for (const Word& row : rows) {
      std::vector<std::uint32_t> ones;
      for (std::uint32_t i = 0; i < n; ++i) ones.insert(ones.end(), row[i] ? 1 : 0, i);
      matrix.add_row(ones);
      syndrome.push_back((row & sent).count() % 2);
    }
  }

  double weight_of(const Word& word) const {
    double weight = 0;
    for (std::size_t i = 0; i < llrs.size(); ++i) weight += word[i] ? llrs[i] : 0;
    return weight;
  }

  bool has_the_syndrome(const Word& word) const {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if ((rows[row] & word).count() % 2 != syndrome[row]) return false;
    }
    return true;
  }

  // By textbook elimination. Each gives the codeword that has it, and no other free variable.
  std::vector<std::pair<std::size_t, Word>> free_variables() const {
    std::vector<std::size_t> order(llrs.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t i) { return std::abs(posteriors[i]); });
    std::vector<Word> reduced = rows;
    std::vector<std::size_t> pivots;
    std::vector<std::pair<std::size_t, Word>> free;
    for (const std::size_t i : order) {
      const auto next = reduced.begin() + std::ssize(pivots);
      const auto found = std::find_if(next, reduced.end(), [&](const Word& row) { return row[i]; });
      if (found == reduced.end()) {
        Word& codeword = free.emplace_back(i, Word().set(i)).second;
        for (std::size_t row = 0; row < pivots.size(); ++row)
          codeword[pivots[row]] = reduced[row][i];
        continue;
      }
      std::iter_swap(next, found);
      for (Word& row : reduced) row ^= &row != &*next && row[i] ? *next : Word();
      pivots.push_back(i);
    }
    return free;
  }

  // The words that the search finds, the likeliest first.
  std::vector<Word> searched(std::uint32_t order, std::size_t wanted) {
    const SparseMatrix columns = matrix.transposed();
    const std::vector<std::uint8_t> packed = pack(syndrome, syndrome.size());
    OsdSearch search(columns, order);
    std::vector<Word> words(
        search.run({llrs.data(), posteriors.data(), nullptr, packed.data()}, wanted));
    Bits bytes(llrs.size());
    for (std::size_t i = 0; i < words.size(); ++i) {
      search.write_word(i, bytes);
      for (std::size_t bit = 0; bit < bytes.size(); ++bit) words[i][bit] = bytes[bit] != 0;
      EXPECT_NEAR(search.weight_of(i), weight_of(words[i]), 0.01);
    }
    return words;
  }

  std::vector<Word> likeliest(std::vector<Word> words, std::size_t count) const {
    std::vector<std::pair<double, std::size_t>> ranks;
    ranks.reserve(words.size());
    for (std::size_t i = 0; i < words.size(); ++i) ranks.emplace_back(weight_of(words[i]), i);
    std::ranges::sort(ranks);
    std::vector<Word> best;
    for (std::size_t i = 0; i < std::min(count, ranks.size()); ++i)
      best.push_back(words[ranks[i].second]);
    return best;
  }

  std::vector<Word> rows;
  SparseMatrix matrix;
  Bits syndrome;
  std::vector<float> llrs;
  std::vector<float> posteriors;
};

TEST(Osd, EqualsAnExhaustiveSearchWithinItsOrder) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    const std::size_t n = 8 + seed % 8;
    OsdCase small(n, 3 + seed % 7, 0.35, seed);
    const auto free = small.free_variables();
    for (const std::uint32_t order : {0, 1, 2}) {
      std::vector<Word> within;
      for (std::uint64_t bits = 0; bits >> n == 0; ++bits) {
        const auto flips = std::ranges::count_if(free, [&](const auto& variable) {
          return ((bits >> variable.first & 1) != 0) != (small.posteriors[variable.first] < 0);
        });
        if (flips <= order && small.has_the_syndrome(bits)) within.emplace_back(bits);
      }
      ASSERT_FALSE(within.empty());
      EXPECT_TRUE(small.searched(order, 5) == small.likeliest(within, 5)) << seed << " " << order;
    }
  }
}

TEST(Osd, OfALargeMatrixFlipsEachFreeVariableAndPairsOfTheLeastReliable) {
  OsdCase large(1500, 600, 0.006, 1);
  const auto free = large.free_variables();
  const Word base = large.searched(0, 1).at(0);
  ASSERT_TRUE(large.has_the_syndrome(base));
  std::vector<Word> within = {base};
  for (const auto& [variable, codeword] : free) {
    ASSERT_EQ(base[variable], large.posteriors[variable] < 0);
    within.push_back(base ^ codeword);
  }
  EXPECT_TRUE(large.searched(1, 20) == large.likeliest(within, 20));
  for (std::size_t a = 0; a < common::kMostPairedVariables; ++a) {
    for (std::size_t b = 0; b < a; ++b) within.push_back(base ^ free.at(a).second ^ free[b].second);
  }
  const std::vector<Word> best = large.likeliest(within, 3);
  for_each_kind_of_cpu([&] { EXPECT_TRUE(large.searched(2, 3) == best); });
}

TEST(Osd, FindsNoWordForASyndromeThatNoneHas) {
  OsdCase small(12, 6, 0.4, 1);
  small.syndrome.back() ^= 1;
  EXPECT_THAT(small.searched(2, 1), testing::IsEmpty());
}

TEST(Osd, AndRelayAllocateNothingInASteadyStreamOfCalls) {
  SKIP_WITHOUT_ALLOCATION_COUNT();
  const Code code = Code::parse("ccsds-tc:n=128");
  const std::vector<float> llrs = received(code, valid_messages(code, 100, 1), 0.9, 1);
  Decoder decoder(
      code,
      {.iterations = 50, .device = "cpu", .algorithm = Algorithm::relay, .threads = 1, .osd = 2});
  std::vector<std::uint8_t> osd(100);
  decoder.decode({.llrs = llrs}, {.osd = osd});
  const std::size_t before = allocation_count();
  decoder.decode({.llrs = llrs}, {.osd = osd});
  EXPECT_EQ(allocation_count(), before);
  EXPECT_GT(std::ranges::count(osd, 1), 10);
}

}  // namespace
}  // namespace parifold::test
