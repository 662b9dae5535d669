#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parifold {

// The cells of a CSV line, without their quotes and outer blanks. Any letter of `separators` ends a
// cell. Empty if a quote is still open at the line's end.
std::optional<std::vector<std::string>> csv_cells(std::string_view line,
                                                  const std::string& separators);

}  // namespace parifold
