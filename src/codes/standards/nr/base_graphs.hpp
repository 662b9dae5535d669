// 5G NR's base graphs and their lifting: 3GPP TS 38.212 5.3.2.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "codes/standards/standard_ldpc.hpp"

namespace parifold::nr {

constexpr std::uint32_t kCoreRows = 4;
constexpr std::uint32_t kPuncturedColumns = 2;
constexpr std::uint32_t kLargestZ = 384;

struct Graph {
  std::uint32_t number;
  std::uint32_t message_columns;
  std::uint32_t rows;
  // Where each redundancy version starts in a whole buffer, in block columns.
  std::array<std::uint32_t, 4> starts;

  std::uint32_t buffer_columns() const { return message_columns + rows - kPuncturedColumns; }
  constexpr std::uint32_t largest_k() const { return message_columns * kLargestZ; }
};

inline constexpr std::array kGraphs = {Graph{1, 22, 46, {0, 17, 33, 56}},
                                       Graph{2, 10, 42, {0, 13, 25, 43}}};

// The lifting sizes are sorted.
const std::vector<std::uint32_t>& lifting_sizes();
// The graph's first `rows` block rows.
const StandardLdpc& lifted(const Graph& graph, std::uint32_t z, std::uint32_t rows);

}  // namespace parifold::nr
