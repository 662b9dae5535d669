#include "io/text/fields.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string>

#include "io/text/csv_cells.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

char separator_of(std::string_view line, bool lone_comma_is_decimal) {
  for (const char separator : {';', '|'}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  if (line.find(',') == std::string_view::npos) return ' ';
  if (lone_comma_is_decimal && !line.starts_with(',') && number_from(line)) return ' ';
  // In "1,5 2,5" the commas are decimal ones: a blank with no comma beside it gives them away.
  std::string_view previous = take_word(line);
  for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
    if (!previous.ends_with(',') && !word.starts_with(',')) return ' ';
    previous = word;
  }
  return ',';
}

std::string with_quoted_text_hidden(std::string_view line) {
  std::string hidden(line);
  bool in_quotes = false;
  for (char& letter : hidden) {
    in_quotes = in_quotes != (letter == '"');
    if (in_quotes) letter = '"';
  }
  return hidden;
}

// Python and MATLAB print the rows of a matrix in brackets.
std::string_view without_brackets(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of("[ \t"), line.size()));
  return line.substr(0, line.find_last_not_of("],;| \t") + 1);
}

}  // namespace

// Spreadsheets pad short rows with empty fields.
LineFields::LineFields(std::string_view line, bool lone_comma_is_decimal)
    : rest_(without_brackets(line)) {
  // A padded line shows its separator even if it has one value. MATLAB ends any row with one.
  const bool is_padded =
      line.find_first_of(";|", rest_.size()) != std::string_view::npos && number_from(rest_);
  const std::string_view shown = is_padded ? line : rest_;
  separator_ = shown.find('"') == std::string_view::npos
                   ? separator_of(shown, lone_comma_is_decimal)
                   : separator_of(with_quoted_text_hidden(shown), false);
  if (rest_.find('"') == std::string_view::npos) return;
  auto cells = csv_cells(rest_, separator_ == ' ' ? " \t" : std::string{separator_});
  if (!cells) return;
  if (separator_ == ' ') std::erase(*cells, "");
  while (!cells->empty() && cells->back().empty()) cells->pop_back();
  cells_ = std::make_shared<std::vector<std::string>>(std::move(*cells));
  rest_ = {};
}

std::optional<std::string_view> LineFields::next() {
  if (cells_ && cells_taken_ < cells_->size()) return (*cells_)[cells_taken_++];
  while (!rest_.empty() && is_blank(rest_.front())) rest_.remove_prefix(1);
  if (rest_.empty()) return std::nullopt;
  std::size_t end = 0;
  while (end < rest_.size() && rest_[end] != separator_ &&
         (separator_ != ' ' || rest_[end] != '\t'))
    ++end;
  const std::string_view field = trimmed(rest_.substr(0, end));
  rest_.remove_prefix(std::min(end + 1, rest_.size()));
  return field;
}

std::size_t LineFields::count() const {
  std::size_t count = 0;
  for (LineFields rest = *this; rest.next();) ++count;
  return count;
}

std::optional<double> number_from(std::string_view field) {
  constexpr std::string_view kMinusSign = "\xE2\x88\x92";
  constexpr std::string_view kEnDash = "\xE2\x80\x93";
  constexpr std::string_view kInfinitySign = "\xE2\x88\x9E";
  double sign = 1;
  for (const std::string_view mark :
       {std::string_view("+"), std::string_view("-"), kMinusSign, kEnDash}) {
    if (!field.starts_with(mark)) continue;
    field.remove_prefix(mark.size());
    sign = mark == "+" ? 1 : -1;
    break;
  }
  if (field == kInfinitySign) return sign * INFINITY;
  if (field.starts_with('-')) return std::nullopt;

  std::string with_a_point;
  if (const std::size_t comma = field.find(','); comma != std::string_view::npos) {
    with_a_point = field;
    with_a_point[comma] = '.';
    field = with_a_point;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
  if (error == std::errc::invalid_argument || end != field.data() + field.size())
    return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    const bool is_tiny = field.find('-') != std::string_view::npos || field.starts_with("0.00");
    value = is_tiny ? 0 : INFINITY;
  }
  return sign * value;
}

}  // namespace parifold
