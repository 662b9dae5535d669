#include "io/text/number_lines.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace parifold {
namespace {

// A spreadsheet's error cell starts with #, but skipping it as a comment would lose a row.
bool is_error_cell(std::string_view text) {
  constexpr std::string_view kErrors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                          "#NAME?", "#NUM!",   "#NULL!"};
  return std::ranges::any_of(kErrors, [&](auto error) { return text.starts_with(error); });
}

}  // namespace

bool NumberLines::next_line() {
  while (lines_.next()) {
    line_ = lines_.line();
    respell();
    // A spreadsheet quotes a comment that has its separator in it.
    const std::string_view unquoted = line_.substr(line_.starts_with('"') ? 1 : 0);
    if (unquoted.find_first_of("#%") == 0 && !is_error_cell(unquoted)) {
      const std::string_view comment = unquoted.substr(1, unquoted.find_last_not_of("\",;| \t"));
      if (layout_.on_comment) layout_.on_comment(trimmed(comment));
      continue;
    }
    // In "1.#INF", the mark is part of a value.
    if (const std::size_t hash = line_.find('#'); hash != std::string_view::npos && hash != 0 &&
                                                  line_[hash - 1] != '.' &&
                                                  !is_error_cell(line_.substr(hash)))
      line_ = line_.substr(0, hash);
    const bool has_two_columns = heading_.separator == ',' && heading_.fields == 2;
    fields_ = LineFields(line_, layout_.width > 2 && !has_two_columns);
    fields_taken_ = 0;
    if (LineFields(fields_).next()) return true;
    if (line_.find_first_not_of(",;|\" \t") == std::string_view::npos)
      empty_line_ = lines_.number();
  }
  return false;
}

// Text that is pasted from a page has no-break spaces, and a standard prints an empty block as a
// dash.
void NumberLines::respell() {
  constexpr const char* kNoBreakSpace = "\xC2\xA0";
  constexpr std::string_view kBorders = " \t,;|\"[]";
  if (!layout_.has_dashes && line_.find(kNoBreakSpace) == std::string_view::npos) return;
  std::string line(line_);
  for (std::size_t at = 0; (at = line.find(kNoBreakSpace, at)) != std::string_view::npos;)
    line[at] = line[at + 1] = ' ';
  respelled_.clear();
  for (std::string_view rest = line; !rest.empty();) {
    const std::string_view word =
        rest.substr(0, std::max<std::size_t>(rest.find_first_of(kBorders), 1));
    const bool is_dash = word == "-" || word == "\u2013" || word == "\u2014" || word == "\u2212";
    respelled_ += layout_.has_dashes && is_dash ? "-1" : word;
    rest.remove_prefix(word.size());
  }
  line_ = trimmed(respelled_);
}

bool NumberLines::next() {
  while (next_line()) {
    if (rows_ == 0 && take_as_heading()) continue;
    if (layout_.width != 0) refuse_lost_frame();
    empty_line_ = 0;
    if (rows_++ == 0) look_at_first_row();
    if (row_number_) skip_row_number();
    return true;
  }
  return false;
}

bool NumberLines::take_as_heading() {
  constexpr std::size_t kMostHeadings = 100;
  const std::string_view first = LineFields(fields_).next().value_or("");
  const auto heading = heading_from(line_, fields_, is_table());
  if (!heading || is_error_cell(first)) return false;
  if (number_from(first) && heading->columns < layout_.least_numbered_columns) {
    const bool fits = layout_.width == 0 || layout_.width == heading->columns;
    if (!fits || layout_.has_lists || first.size() > 1 || heading_.numbers_columns) return false;
    refuse_line(
        "this could be a header that numbers the columns, or a row of values; put # before a "
        "header, or write the first value as {}.0",
        first);
  }
  if (++headings_ > kMostHeadings) refuse_line("there are no numbers up to here");
  heading_ = *heading;
  heading_line_ = lines_.number();
  empty_line_ = 0;
  return true;
}

