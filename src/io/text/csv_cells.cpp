#include "io/text/csv_cells.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/token_functions.hpp>

#include "io/text/line_reader.hpp"

namespace parifold {

std::optional<std::vector<std::string>> csv_cells(std::string_view line,
                                                  const std::string& separators) {
  std::vector<std::string> cells;
  const char* const end = line.data() + line.size();
  for (const char *start = line.data(), *next = start; start != end; start = next) {
    // A quote within a cell, as in 5" disk, is only text.
    const std::string_view rest(start, end);
    const bool is_quoted = trimmed(rest.substr(0, rest.find_first_of(separators))).starts_with('"');
    std::string cell;
    boost::escaped_list_separator<char>("", separators, is_quoted ? "\"" : "")(next, end, cell);
    const std::string_view whole(start, next);
    const auto quotes = is_quoted ? std::ranges::count(whole, '"') : 0;
    if (quotes % 2 != 0) return std::nullopt;
    // Boost drops every quote, but a doubled one stands for itself.
    if (quotes > 2) {
      cell = whole.substr(whole.find('"') + 1, whole.rfind('"') - whole.find('"') - 1);
      boost::replace_all(cell, "\"\"", "\"");
    }
    cells.emplace_back(trimmed(cell));
  }
  if (!line.empty() && separators.find(line.back()) != std::string::npos) cells.emplace_back();
  return cells;
}

}  // namespace parifold
