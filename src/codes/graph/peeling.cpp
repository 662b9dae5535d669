#include "codes/graph/peeling.hpp"

#include <algorithm>
#include <random>
#include <vector>

namespace parifold {
namespace {

class Peeler {
 public:
  Peeler(const SparseMatrix& columns, std::span<const std::uint32_t> unknown)
      : columns_(columns),
        is_unknown_(columns.rows()),
        checks_(columns.columns()),
        left_(unknown.size()) {
    for (const std::uint32_t variable : unknown) {
      is_unknown_[variable] = true;
      for (const std::uint32_t check : columns.row(variable)) {
        if (++checks_[check].count == 1) waiting_.push_back(check);
        checks_[check].variables ^= variable;
      }
    }
    peel();
  }

  std::size_t left() const { return left_; }

  void reveal(std::uint32_t variable) {
    if (is_unknown_[variable]) learn(variable);
    peel();
  }

 private:
  // Where a check has one unknown variable, their exclusive or names it.
  struct Unknowns {
    std::uint32_t count = 0;
    std::uint32_t variables = 0;
  };

  void learn(std::uint32_t variable) {
    is_unknown_[variable] = false;
    --left_;
    for (const std::uint32_t check : columns_.row(variable)) {
      if (--checks_[check].count == 1) waiting_.push_back(check);
      checks_[check].variables ^= variable;
    }
  }

  void peel() {
    while (!waiting_.empty()) {
      const auto [count, variable] = checks_[waiting_.back()];
      waiting_.pop_back();
      if (count == 1) learn(variable);
    }
  }

  const SparseMatrix& columns_;
  std::vector<bool> is_unknown_;
  std::vector<Unknowns> checks_;
  std::vector<std::uint32_t> waiting_;
  std::size_t left_;
};

}  // namespace

std::size_t count_unpeeled(const SparseMatrix& matrix, std::span<const std::uint32_t> unknown) {
  if (unknown.empty()) return 0;
  const SparseMatrix columns = matrix.transposed();
  return Peeler(columns, unknown).left();
}

double share_that_peels(const SparseMatrix& matrix, std::span<const std::uint32_t> sent,
                        std::span<const std::uint32_t> punctured) {
  // A short code needs several trials for a steady mean.
  const std::size_t trials = std::clamp<std::size_t>(20'000 / sent.size(), 1, 32);
  const SparseMatrix columns = matrix.transposed();
  std::vector<std::uint32_t> unknown(sent.begin(), sent.end());
  unknown.insert(unknown.end(), punctured.begin(), punctured.end());
  std::mt19937 random;  // NOLINT(*-seed, cert-*): the same matrix must give the same share.
  std::size_t revealed = 0;
  for (std::size_t trial = 0; trial < trials; ++trial) {
    Peeler peeler(columns, unknown);
    // The standard library's shuffle differs between platforms.
    for (std::size_t i = 0; i < sent.size() && 50 * peeler.left() > unknown.size();
         ++i, ++revealed) {
      std::swap(unknown[i], unknown[i + random() % (sent.size() - i)]);
      peeler.reveal(unknown[i]);
    }
  }
  return static_cast<double>(revealed) / static_cast<double>(trials * sent.size());
}

}  // namespace parifold
