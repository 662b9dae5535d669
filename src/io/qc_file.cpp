#include "io/qc_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "io/line_reader.hpp"

namespace parifold {
namespace {

class QcReader {
 public:
  explicit QcReader(InputFile& file) : lines_(file) {}

  std::shared_ptr<LdpcCode> read() {
    const std::size_t rows = read_header();
    std::size_t edges = 0;
    while (matrix_.rows.size() < rows) {
      if (!next_line()) {
        refuse("{}: the file ends after {} of its {} block rows", lines_.file_name(),
               matrix_.rows.size(), rows);
      }
      read_row();
      edges += matrix_.rows.back().size() * matrix_.z;
      if (edges > kMostEdges) lines_.refuse_line("a matrix has at most {} edges", kMostEdges);
    }
    const std::vector<std::uint32_t> punctured =
        next_line() ? read_flags() : std::vector<std::uint32_t>();
    if (next_line())
      lines_.refuse_line("there is more than the {} block rows and their flags", rows);
    return std::make_shared<LdpcCode>(lines_.file_name(), matrix_.expanded(), punctured);
  }

 private:
  // Moves to the next line that is no comment, and reads its numbers.
  bool next_line() {
    numbers_.clear();
    while (numbers_.empty() && lines_.next()) {
      std::string_view text = lines_.line().substr(0, lines_.line().find('#'));
      for (std::string_view word = take_word(text); !word.empty(); word = take_word(text)) {
        const auto [end, error] =
            std::from_chars(word.data(), word.data() + word.size(), numbers_.emplace_back());
        if (error != std::errc() || end != word.data() + word.size())
          lines_.refuse_line("{} is not a whole number, as a .qc file needs", quoted(word));
      }
    }
    return !numbers_.empty();
  }

  // Returns the block rows.
  std::size_t read_header() {
    if (!next_line()) refuse("{}: the file is empty", lines_.file_name());
    if (numbers_.size() != 3 || std::ranges::min(numbers_) < 1)
      lines_.refuse_line("a .qc file starts with its block columns, its block rows and Z");
    const std::size_t most = kMostNodes / static_cast<std::size_t>(numbers_[2]);
    if (static_cast<std::size_t>(std::max(numbers_[0], numbers_[1])) > most)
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
  }

  // Returns the variables that are punctured.
  std::vector<std::uint32_t> read_flags() const {
    require_every_column();
    std::vector<std::uint32_t> punctured;
    for (std::uint32_t column = 0; column < matrix_.columns; ++column) {
      if (numbers_[column] != 0 && numbers_[column] != 1)
        lines_.refuse_line("the line after the {} block rows holds flags of 0 or 1, not {}",
                           matrix_.rows.size(), numbers_[column]);
      for (std::uint32_t lane = 0; numbers_[column] == 0 && lane < matrix_.z; ++lane)
        punctured.push_back(matrix_.variable(column, lane));
    }
    return punctured;
  }

  LineReader lines_;
  std::vector<std::int64_t> numbers_;
  QuasiCyclic matrix_;
};

}  // namespace

std::shared_ptr<LdpcCode> read_qc(InputFile& file) { return QcReader(file).read(); }

void write_qc(const LdpcCode& code, OutputFile& file) {
  const QuasiCyclic* const matrix = code.quasi_cyclic();
  if (matrix == nullptr || matrix->staircase)
    refuse("{}: it is not made of circulants, as a .qc file must be; use .alist", code.name());
  const auto write_line = [&](const std::vector<std::int64_t>& numbers) {
    file.write(fmt::format("{}\n", fmt::join(numbers, " ")));
  };
  write_line({matrix->columns, std::ssize(matrix->rows), matrix->z});
  for (const auto& row : matrix->rows) {
    std::vector<std::int64_t> shifts(matrix->columns, -1);
    for (const Circulant& circulant : row) {
      if (std::exchange(shifts[circulant.column], circulant.shift) != -1)
        refuse("{}: a .qc file cannot hold a sum of circulants; use .alist", code.name());
    }
    write_line(shifts);
  }
  const auto punctured = code.punctured_positions();
  std::vector<std::int64_t> is_sent(matrix->columns, 1);
  for (const std::uint32_t variable : punctured) is_sent[variable / matrix->z] = 0;
  if (std::cmp_not_equal(std::ranges::count(is_sent, 0) * matrix->z, punctured.size()) ||
      !std::ranges::is_sorted(code.sent_positions()))
    refuse("{}: a .qc file can only say that whole blocks are sent, in order", code.name());
  if (!punctured.empty()) write_line(is_sent);
}

}  // namespace parifold
