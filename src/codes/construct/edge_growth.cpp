#include "codes/construct/edge_growth.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "codes/construct/lifted_graph.hpp"
#include "core/errors.hpp"
#include "core/seeded_draws.hpp"

namespace parifold {
namespace {

constexpr std::size_t kCandidates = 16;

// The kind of each block.
using EdgeBlocks = std::vector<const NodeKind*>;

EdgeBlocks blocks_of(const std::vector<NodeKind>& kinds) {
  EdgeBlocks blocks;
  for (const NodeKind& kind : kinds)
    blocks.insert(blocks.end(), static_cast<std::size_t>(kind.share), &kind);
  return blocks;
}

// An alist can mark only its last variables as punctured, and elimination is quickest when it
// starts from those of degree 1.
EdgeBlocks columns_of(const std::vector<NodeKind>& kinds) {
  EdgeBlocks columns = blocks_of(kinds);
  std::ranges::stable_sort(columns, {}, [](const NodeKind* kind) {
    return std::pair(kind->punctured, kind->degree() == 1);
  });
  return columns;
}

// The checks' sockets of one type, in the order in which they are dealt. Any run has each kind
// of check in proportion, and each row's sockets lie far apart. So every row gets its share of
// every kind of variable, and a small base matrix has no weak spots.
class Sockets {
 public:
  Sockets(const EdgeBlocks& rows, std::size_t type, SeededDraws& draws) {
    // The socket is dealt when this fraction of all have been.
    struct Timed {
      std::uint64_t above;
      std::uint64_t below;
      std::uint32_t row;
    };
    std::vector<Timed> timed;
    for (std::uint32_t first = 0, end = 0; first < rows.size(); first = end) {
      while (end < rows.size() && rows[end] == rows[first]) ++end;
      const std::uint64_t rounds = rows[first]->sockets_of(type);
      std::vector<std::uint32_t> alike(end - first);
      std::iota(alike.begin(), alike.end(), first);
      for (std::uint64_t round = 0, dealt = 0; round < rounds; ++round) {
        draws.shuffle(alike);
        for (const std::uint32_t row : alike)
          timed.push_back({2 * dealt++ + 1, 2 * rounds * alike.size(), row});
      }
      if (rounds != 0) spare_.insert(spare_.end(), alike.begin(), alike.end());
    }
    std::ranges::stable_sort(timed, [](const Timed& a, const Timed& b) {
      return a.above * b.below < b.above * a.below;
    });
    for (const Timed& socket : timed) rows_.push_back(socket.row);
    draws.shuffle(spare_);
  }

  // The next rows that `column` has no edge to, up to `most` of them.
  void offer(const LiftedGraph& graph, std::uint32_t column, std::size_t most,
             std::vector<std::uint32_t>& rows) {
    rows.clear();
    const auto look_from = [&](std::size_t first) {
      for (std::size_t i = first; i < rows_.size() && rows.size() < most; ++i) {
        if (!graph.joins(rows_[i], column)) rows.push_back(rows_[i]);
      }
    };
    look_from(dealt_);
    if (!rows.empty()) return;
    // Rounding, or the luck of the last columns, leaves some rows an edge over their degree.
    rows_.insert(rows_.end(), spare_.begin(), spare_.end());
    ran_out_ = true;
    look_from(dealt_);
  }

  void deal(std::uint32_t row) {
    const auto next = rows_.begin() + static_cast<std::ptrdiff_t>(dealt_++);
    const auto socket = std::find(next, rows_.end(), row);
    std::rotate(next, socket, socket + 1);
  }

  bool ran_out() const { return ran_out_; }

 private:
  std::vector<std::uint32_t> rows_;
  std::vector<std::uint32_t> spare_;
  std::size_t dealt_ = 0;
  bool ran_out_ = false;
};

// A column's edges of one type.
struct ColumnEdges {
  std::uint32_t edges;
  std::uint32_t degree;
  std::uint32_t column;
  std::size_t type;

