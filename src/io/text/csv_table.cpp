#include "io/text/csv_table.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/os/files.hpp"
#include "io/stream/unpacking.hpp"
#include "io/text/csv_cells.hpp"
#include "io/text/fields.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

// A spreadsheet would run such text, or make a number of it, unless an apostrophe comes first.
bool needs_an_apostrophe(std::string_view text) {
  return text.find_first_of("=+-@' \t\r\n") == 0 || number_from(text);
}

// Returns no cells if a quote is open, which means that the row goes on in the next line.
std::vector<std::string> split(std::string_view line, char separator) {
  return csv_cells(line, {separator}).value_or(std::vector<std::string>());
}

std::string spelled(std::string_view cell, char separator) {
  if (separator != ',' && number_from(cell)) return std::string(cell);
  std::string text;
  for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
  return text.find_first_of(",;|\t\"\r\n") == std::string::npos ? text : '"' + text + '"';
}

// A spreadsheet may show 100 as 100.0. With three zeros, it might mean thousands.
std::string_view without_zero_fraction(std::string_view text) {
  for (const std::string_view ending : {".0", ",0", ".00", ",00"}) {
    if (text.ends_with(ending)) return text.substr(0, text.size() - ending.size());
  }
  return text;
}

}  // namespace

std::string CsvTable::users_text(const std::string& text) {
  return fmt::format("{}{}", needs_an_apostrophe(text) ? "'" : "", text);
}

CsvTable::CsvTable(std::string path, std::string_view landmark, std::string_view kind)
    : path_(std::move(path)) {
  std::error_code error;
  const auto status = std::filesystem::status(native_path(path_), error);
  if (path_ == "-" || (exists(status) && !is_regular_file(status)))
    refuse("{}: is not a regular file, so it cannot be read back and updated", path_);
  if (status.type() == std::filesystem::file_type::not_found) return;

  InputFile file(path_);
  has_byte_order_mark_ = turn_into_utf8(file);
  for (LineReader reader(file); reader.next();) {
    Line line{std::string(reader.whole_line()), {}, reader.number()};
    if (header_.cells.empty()) {
      if (!take_as_header(line, landmark)) preamble_ += line.text + '\n';
      continue;
    }
    while ((line.cells = split(line.text, separator_)).empty()) {
      if (!reader.next()) refuse("{}: line {}: a quote is never closed", path_, line.number);
      line.text += '\n' + std::string(reader.whole_line());
    }
    has_decimal_commas_ |= std::ranges::any_of(line.cells, [](const std::string& cell) {
      return cell.starts_with("0,") && number_from(cell);
    });
    rows_.push_back(std::move(line));
  }
  if (header_.cells.empty() && !preamble_.empty())
    refuse("{}: no line names a column '{}', so this is not a {}", path_, landmark, kind);
}

bool CsvTable::take_as_header(const Line& line, std::string_view landmark) {
  for (const char separator : {',', ';', '\t', '|'}) {
    separator_ = separator;
    header_ = {line.text, split(line.text, separator), line.number};
    if (header_.cells.size() > 1 && has_column(landmark)) return true;
  }
  header_ = {};
  return false;
}

std::optional<std::size_t> CsvTable::column_of(std::string_view name) const {
  for (std::size_t column = 0; column < header_.cells.size(); ++column) {
    if (in_lower_case(header_.cells[column]) == name) return column;
  }
  return std::nullopt;
}

std::string_view CsvTable::cell(std::size_t row, std::string_view name) const {
  const auto column = column_of(name);
  const std::vector<std::string>& cells = rows_[row].cells;
  return column && *column < cells.size() ? cells[*column] : std::string_view();
}

bool CsvTable::has_text(std::size_t row, std::string_view name, std::string_view text) const {
  std::string_view found = cell(row, name);
  if (found.starts_with('\'')) found.remove_prefix(1);
  return in_lower_case(without_zero_fraction(found)) == in_lower_case(without_zero_fraction(text));
}

std::uint64_t CsvTable::whole_number(std::size_t row, std::string_view name) const {
  if (const auto value = number_in<std::uint64_t>(without_zero_fraction(cell(row, name))))
    return *value;
  refuse_row(row, fmt::format("{} is {}, not a whole number in plain digits", name,
                              quoted(cell(row, name))));
}

double CsvTable::real_number(std::size_t row, std::string_view name) const {
  if (const auto value = number_from(cell(row, name)); value && std::isfinite(*value))
    return *value;
  refuse_row(row, fmt::format("{} is {}, not a number", name, quoted(cell(row, name))));
}

void CsvTable::refuse_row(std::size_t row, std::string_view why) const {
  refuse("{}: line {}: {}", path_, rows_[row].number, why);
}

void CsvTable::set(std::size_t row, const Cells& cells) {
  if (row == rows_.size()) rows_.emplace_back();
  Line& line = rows_[row];
  for (const auto& [name, value] : cells) {
    const std::size_t column = column_of(name).value_or(header_.cells.size());
    if (column == header_.cells.size()) {
      // The header keeps its text: with other quotes, it could show another separator.
      if (column != 0) header_.text += separator_;
      header_.text += spelled(name, separator_);
      header_.cells.push_back(name);
    }
    line.cells.resize(std::max(line.cells.size(), header_.cells.size()));
    line.cells[column] = value;
    if (has_decimal_commas_ && number_in<double>(value))
      std::ranges::replace(line.cells[column], '.', ',');
  }
  line.text.clear();
  for (const std::string& cell : line.cells) line.text += spelled(cell, separator_) + separator_;
  line.text.pop_back();
}

void CsvTable::write(OutputFile& file) const {
  if (has_byte_order_mark_) file.write(kByteOrderMark);
  file.write(preamble_ + header_.text + '\n');
  for (const Line& line : rows_) file.write(line.text + '\n');
}

}  // namespace parifold
