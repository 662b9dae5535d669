// The standards' tables, from the files in tables/.
#pragma once

#include <string_view>
#include <vector>

namespace parifold {

// The labels of a file's sections, in order.
std::vector<std::string_view> table_labels(std::string_view file);

// The words of each line of a section that exists.
std::vector<std::vector<std::string_view>> table_words(std::string_view file,
                                                       std::string_view label);

using NumberTable = std::vector<std::vector<int>>;
NumberTable table_numbers(std::string_view file, std::string_view label);

}  // namespace parifold