  friend auto operator<=>(const ColumnEdges&, const ColumnEdges&) = default;
};

// Cycles do the most harm among variables with few edges, so those get the first choice.
std::vector<ColumnEdges> edge_groups_of(const EdgeBlocks& columns) {
  std::vector<ColumnEdges> groups;
  for (std::uint32_t column = 0; column < columns.size(); ++column) {
    const NodeKind& kind = *columns[column];
    for (std::size_t type = 0; type < kind.sockets.size(); ++type)
      groups.push_back({kind.sockets[type], kind.degree(), column, type});
  }
  std::ranges::sort(groups);
  return groups;
}

class Growth {
 public:
  Growth(const BaseEnsemble& base, SeededDraws& draws, GrowthEffort effort)
      : z_(base.z),
        is_quick_(effort == GrowthEffort::quick),
        draws_(draws),
        columns_(columns_of(base.blocks.variables)),
        rows_(blocks_of(base.blocks.checks)),
        graph_(static_cast<std::uint32_t>(columns_.size()),
               static_cast<std::uint32_t>(rows_.size()), z_) {
    constexpr std::size_t kStepsForAMatrix = 400'000'000;
    for (std::size_t type = 0; type < base.blocks.edge_types(); ++type)
      sockets_.emplace_back(rows_, type, draws);
    for (const NodeKind* kind : columns_) circulants_ += kind->degree();
    effort_ = std::clamp<std::size_t>(kStepsForAMatrix / (circulants_ * kCandidates), 64, 4096);
    for (const ColumnEdges& group : edge_groups_of(columns_)) {
      for (std::uint32_t edge = 0; edge < group.edges; ++edge) place(group);
    }
  }

  std::size_t circulants() const { return circulants_; }
  std::size_t flaws() const {
    return cycles_of_4_ +
           static_cast<std::size_t>(std::ranges::count_if(sockets_, &Sockets::ran_out));
  }

  GrownMatrix result() const {
    GrownMatrix grown{graph_.matrix(), {}, cycles_of_4_};
    for (std::uint32_t variable = 0; variable < grown.matrix.variables(); ++variable) {
      if (columns_[variable / z_]->punctured) grown.punctured.push_back(variable);
    }
    return grown;
  }

 private:
  // Large blocks have enough shifts to choose from. Small ones need a choice of rows too.
  void place(const ColumnEdges& group) {
    Sockets& sockets = sockets_[group.type];
    sockets.offer(graph_, group.column, z_ < 2 * kCandidates ? kCandidates : 1, offered_);
    if (offered_.empty())
      refuse(
          "variables of degree {} need more checks than there are at this length and block size; "
          "use smaller circulants, or more variables",
          group.degree);
    std::uint32_t best_row = offered_.front();
    Circulant best{group.column, 0};
    // A column's first circulant closes no cycle, so any shift will do.
    std::uint32_t longest = graph_.column_degree(group.column) == 0 ? LiftedGraph::kNoCycle : 0;
    const std::size_t effort = is_quick_ && group.edges > 3 ? 0 : effort_;
    for (std::size_t attempt = 0; attempt < kCandidates && longest != LiftedGraph::kNoCycle;
         ++attempt) {
      const std::uint32_t row = offered_[attempt % offered_.size()];
      const Circulant circulant{group.column, draws_.below(z_)};
      const std::uint32_t cycle = graph_.shortest_cycle(row, circulant, effort);
      if (cycle > longest) std::tie(longest, best_row, best) = std::tie(cycle, row, circulant);
    }
    cycles_of_4_ += longest == 4 ? 1 : 0;
    graph_.add(best_row, best);
    sockets.deal(best_row);
  }

  std::uint32_t z_;
  bool is_quick_;
  SeededDraws& draws_;
  EdgeBlocks columns_;
  EdgeBlocks rows_;
  LiftedGraph graph_;
  std::vector<Sockets> sockets_;
  std::vector<std::uint32_t> offered_;
  std::size_t circulants_ = 0;
  std::size_t effort_ = 0;
  std::size_t cycles_of_4_ = 0;
};

}  // namespace

// Without shifts, the last edges have no choice at all. A small matrix can afford to start again.
GrownMatrix grow_matrix(const BaseEnsemble& base, std::uint64_t seed, GrowthEffort effort) {
  constexpr std::size_t kCirculantsForAllAttempts = 50'000;
  SeededDraws draws(SeededDraws::DrawPurpose::construction, seed);
  GrownMatrix best;
  std::size_t fewest = ~std::size_t{0};
  for (std::size_t spent = 0; fewest != 0 && spent < kCirculantsForAllAttempts;) {
    const Growth growth(base, draws, effort);
    if (growth.flaws() < fewest) best = growth.result();
    fewest = base.z == 1 ? std::min(fewest, growth.flaws()) : 0;
    spent += growth.circulants();
  }
  return best;
}

}  // namespace parifold
