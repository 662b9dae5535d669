#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/stream/output_file.hpp"

namespace parifold {

// A CSV file with named columns, perhaps as a spreadsheet saved it. Lines that are not set are
// written back as they were read.
class CsvTable {
 public:
  using Cells = std::vector<std::pair<std::string, std::string>>;

  // The cell that a spreadsheet keeps as this text.
  static std::string users_text(const std::string& text);

  // The header is the first line that has the column `landmark`. A file that is missing or empty
  // gives a table without rows or columns.
  CsvTable(std::string path, std::string_view landmark, std::string_view kind = "results file");

  std::size_t rows() const { return rows_.size(); }
  bool has_column(std::string_view name) const { return column_of(name).has_value(); }
  // Empty if the row has none.
  std::string_view cell(std::size_t row, std::string_view name) const;
  // Ignores the case of letters, and the apostrophe that `users_text` adds.
  bool has_text(std::size_t row, std::string_view name, std::string_view text) const;
  // These two refuse any other text. The second takes a decimal comma too.
  std::uint64_t whole_number(std::size_t row, std::string_view name) const;
  double real_number(std::size_t row, std::string_view name) const;
  [[noreturn]] void refuse_row(std::size_t row, std::string_view why) const;

  // `row` may be one past the last. Its other cells stay, and new columns go at the end.
  void set(std::size_t row, const Cells& cells);
  // Writes UTF-8. A byte-order mark stays, as Excel needs it to show other letters than ASCII.
  void write(OutputFile& file) const;

 private:
  struct Line {
    std::string text;
    std::vector<std::string> cells;
    std::size_t number = 0;
  };

  std::optional<std::size_t> column_of(std::string_view name) const;
  bool take_as_header(const Line& line, std::string_view landmark);

  std::string path_;
  char separator_ = ',';
  bool has_decimal_commas_ = false;
  bool has_byte_order_mark_ = false;
  std::string preamble_;
  Line header_;
  std::vector<Line> rows_;
};

}  // namespace parifold
