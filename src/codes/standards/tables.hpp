// The standards' tables, from the .txt files in their folders.
#pragma once

#include <string_view>
#include <vector>

#include "codes/standards/family.hpp"

namespace parifold {

// The labels of a file's sections, in order.
std::vector<std::string_view> table_labels(std::string_view file);

// From labels such as "648 1/2", a line of help for each size, and then `more`.
std::vector<ParameterHelp> sizes_and_rates(std::string_view file,
                                           const std::vector<ParameterHelp>& more);

// The words of each line of a section that exists.
std::vector<std::vector<std::string_view>> table_words(std::string_view file,
                                                       std::string_view label);

using NumberTable = std::vector<std::vector<int>>;
NumberTable table_numbers(std::string_view file, std::string_view label);

}  // namespace parifold
