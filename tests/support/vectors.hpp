// Other people's known answers.
#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "support/test_data.hpp"

namespace parifold::test {

std::vector<nlohmann::json> vectors_in(const std::string& name);

// DPDK's form: a line that ends in "=" names the text that follows.
std::map<std::string, std::string> read_fields(const std::filesystem::path& path);
// Hexadecimal words, each little-endian.
std::vector<std::uint8_t> bytes_of(std::string words);

}  // namespace parifold::test
