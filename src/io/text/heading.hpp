#pragma once

#include <optional>
#include <string_view>

#include "io/text/fields.hpp"

namespace parifold {

// A title, or the header of a table.
struct Heading {
  std::size_t fields = 0;
  std::size_t numbers = 0;
  bool numbers_columns = false;
  bool names_columns = false;
  // The columns that it names, not counting a column of row numbers.
  std::size_t columns = 0;
  // The values at its end, as in "H = [1 0 1". Bits that run together count one each.
  std::size_t last_values = 0;
  char separator = ' ';
};

// A title starts with a word, and has few numbers. If `is_of_a_table`, a header may number the
// columns instead.
std::optional<Heading> heading_from(std::string_view line, LineFields fields, bool is_of_a_table);

// The numbers at the end of a line, whatever splits them.
std::size_t count_last_values(std::string_view line);

}  // namespace parifold
