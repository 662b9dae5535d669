// Multi-edge-type ensembles, and how one becomes whole numbers of blocks.
//
// The `long:` codes of version 1 follow from everything in this folder. A change that alters any
// result needs a new version beside it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace parifold {

struct NodeKind {
  // How many there are, in any unit that all kinds share.
  double share = 0;
  // The number of edges of each type. Types past the end have none.
  std::vector<std::uint32_t> sockets = {};
  bool punctured = false;

  std::uint32_t sockets_of(std::size_t type) const {
    return type < sockets.size() ? sockets[type] : 0;
  }
  std::uint32_t degree() const;
};

struct Ensemble {
  std::vector<NodeKind> variables;
  std::vector<NodeKind> checks;

  std::size_t edge_types() const;
  // The design rate, which assumes that no check is redundant.
  double rate() const;
};

double total_share(const std::vector<NodeKind>& kinds);
double total_sockets(const std::vector<NodeKind>& kinds, std::size_t type);

// An ensemble whose shares are whole numbers of block columns and block rows.
struct BaseEnsemble {
  Ensemble blocks;
  std::uint32_t z = 0;
};

// For about `n` variables. Without `z`, there are one or two thousand block columns.
BaseEnsemble base_for(const Ensemble& ensemble, std::size_t n, std::optional<std::uint32_t> z);

}  // namespace parifold
