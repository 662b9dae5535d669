#include "io/matrices/entries.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/errors.hpp"

namespace parifold {

void require_sizes(std::string_view name, std::int64_t rows, std::int64_t columns) {
  if (std::min(rows, columns) < 1 || std::cmp_greater(std::max(rows, columns), kMostNodes))
    refuse("{}: a matrix has 1 to {} rows and columns, not {} rows and {} columns", name,
           kMostNodes, rows, columns);
}

void require_enough_edges(std::string_view name, std::size_t rows, std::size_t columns,
                          std::size_t edges) {
  if (std::max(rows, columns) > 16 * edges + 65536)
    refuse("{}: it claims {} rows and {} columns, but has only {} ones", name, rows, columns,
           edges);
}

Entries::Entries(std::string name, std::int64_t rows, std::int64_t columns, int first_index)
    : name_(std::move(name)),
      rows_(static_cast<std::size_t>(rows)),
      columns_(static_cast<std::size_t>(columns)),
      first_index_(first_index) {
  require_sizes(name_, rows, columns);
}

void Entries::add(std::int64_t row, std::int64_t column, double value) {
  const auto is_within = [&](std::int64_t index, std::size_t count) {
    return index >= first_index_ && std::cmp_less(index - first_index_, count);
  };
  if (!is_within(row, rows_) || !is_within(column, columns_))
    refuse("{}: row {}, column {} is outside its {} rows and {} columns, which count from {}",
           name_, row, column, rows_, columns_, first_index_);
  rows_named_ = std::max(rows_named_, row + 1 - first_index_);
  columns_named_ = std::max(columns_named_, column + 1 - first_index_);
  if (value == 0) return;
  if (value != 1)
    refuse("{}: row {}, column {} holds {}; only binary codes are supported{}", name_, row, column,
           value, is_dense_ ? "; shifts need --z, and indices --format pairs or rows" : "");
  if (edges_.size() == kMostEdges) refuse("{}: a matrix has at most {} edges", name_, kMostEdges);
  edges_.push_back({static_cast<std::uint32_t>(row - first_index_),
                    static_cast<std::uint32_t>(column - first_index_)});
  // A small gzip can repeat a few entries until the memory is full.
  constexpr std::ptrdiff_t kWindow = 1 << 15;
  if (edges_.size() % (std::size_t{1} << 22) != 0) return;
  const std::span latest(edges_.end() - kWindow, edges_.end());
  std::ranges::sort(latest);
  if (const auto twin = std::ranges::adjacent_find(latest); twin != latest.end())
    refuse_twin(*twin);
}

// A repeated entry is ambiguous: the two could cancel, or mean one edge.
void Entries::refuse_twin(Edge edge) const {
  refuse("{}: row {}, column {} is given twice", name_, edge.row + first_index_,
         edge.column + first_index_);
}

void Entries::add_dense(InputFile& file, const Element& element, bool by_columns) {
  is_dense_ = true;
  const std::uint64_t count = std::uint64_t{rows_} * columns_;
  const std::uint64_t run = by_columns ? rows_ : columns_;
  for (std::uint64_t done = 0; done < count;) {
    const std::string_view bytes = file.ahead(InputFile::kBufferBytes);
    const std::size_t values = std::min<std::uint64_t>(bytes.size() / element.size, count - done);
    if (values == 0) refuse("{}: it ends after {} of its {} values", name_, done, count);
    const std::string_view whole = bytes.substr(0, values * element.size);
    for (auto at = whole.find_first_not_of('\0'); at < whole.size();
         at = whole.find_first_not_of('\0', at + element.size)) {
      at -= at % element.size;
      const std::uint64_t index = done + at / element.size;
      const auto slow = static_cast<std::int64_t>(index / run) + first_index_;
      const auto fast = static_cast<std::int64_t>(index % run) + first_index_;
      add(by_columns ? fast : slow, by_columns ? slow : fast,
          element.value(reinterpret_cast<const std::byte*>(&whole[at])));
    }
    file.skip(whole.size());
    done += values;
  }
}

void Entries::fit_sizes() {
  if (edges_.empty()) refuse("{}: it has neither sizes nor entries", name_);
  rows_ = static_cast<std::size_t>(rows_named_);
  columns_ = static_cast<std::size_t>(columns_named_);
}

SparseMatrix Entries::matrix() && {
  require_enough_edges(name_, rows_, columns_, edges_.size());
  std::vector<std::uint32_t> ends(rows_ + 1);
  for (const Edge& edge : edges_) ++ends[edge.row + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<std::uint32_t> columns(edges_.size());
  for (const Edge& edge : std::exchange(edges_, {})) columns[ends[edge.row]++] = edge.column;

  SparseMatrix matrix(columns_);
  for (std::size_t row = 0; row < rows_; ++row) {
    matrix.add_row(std::span(columns).subspan(matrix.edges(), ends[row] - matrix.edges()));
    const auto sorted = matrix.row(row);
    if (const auto twin = std::ranges::adjacent_find(sorted); twin != sorted.end())
      refuse_twin({static_cast<std::uint32_t>(row), *twin});
  }
  return matrix;
}

}  // namespace parifold
