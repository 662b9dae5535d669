// AFF3CT's rows of shifts, which follow their sizes.
#include <algorithm>
#include <utility>

#include "io/matrices/entries.hpp"
#include "io/matrices/readers/readers.hpp"
#include "io/text/number_lines.hpp"

namespace parifold {
namespace {

class QcReader {
 public:
  explicit QcReader(InputFile& file)
      : lines_(file, {.has_dashes = true,
                      .on_comment = std::bind_front(&Marks::read_comment, &marks_, file.name())}) {}

  MatrixFile read() {
    const std::size_t rows = read_header();
    while (matrix_.rows.size() < rows) {
      if (!next_line()) {
        refuse("{}: the file ends after {} of its {} block rows", lines_.file_name(),
               matrix_.rows.size(), rows);
      }
      read_row();
    }
    require_enough_edges(lines_.file_name(), matrix_.checks(), matrix_.variables(), edges_);
    if (next_line()) read_flags();
    if (next_line())
      lines_.refuse_line("there is more than the {} block rows and their flags", rows);
    return {std::move(matrix_), std::move(marks_)};
  }

 private:
  bool next_line() {
    if (!lines_.next()) return false;
    numbers_ = lines_.wholes("as a matrix of shifts needs", kMostNodes);
    return true;
  }

  // Returns the block rows.
  std::size_t read_header() {
    if (!next_line()) refuse("{}: the file is empty, or has no numbers", lines_.file_name());
    if (numbers_.size() != 3 || std::ranges::min(numbers_) < 1)
      lines_.refuse_line("a .qc file starts with its block columns, its block rows and Z");
    if (std::cmp_greater(std::max(numbers_[0], numbers_[1]), kMostNodes / numbers_[2]))
      lines_.refuse_line("a matrix has at most {} rows and columns", kMostNodes);
    matrix_.columns = static_cast<std::uint32_t>(numbers_[0]);
    matrix_.z = static_cast<std::uint32_t>(numbers_[2]);
    return static_cast<std::size_t>(numbers_[1]);
  }

  void require_every_column() const {
    if (numbers_.size() != matrix_.columns)
      lines_.refuse_line("{} numbers, but there are {} block columns", numbers_.size(),
                         matrix_.columns);
  }

  void read_row() {
    require_every_column();
    auto& row = matrix_.rows.emplace_back();
    for (std::uint32_t column = 0; column < matrix_.columns; ++column) {
      const std::int64_t shift = numbers_[column];
      if (shift < -1) lines_.refuse_line("{} is no shift, and a zero block is -1", shift);
      if (shift >= 0) row.push_back({column, static_cast<std::uint32_t>(shift % matrix_.z)});
    }
    edges_ += row.size() * matrix_.z;
    if (edges_ > kMostEdges) lines_.refuse_line("a matrix has at most {} edges", kMostEdges);
  }

  void read_flags() {
    require_every_column();
    for (std::uint32_t column = 0; column < matrix_.columns; ++column) {
      if (numbers_[column] != 0 && numbers_[column] != 1)
        lines_.refuse_line("the line after the {} block rows holds flags of 0 or 1, not {}",
                           matrix_.rows.size(), numbers_[column]);
      for (std::uint32_t lift = 0; numbers_[column] == 0 && lift < matrix_.z; ++lift)
        marks_.punctured.push_back(matrix_.variable(column, lift));
    }
  }

  Marks marks_;
  NumberLines lines_;
  std::vector<std::int64_t> numbers_;
  QuasiCyclic matrix_;
  std::size_t edges_ = 0;
};

}  // namespace

MatrixFile read_qc(InputFile& file) { return QcReader(file).read(); }

}  // namespace parifold
