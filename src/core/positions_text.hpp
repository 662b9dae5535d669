#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <span>
#include <string>

namespace parifold {

// As in "0-3,7,9-12". It stops once it has `longest` letters.
inline std::string positions_text(std::span<const std::uint32_t> positions,
                                  std::string_view separator, std::size_t longest) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < positions.size() && text.size() < longest;
       first = ++last) {
    while (last + 1 < positions.size() && positions[last + 1] == positions[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : separator, positions[first]);
    if (last != first) text += fmt::format("-{}", positions[last]);
  }
  return text;
}

}  // namespace parifold