void NumberLines::look_at_first_row() {
  constexpr std::size_t kLeastRow = 3;
  if (headings_ == 0 || !is_table()) return;
  const std::size_t count = fields_.count();
  // A soft value such as 10 counts as two bits, so rows of one length need not count the same.
  const bool ends_in_a_row = heading_.last_values >= kLeastRow &&
                             (heading_.last_values == count_last_values(line_) ||
                              (layout_.width != 0 && heading_.last_values >= layout_.width));
  if (ends_in_a_row ||
      (!heading_.names_columns && heading_.fields == count && 2 * heading_.numbers >= count))
    refuse(
        "{}: line {}: it starts with a word, but the rest is like a row of values; put # before "
        "a title",
        file_name(), heading_line_);
  const auto first = number_from(LineFields(fields_).next().value_or(""));
  if (layout_.most_named_columns != 0) return look_at_columns_of_a_run(count, first);
  const bool has_one_more = layout_.width != 0
                                ? count == layout_.width + 1 || (count == 2 && layout_.width > 2)
                                : heading_.names_columns && count == heading_.columns + 1;
  // A header that starts with an empty cell shows row numbers, even if the first row is short.
  const bool is_short_and_numbered = (count == 1 || layout_.width == 0) && heading_.columns > 1 &&
                                     heading_.fields > heading_.columns;
  if ((has_one_more || is_short_and_numbered) && layout_.width != 1 && (first == 0 || first == 1))
    row_number_ = first;
}

void NumberLines::look_at_columns_of_a_run(std::size_t count, std::optional<double> first) {
  if (heading_.names_columns && count == heading_.columns + 1) row_number_ = first;
  has_header_ = row_number_ || (count == heading_.fields && separator() == heading_.separator);
  if (has_header_ && !heading_.numbers_columns && heading_.columns > layout_.most_named_columns)
    refuse(
        "{}: line {}: the header names {} columns; remove those that are not the key's, or put # "
        "before the header if all are",
        file_name(), heading_line_, heading_.columns);
}

// pandas writes NaN as an empty cell, and a spreadsheet writes a blank line as empty cells.
void NumberLines::refuse_lost_frame() const {
  const bool follows_a_title = rows_ == 0 && headings_ != 0 && !heading_.names_columns;
  if (empty_line_ != 0 && !follows_a_title)
    refuse("{}: line {}: its cells are all empty; remove it, or write nan in them", file_name(),
           empty_line_);
}

void NumberLines::skip_row_number() {
  const std::string_view first = field().value_or("");
  if (number_from(first) != row_number_)
    refuse_line("the first column seems to number the rows, but has {} in place of {}",
                quoted(first), row_number_.value_or(0));
  row_number_ = row_number_.value_or(0) + 1;
  if (!LineFields(fields_).next())
    refuse_line("the row has a number, but no values{}",
                layout_.width != 0 ? "; write nan in them" : "");
}

std::optional<std::string_view> NumberLines::field() {
  const auto field = fields_.next();
  ++fields_taken_;
  if (field && field->empty()) refuse_line("field {} is empty", fields_taken_);
  return field;
}

double NumberLines::real(std::string_view field) {
  const auto number = number_from(field);
  if (!number) refuse_line("{} is not a number", quoted(field));
  const auto* const mark =
      std::ranges::find_if(field, [](char letter) { return letter == '.' || letter == ','; });
  if (mark != field.end() && std::exchange(mark_, *mark) == (*mark == '.' ? ',' : '.'))
    refuse_line("{} is ambiguous, as the file has both decimal points and commas", quoted(field));
  return *number;
}

std::int64_t NumberLines::whole(std::string_view field, std::string_view use) const {
  constexpr double kLargest = 0x1p53;
  if (const auto value = number_in<std::int64_t>(field)) return *value;
  const auto number = number_from(field);
  if (!number || *number != std::floor(*number))
    refuse_line("{} is not a whole number, {}", quoted(field), use);
  if (std::abs(*number) > kLargest) refuse_line("{} is too large", quoted(field));
  if (*number != 0 && (field.ends_with(".000") || field.ends_with(",000")))
    refuse_line("{} is ambiguous, as it may mean thousands", quoted(field));
  return static_cast<std::int64_t>(*number);
}

std::vector<std::int64_t> NumberLines::wholes(std::string_view use, std::size_t most) {
  std::vector<std::int64_t> numbers;
  while (const auto text = field()) {
    if (numbers.size() == most) refuse_line("more than {} numbers", most);
    numbers.push_back(whole(*text, use));
  }
  return numbers;
}

}  // namespace parifold
