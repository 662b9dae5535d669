#include "codes/graph/cycles.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

namespace parifold {
namespace {

using Index = std::uint32_t;

// The nodes are the variables and then the checks. An arc is an edge in one direction.
class TannerGraph {
 public:
  explicit TannerGraph(const SparseMatrix& matrix)
      : starts_(matrix.columns() + matrix.rows() + 1), arcs_(2 * matrix.edges()) {
    const auto for_each_edge = [&](auto visit) {
      for (Index row = 0; row < matrix.rows(); ++row) {
        for (const Index variable : matrix.row(row))
          visit(variable, static_cast<Index>(matrix.columns() + row));
      }
    };
    for_each_edge([&](Index variable, Index check) { ++starts_[variable], ++starts_[check]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for_each_edge([&](Index variable, Index check) {
      const Index up = --starts_[variable];
      const Index down = --starts_[check];
      arcs_[up] = {check, down};
      arcs_[down] = {variable, up};
    });
  }

  std::size_t nodes() const { return starts_.size() - 1; }
  std::size_t arcs() const { return arcs_.size(); }
  auto arcs_from(Index node) const { return std::views::iota(starts_[node], starts_[node + 1]); }
  Index end_of(Index arc) const { return arcs_[arc].end; }
  Index reverse_of(Index arc) const { return arcs_[arc].reverse; }

 private:
  struct Arc {
    Index end;
    Index reverse;
  };

  std::vector<Index> starts_;
  std::vector<Arc> arcs_;
};

// Counts for a few of many indices.
class Tally {
 public:
  explicit Tally(std::size_t indices) : counts_(indices) {}

  void add(Index index, std::uint64_t count) {
    if (count == 0) return;
    if (counts_[index] == 0) used_.push_back(index);
    counts_[index] += count;
  }
  std::uint64_t operator[](Index index) const { return counts_[index]; }
  const std::vector<Index>& used() const { return used_; }

  // Empties the tally. Returns the sum of the counts' squares.
  std::uint64_t take_squares() {
    std::uint64_t sum = 0;
    for (const Index index : used_) {
      const std::uint64_t count = std::exchange(counts_[index], 0);
      sum += count * count;
    }
    used_.clear();
    return sum;
  }

 private:
  std::vector<std::uint64_t> counts_;
  std::vector<Index> used_;
};

// Searches breadth first from one variable of each run of `alike`. Those are then taken out, with
// whatever hangs loose without them, which keeps trees and long rings from taking quadratic time.
class GirthSearch {
 public:
  explicit GirthSearch(const TannerGraph& graph)
      : graph_(graph), degrees_(graph.nodes()), depths_(graph.nodes()) {
    for (Index node = 0; node < graph.nodes(); ++node)
      degrees_[node] = graph.arcs_from(node).size();
    for (Index node = 0; node < graph.nodes(); ++node) {
      if (degrees_[node] == 1) take_out(node);
    }
  }

  std::size_t girth(std::size_t variables, Index alike) {
    for (Index root = 0; root < variables; root += alike) {
      if (degrees_[root] != 0) search_from(root);
      for (Index lift = 0; lift < alike; ++lift) take_out(root + lift);
    }
    return girth_;
  }

 private:
  void search_from(Index root) {
    std::vector<Index> queue = {root};
    depths_[root] = 1;
    for (std::size_t i = 0; i < queue.size(); ++i) {
      const Index depth = depths_[queue[i]];
      if (girth_ != 0 && std::size_t{2} * depth >= girth_) break;
      for (const Index arc : graph_.arcs_from(queue[i])) {
        const Index next = graph_.end_of(arc);
        if (depths_[next] > depth) girth_ = std::size_t{2} * depth;
        if (depths_[next] != 0 || degrees_[next] == 0) continue;
        depths_[next] = depth + 1;
        queue.push_back(next);
      }
    }
    for (const Index node : queue) depths_[node] = 0;
  }

  void take_out(Index first) {
    for (std::vector<Index> loose = {first}; !loose.empty();) {
      const Index node = loose.back();
      loose.pop_back();
      if (std::exchange(degrees_[node], 0) == 0) continue;
      for (const Index arc : graph_.arcs_from(node)) {
        const Index next = graph_.end_of(arc);
        if (degrees_[next] == 0) continue;
        if (--degrees_[next] == 1) loose.push_back(next);
      }
    }
  }

  const TannerGraph& graph_;
  // 0 for a node that is out.
  std::vector<Index> degrees_;
  // From 1 at the root, and 0 for a node that has not been reached.
  std::vector<Index> depths_;
  std::size_t girth_ = 0;
};

// Below twice the girth, a closed walk that never turns back is a cycle. So a cycle through a node
// is a pair of such walks of half its length that meet, and differ in their first and last arcs.
class CycleCounter {
 public:
  explicit CycleCounter(const TannerGraph& graph)
      : graph_(graph),
        walks_(graph.arcs()),
        longer_walks_(graph.arcs()),
        all_walks_(graph.arcs()),
        arrivals_(graph.nodes()),
        all_arrivals_(graph.nodes()) {}

  std::optional<std::size_t> count(std::size_t length, std::size_t variables, Index alike) {
    constexpr double kMostSteps = 1e9;
    steps_ = 0;
    std::uint64_t pairs = 0;
    // Every 64th root comes first, so that the steps so far tell early how many all would take.
    constexpr Index kStride = 64;
    double done = 0;
    for (Index first = 0; first < kStride; ++first) {
      for (std::size_t root = std::size_t{first} * alike; root < variables;
           root += std::size_t{kStride} * alike) {
        pairs += pairs_from(static_cast<Index>(root), length / 2);
        done += alike / static_cast<double>(variables);
        if (static_cast<double>(steps_) > kMostSteps * (done + 0.25)) return std::nullopt;
      }
    }
    // A cycle is found from each of its variables, in both directions.
    return pairs * alike / length;
  }

 private:
  // All pairs that meet, less those that share the first arc or the last, plus those that share
  // both.
  std::uint64_t pairs_from(Index root, std::size_t arcs) {
    std::uint64_t pairs = 0;
    for (const Index first : graph_.arcs_from(root)) {
      walks_.add(first, 1);
      for (std::size_t taken = 1; taken < arcs; ++taken) extend_walks();
      for (const Index last : walks_.used()) {
        all_walks_.add(last, walks_[last]);
        arrivals_.add(graph_.end_of(last), walks_[last]);
        all_arrivals_.add(graph_.end_of(last), walks_[last]);
      }
      pairs += walks_.take_squares() - arrivals_.take_squares();
    }
    return pairs + all_arrivals_.take_squares() - all_walks_.take_squares();
  }

  void extend_walks() {
    for (const Index arc : walks_.used()) arrivals_.add(graph_.end_of(arc), walks_[arc]);
    for (const Index node : arrivals_.used()) {
      for (const Index arc : graph_.arcs_from(node))
        longer_walks_.add(arc, arrivals_[node] - walks_[graph_.reverse_of(arc)]);
      steps_ += graph_.arcs_from(node).size();
    }
    arrivals_.take_squares();
    walks_.take_squares();
    std::swap(walks_, longer_walks_);
  }

  const TannerGraph& graph_;
  // Walks by their last arc, and by the node at which they end. The `all_` have every first arc's.
  Tally walks_;
  Tally longer_walks_;
  Tally all_walks_;
  Tally arrivals_;
  Tally all_arrivals_;
  std::uint64_t steps_ = 0;
};

}  // namespace

ShortCycles find_short_cycles(const SparseMatrix& matrix, const QuasiCyclic* form) {
  const Index alike = form != nullptr && !form->staircase ? form->z : 1;
  const TannerGraph graph(matrix);
  const std::size_t girth = GirthSearch(graph).girth(matrix.columns(), alike);
  ShortCycles cycles{girth, {}};
  CycleCounter counter(graph);
  for (std::size_t length = girth; length < std::min(2 * girth, girth + 6); length += 2) {
    const auto count = counter.count(length, matrix.columns(), alike);
    if (!count) break;
    cycles.counts[length] = *count;
  }
  return cycles;
}

}  // namespace parifold
