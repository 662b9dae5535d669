#pragma once

#include <string>

#include "codes/graph/sparse_matrix.hpp"
#include "io/arrays/element.hpp"
#include "io/stream/input_file.hpp"

namespace parifold {

// Refuses sizes that are 0 or past the limit.
void require_sizes(std::string_view name, std::int64_t rows, std::int64_t columns);
// Refuses sizes far above the number of ones, so that a false header cannot exhaust the memory.
void require_enough_edges(std::string_view name, std::size_t rows, std::size_t columns,
                          std::size_t edges);

// Gathers a matrix from its entries, in any order.
class Entries {
 public:
  // The file counts rows and columns from `first_index`, and so do the messages.
  Entries(std::string name, std::int64_t rows, std::int64_t columns, int first_index = 0);

  // A zero is no edge.
  void add(std::int64_t row, std::int64_t column, double value = 1);
  // Reads every value of the matrix from `file`.
  void add_dense(InputFile& file, const Element& element, bool by_columns);
  // Shrinks the sizes to the largest row and column that any entry names, even a zero.
  void fit_sizes();

  SparseMatrix matrix() &&;

 private:
  struct Edge {
    std::uint32_t row;
    std::uint32_t column;

    friend auto operator<=>(const Edge&, const Edge&) = default;
  };

  [[noreturn]] void refuse_twin(Edge edge) const;

  std::string name_;
  std::size_t rows_;
  std::size_t columns_;
  int first_index_;
  std::int64_t rows_named_ = 0;
  std::int64_t columns_named_ = 0;
  bool is_dense_ = false;
  std::vector<Edge> edges_;
};

}  // namespace parifold
