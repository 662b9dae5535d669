#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace parifold {

// Parses text such as "0-767,800", keeping its order. Blanks may stand for the commas. Errors name
// `place`.
std::vector<std::uint32_t> positions_from_text(std::string_view place, std::string_view text);

}  // namespace parifold
