#include "support/test_data.hpp"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "parifold/decoder.hpp"
#include "parifold/devices.hpp"

namespace parifold::test {

namespace fs = std::filesystem;

fs::path test_data(const std::string& name) {
  const char* const folder = std::getenv("PARIFOLD_TEST_DATA");
  return fs::path(folder != nullptr ? folder : "../shared") / name;
}

// Tests run in the project's root.
fs::path example(const std::string& name) { return fs::path("examples") / name; }

std::optional<std::string> why_missing(const std::string& device) {
  static const std::vector<DeviceInfo> all = devices();
  for (const DeviceInfo& found : all) {
    if (found.name == device && !found.available) return found.description;
  }
  return std::nullopt;
}

std::string read_text(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

TemporaryFolder::TemporaryFolder()
    : folder_(fs::temp_directory_path() /
              ("parifold-test-" + std::to_string(std::random_device()()))) {
  fs::create_directory(folder_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

std::string TemporaryFolder::write(const std::string& name, const std::string& content) const {
  std::ofstream(path(name), std::ios::binary) << content;
  return path(name);
}

}  // namespace parifold::test
