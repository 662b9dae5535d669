#include "codes/standards/tables.hpp"

#include <algorithm>
#include <charconv>

namespace parifold {
namespace {

struct Section {
  std::string_view file;
  std::string_view label;
  std::string_view text;
};

constexpr Section kSections[] = {
#include "tables.inc"
};

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t first = 0; first < text.size();) {
    const std::size_t end = std::min(text.find(separator, first), text.size());
    if (end != first) parts.push_back(text.substr(first, end - first));
    first = end + 1;
  }
  return parts;
}

}  // namespace

std::vector<std::string_view> table_labels(std::string_view file) {
  std::vector<std::string_view> labels;
  for (const Section& section : kSections) {
    if (section.file == file) labels.push_back(section.label);
  }
  return labels;
}

std::vector<std::vector<std::string_view>> table_words(std::string_view file,
                                                       std::string_view label) {
  std::vector<std::vector<std::string_view>> lines;
  for (const Section& section : kSections) {
    if (section.file != file || section.label != label) continue;
    for (const std::string_view line : split(section.text, '\n')) lines.push_back(split(line, ' '));
  }
  return lines;
}

std::vector<ParameterHelp> sizes_and_rates(std::string_view file,
                                           const std::vector<ParameterHelp>& more) {
  std::vector<ParameterHelp> lines;
  for (const std::string_view label : table_labels(file)) {
    const std::size_t space = label.find(' ');
    const std::string start = fmt::format("n={},rate", label.substr(0, space));
    if (lines.empty() || lines.back().first != start) {
      lines.emplace_back(start, label.substr(space + 1));
    } else {
      lines.back().second += fmt::format(", {}", label.substr(space + 1));
    }
  }
  lines.insert(lines.end(), more.begin(), more.end());
  return lines;
}

NumberTable table_numbers(std::string_view file, std::string_view label) {
  NumberTable table;
  for (const auto& words : table_words(file, label)) {
    auto& row = table.emplace_back(words.size());
    for (std::size_t i = 0; i < words.size(); ++i)
      std::from_chars(words[i].data(), words[i].data() + words[i].size(), row[i]);
  }
  return table;
}

}  // namespace parifold
