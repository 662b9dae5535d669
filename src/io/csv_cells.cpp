#include "io/csv_cells.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/token_functions.hpp>

#include "io/line_reader.hpp"

namespace parifold {

std::optional<std::vector<std::string>> csv_cells(std::string_view line,
                                                  const std::string& separators) {
  if (std::ranges::count(line, '"') % 2 != 0) return std::nullopt;
  boost::escaped_list_separator<char> take_cell("", separators, "\"");
  std::vector<std::string> cells;
  std::string cell;
  const char* const end = line.data() + line.size();
  for (const char *start = line.data(), *next = start; take_cell(next, end, cell); start = next) {
    // Boost drops every quote, but a doubled one stands for itself.
    const std::string_view whole(start, next);
    if (std::ranges::count(whole, '"') > 2) {
      cell = whole.substr(whole.find('"') + 1, whole.rfind('"') - whole.find('"') - 1);
      boost::replace_all(cell, "\"\"", "\"");
    }
    cells.emplace_back(trimmed(cell));
  }
  return cells;
}

}  // namespace parifold
