#include "codes/standards/nr/base_graphs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "codes/standards/standard_code.hpp"
#include "codes/standards/tables.hpp"

namespace parifold::nr {

const std::vector<std::uint32_t>& lifting_sizes() {
  static const auto sizes = [] {
    std::vector<std::uint32_t> all;
    for (const auto& set : table_numbers("nr", "sizes"))
      all.insert(all.end(), set.begin() + 1, set.end());
    std::ranges::sort(all);
    return all;
  }();
  return sizes;
}

namespace {

const StandardLdpc& look_up(const Graph& graph, std::uint32_t z, std::uint32_t rows) {
  return standard_ldpc(fmt::format("nr {} {} {}", graph.number, z, rows), [&] {
    std::size_t set = 0;
    for (const auto& sizes : table_numbers("nr", "sizes")) {
      if (std::count(sizes.begin() + 1, sizes.end(), z) != 0) set = sizes[0];
    }
    QuasiCyclic matrix{.z = z, .columns = graph.message_columns + rows};
    matrix.rows.resize(rows);
    for (const auto& entry : table_numbers("nr", fmt::format("graph {}", graph.number))) {
      if (std::cmp_less(entry[0], rows))
        matrix.rows[entry[0]].push_back({static_cast<std::uint32_t>(entry[1]), entry[2 + set] % z});
    }
    return StandardLdpc::Description{
        .matrix = std::move(matrix),
        .correction = {.scale = 0.875F, .offset = rows <= 6 ? 0.2F : 0.3F},
        .punctured = positions_from(0, std::size_t{kPuncturedColumns} * z),
        .core_rows = kCoreRows};
  });
}

}  // namespace

// A radio asks for a whole graph with every grant, and looking one up allocates.
const StandardLdpc& lifted(const Graph& graph, std::uint32_t z, std::uint32_t rows) {
  constexpr std::size_t kLargestZ = 384;
  static std::array<std::array<std::atomic<const StandardLdpc*>, kLargestZ + 1>, 2> whole_graphs;
  if (rows != graph.rows) return look_up(graph, z, rows);
  auto& known = whole_graphs.at(graph.number - 1).at(z);
  if (known == nullptr) known = &look_up(graph, z, rows);
  return *known;
}

}  // namespace parifold::nr
