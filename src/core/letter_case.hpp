#pragma once

#include <string>
#include <string_view>

namespace parifold {

// Only ASCII letters change, whatever the locale.
inline std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower)
    letter = static_cast<char>(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
  return lower;
}

}  // namespace parifold
