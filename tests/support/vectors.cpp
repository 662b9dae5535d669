#include "support/vectors.hpp"

#include <algorithm>
#include <sstream>

namespace parifold::test {

std::vector<nlohmann::json> vectors_in(const std::string& name) {
  std::istringstream lines(read_text(test_data("vectors") / name));
  std::vector<nlohmann::json> vectors;
  for (std::string line; std::getline(lines, line);) vectors.push_back(nlohmann::json::parse(line));
  return vectors;
}

std::map<std::string, std::string> read_fields(const std::filesystem::path& path) {
  std::map<std::string, std::string> fields;
  std::istringstream lines(read_text(path));
  std::string key;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    if (const auto equals = line.find('='); equals != std::string::npos) {
      key = line.substr(0, line.find_first_of(" ="));
      line.erase(0, equals + 1);
    }
    fields[key] += line + " ";
  }
  return fields;
}

std::vector<std::uint8_t> bytes_of(std::string words) {
  std::ranges::replace(words, ',', ' ');
  std::istringstream text(words);
  std::vector<std::uint8_t> bytes;
  for (std::string word; text >> word;) {
    for (std::size_t end = word.size(); end > 3; end -= 2) {
      bytes.push_back(static_cast<std::uint8_t>(std::stoi(word.substr(end - 2, 2), nullptr, 16)));
    }
  }
  return bytes;
}

}  // namespace parifold::test
