#include "plan/ldpc/chain_search.hpp"

#include <algorithm>

namespace parifold {
namespace {

constexpr std::uint32_t kNone = Chain::kNone;

// Goes along each path of checks, and cuts it into chains.
class PathFinder {
 public:
  explicit PathFinder(const SparseMatrix& matrix)
      : matrix_(matrix), columns_(matrix.columns()), is_taken_(matrix.rows()) {
    for (std::uint32_t row = 0; row < matrix.rows(); ++row) {
      for (const std::uint32_t column : matrix.row(row)) {
        ++columns_[column].degree;
        columns_[column].rows ^= row;
      }
    }
    for (std::uint32_t row = 0; row < matrix.rows(); ++row) {
      for (std::uint32_t next = row; next != kNone && !is_taken_[next];) next = add_from(next);
    }
  }

  FoundChains found() && { return std::move(found_); }

 private:
  struct ChainColumn {
    std::uint32_t degree = 0;
    // The exclusive or of the column's rows, which gives either of two rows from the other.
    std::uint32_t rows = 0;
  };

  struct ChainStep {
    std::uint32_t shared_variable;
    std::uint32_t check;
  };

  // Returns the check at which the path goes on.
  std::uint32_t add_from(std::uint32_t check) {
    const auto degree = static_cast<std::uint32_t>(matrix_.row(check).size());
    if (degree < kLeastChainedDegree || degree > kMostChainedDegree) {
      is_taken_[check] = true;
      found_.lone_checks.push_back(check);
      return kNone;
    }
    Chain chain{};
    held_.clear();
    while (check != kNone && chain.length < longest_chain_of(degree)) {
      is_taken_[check] = true;
      for (const std::uint32_t column : matrix_.row(check)) {
        if (!holds(column)) held_.push_back(column);
      }
      const ChainStep step = step_from(check);
      const std::uint32_t before =
          chain.length == 0 ? kNone : chain.checks[chain.length - 1].last_links[1];
      chain.checks[chain.length++] = {check, {before, step.shared_variable}};
      check = step.check;
    }
    chain.checks[chain.length - 1].last_links[1] = kNone;
    if (chain.length == 1) {
      found_.lone_checks.push_back(chain.checks[0].row);
    } else {
      found_.chains.push_back(chain);
      found_.variables.add_row(held_);
    }
    return check;
  }

  // Finds a next check that has nothing else in common with the chain, as that would close a cycle.
  ChainStep step_from(std::uint32_t check) const {
    for (const std::uint32_t column : matrix_.row(check)) {
      if (columns_[column].degree != 2) continue;
      const std::uint32_t other = columns_[column].rows ^ check;
      const auto links = matrix_.row(other);
      if (!is_taken_[other] && links.size() == matrix_.row(check).size() &&
          std::ranges::count_if(links, [&](std::uint32_t link) { return holds(link); }) == 1)
        return {column, other};
    }
    return {kNone, kNone};
  }

  bool holds(std::uint32_t column) const { return std::ranges::find(held_, column) != held_.end(); }

  const SparseMatrix& matrix_;
  std::vector<ChainColumn> columns_;
  std::vector<bool> is_taken_;
  // The variables of the chain that is growing.
  std::vector<std::uint32_t> held_;
  FoundChains found_{{}, SparseMatrix(matrix_.columns()), {}};
};

// Goes round the variables several times, and gives each one star in a round, so that no part of
// the graph is left with short ones.
class StarFinder {
 public:
  explicit StarFinder(const SparseMatrix& matrix)
      : matrix_(matrix), columns_(matrix.transposed()), leaves_(matrix.rows(), kNone) {
    for (std::uint32_t column = 0; column < columns_.rows(); ++column) {
      const auto rows = columns_.row(column);
      if (rows.size() == 1 && matrix.row(rows[0]).size() <= kMostStarDegree)
        leaves_[rows[0]] = column;
    }
    for (const std::uint32_t least : {kLongestStar, 2U, 1U}) {
      for (std::size_t before = kNone; before != found_.chains.size();) {
        before = found_.chains.size();
        for (std::uint32_t hub = 0; hub < columns_.rows(); ++hub) add_star(hub, least);
      }
    }
    for (std::uint32_t row = 0; row < matrix.rows(); ++row) {
      if (!is_taken_[row]) found_.lone_checks.push_back(row);
    }
  }

  FoundChains found() && { return std::move(found_); }

 private:
  // Only if it has at least that many checks.
  void add_star(std::uint32_t hub, std::uint32_t least) {
    if (columns_.row(hub).size() < 2) return;
    Chain star{};
    held_.assign(1, hub);
    for (const std::uint32_t row : columns_.row(hub)) {
      if (star.length == kLongestStar || !may_join(row, star)) continue;
      std::ranges::remove_copy(matrix_.row(row), std::back_inserter(held_), hub);
      star.checks[star.length++] = {row, {hub, leaves_[row]}};
    }
    if (star.length < least) return;
    for (std::uint32_t i = 0; i < star.length; ++i) is_taken_[star.checks[i].row] = true;
    found_.chains.push_back(star);
    found_.variables.add_row(held_);
  }

  bool may_join(std::uint32_t row, const Chain& star) const {
    if (is_taken_[row] || leaves_[row] == kNone) return false;
    const auto links = matrix_.row(row);
    const auto is_held = [&](std::uint32_t link) { return std::ranges::count(held_, link) != 0; };
    return star.length == 0 || (links.size() == matrix_.row(star.checks[0].row).size() &&
                                std::ranges::count_if(links, is_held) == 1);
  }

  const SparseMatrix& matrix_;
  SparseMatrix columns_;
  // For each check that may be in a star, its leaf.
  std::vector<std::uint32_t> leaves_;
  std::vector<bool> is_taken_ = std::vector<bool>(matrix_.rows());
  // The variables of the star that is growing.
  std::vector<std::uint32_t> held_;
  FoundChains found_{{}, SparseMatrix(matrix_.columns()), {}};
};

}  // namespace

FoundChains find_paths(const SparseMatrix& matrix) { return PathFinder(matrix).found(); }

FoundChains find_stars(const SparseMatrix& matrix) { return StarFinder(matrix).found(); }

}  // namespace parifold
