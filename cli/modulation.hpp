#pragma once

#include <optional>
#include <string>

#include "parifold/constellation.hpp"

namespace parifold::cli {

// What --modulation gives: a name, or a file of points. Nothing if the text is empty.
std::optional<Constellation> load_modulation(const std::string& text);

}  // namespace parifold::cli
