#include "io/text/heading.hpp"

#include <algorithm>

namespace parifold {
namespace {

// Takes the numbers off the end of `line`, and counts them.
std::size_t take_last_values(std::string_view& line) {
  constexpr std::string_view kBetweenValues = " \t,;|\"'[]()=:";
  for (std::size_t count = 0;;) {
    line = line.substr(0, line.find_last_not_of(kBetweenValues) + 1);
    const std::string_view word = line.substr(line.find_last_of(kBetweenValues) + 1);
    if (!number_from(word)) return count;
    count += word.find_first_not_of("01") == std::string_view::npos ? word.size() : 1;
    line.remove_suffix(word.size());
  }
}

}  // namespace

std::size_t count_last_values(std::string_view line) { return take_last_values(line); }

std::optional<Heading> heading_from(std::string_view line, LineFields fields, bool is_of_a_table) {
  constexpr std::size_t kFewNumbers = 3;
  constexpr std::size_t kManyNames = 8;
  const std::string_view first = fields.next().value_or("");
  std::optional<double> previous = number_from(first);
  const bool starts_with_a_number = previous.has_value();
  if (starts_with_a_number && !is_of_a_table) return std::nullopt;
  // A blank in one cell hides the commas of a row such as "3,0,about 5,1".
  if (std::ranges::count(first, ',') > 1 && number_from(first.substr(0, first.find(','))))
    return std::nullopt;

  Heading heading{.fields = 1, .numbers = previous ? 1U : 0U, .separator = fields.separator()};
  bool counts_up = previous.value_or(0) == 0 || previous == 1;
  for (; const auto field = fields.next(); ++heading.fields) {
    const auto number = number_from(*field);
    heading.numbers += number ? 1 : 0;
    counts_up &= previous ? number == *previous + 1 : number == 0 || number == 1;
    if (starts_with_a_number && !counts_up) return std::nullopt;
    previous = number;
  }
  heading.numbers_columns =
      is_of_a_table && counts_up && heading.numbers >= (first.empty() ? 1 : kFewNumbers);
  if (heading.numbers_columns) {
    heading.names_columns = true;
    heading.columns = heading.numbers;
    return heading;
  }

  std::string_view words = line;
  heading.last_values = take_last_values(words);
  if (starts_with_a_number || words.empty() || (first.empty() && heading.numbers != 0) ||
      heading.numbers > std::max(heading.fields - heading.numbers, kFewNumbers))
    return std::nullopt;
  // R puts its names in quotes.
  heading.names_columns = heading.fields >= kManyNames || first.empty() ||
                          (heading.fields > 1 && heading.numbers == 0 && line.starts_with('"'));
  heading.columns = heading.fields - (first.empty() ? 1 : 0);
  return heading;
}

}  // namespace parifold
