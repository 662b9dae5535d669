#include "codes/graph/echelon_form.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/bits.hpp"

namespace parifold {
namespace {

using PackedWord = std::uint64_t;
using PackedRow = std::vector<PackedWord>;
constexpr std::size_t kWordBits = 64;

constexpr PackedWord bit(std::size_t column) { return PackedWord{1} << (column % kWordBits); }

// A row that has ones among the 64 columns being eliminated.
struct Candidate {
  PackedRow* row;
  // Those 64 columns as they will be once the pivot rows named by `added` are added.
  PackedWord head;
  PackedWord added = 0;
};

struct Pivot {
  std::size_t column;
  Candidate source;
};

void add_words(PackedWord* to, const PackedWord* from, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] ^= from[i];
}

void add_pivot_rows(const Candidate& candidate, std::span<const Pivot> pivots, std::size_t words) {
  for (PackedWord left = candidate.added; left != 0; left &= left - 1) {
    add_words(candidate.row->data(), pivots[std::countr_zero(left)].source.row->data(), words);
  }
}

// The method of the four Russians: with every sum of 8 pivot rows at hand, a row needs 8 additions
// in place of up to 64. The rows go by in stripes, so that the sums stay in the cache.
void add_pivot_rows_by_table(std::span<const Candidate> candidates, std::span<const Pivot> pivots,
                             std::size_t words) {
  constexpr std::size_t kStripe = 32;
  using Stripe = std::array<PackedWord, kStripe>;
  std::vector<std::array<Stripe, 256>> sums(8);
  for (std::size_t first = 0; first < words; first += kStripe) {
    const std::size_t count = std::min(kStripe, words - first);
    for (std::size_t pivot = 0; pivot < pivots.size(); ++pivot) {
      auto& table = sums[pivot / 8];
      const std::size_t known = std::size_t{1} << (pivot % 8);
      for (std::size_t entry = 0; entry < known; ++entry) {
        table[known + entry] = table[entry];
        add_words(table[known + entry].data(), pivots[pivot].source.row->data() + first, count);
      }
    }
    for (const Candidate& candidate : candidates) {
      Stripe total{};
      for (std::size_t byte = 0; byte < 8; ++byte) {
        add_words(total.data(), sums[byte][(candidate.added >> (8 * byte)) & 0xFF].data(), kStripe);
      }
      add_words(candidate.row->data() + first, total.data(), count);
    }
  }
}

// Eliminates within one word of each row, and moves the pivot rows out of `candidates`.
std::vector<Pivot> find_pivots(std::vector<Candidate>& candidates, std::size_t word) {
  std::vector<Pivot> pivots;
  for (std::size_t column = (word + 1) * kWordBits; column-- > word * kWordBits;) {
    const auto holds_column = [&](const Candidate& row) { return (row.head & bit(column)) != 0; };
    const auto found = std::ranges::find_if(candidates, holds_column);
    if (found == candidates.end()) continue;
    const Candidate source = *found;
    for (auto other = candidates.erase(found); other != candidates.end(); ++other) {
      if (!holds_column(*other)) continue;
      other->head ^= source.head;
      other->added |= bit(pivots.size());
    }
    pivots.push_back({column, source});
  }
  return pivots;
}

// Clears word `word`, the last that is not zero, in all rows but the pivot rows that it returns.
std::vector<Pivot> eliminate_word(std::vector<PackedRow>& rows, std::vector<std::size_t>& weights,
                                  std::size_t word) {
  std::vector<Candidate> candidates;
  for (PackedRow& row : rows) {
    if (!row.empty() && row[word] != 0) candidates.push_back({&row, row[word]});
  }
  // Light pivot rows put off the fill-in. A weight is a rough bound, not a count.
  const auto weight = [&](const Candidate& of) -> std::size_t& {
    return weights[static_cast<std::size_t>(of.row - rows.data())];
  };
  std::ranges::stable_sort(candidates, {}, weight);
  std::vector<Pivot> pivots = find_pivots(candidates, word);

  std::size_t additions = 0;
  const auto account = [&](const Candidate& candidate) {
    for (PackedWord left = candidate.added; left != 0; left &= left - 1, ++additions) {
      weight(candidate) =
          std::min(weight(candidate) + weight(pivots[std::countr_zero(left)].source),
                   EchelonForm::kMostColumns);
    }
  };
  for (const Pivot& pivot : pivots) {
    account(pivot.source);
    add_pivot_rows(pivot.source, pivots, word + 1);
  }
  std::ranges::for_each(candidates, account);
  if (additions > 8 * (candidates.size() + 256)) {
    add_pivot_rows_by_table(candidates, pivots, word + 1);
  } else {
    for (const Candidate& candidate : candidates) add_pivot_rows(candidate, pivots, word + 1);
  }
  return pivots;
}

}  // namespace

EchelonForm::EchelonForm(const SparseMatrix& matrix) : columns_(matrix.columns()) {
  const std::size_t words = ceil_div(columns_, kWordBits);
  std::vector<PackedRow> rows(matrix.rows());
  std::vector<std::size_t> weights(matrix.rows());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (!matrix.row(index).empty()) rows[index].resize(words);
    for (const auto column : matrix.row(index)) rows[index][column / kWordBits] |= bit(column);
    weights[index] = matrix.row(index).size();
  }

  std::vector<bool> is_pivot(columns_);
  for (std::size_t word = words; word-- > 0;) {
    for (const Pivot& pivot : eliminate_word(rows, weights, word)) {
      const PackedRow row = std::exchange(*pivot.source.row, {});
      Equation equation{static_cast<std::uint32_t>(pivot.column), {}, {}};
      for (std::size_t index = 0; index <= word; ++index) {
        if (row[index] == 0) continue;
        equation.word_indices.push_back(static_cast<std::uint16_t>(index));
        equation.words.push_back(row[index]);
      }
      equations_.push_back(std::move(equation));
      is_pivot[pivot.column] = true;
    }
  }
  std::ranges::reverse(equations_);
  for (std::uint32_t column = 0; column < columns_; ++column) {
    if (!is_pivot[column]) free_columns_.push_back(column);
  }
}

void EchelonForm::encode(const std::uint8_t* message, std::uint8_t* codeword) const {
  std::array<PackedWord, kMostColumns / kWordBits> word;
  std::fill_n(word.begin(), ceil_div(columns_, kWordBits), 0);
  const auto put = [&](std::size_t column, bool value) {
    word[column / kWordBits] |= value ? bit(column) : 0;
  };
  for (std::size_t i = 0; i < free_columns_.size(); ++i) put(free_columns_[i], get_bit(message, i));
  for (const Equation& equation : equations_) {
    PackedWord sum = 0;
    for (std::size_t i = 0; i < equation.words.size(); ++i) {
      sum ^= equation.words[i] & word[equation.word_indices[i]];
    }
    put(equation.pivot, std::popcount(sum) % 2 != 0);
  }
  pack_bits(codeword, columns_,
            [&](std::size_t column) { return (word[column / kWordBits] & bit(column)) != 0; });
}

}  // namespace parifold
