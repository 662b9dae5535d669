#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "parifold/code.hpp"
#include "parifold/error.hpp"

namespace parifold::test {

// Other people's matrices, recordings and vectors, which are not part of the project.
std::filesystem::path test_data(const std::string& name = "");
std::filesystem::path example(const std::string& name);

#define SKIP_WITHOUT_TEST_DATA()                         \
  if (!std::filesystem::exists(test_data("recordings"))) \
  GTEST_SKIP() << "no test data at " << test_data() << "; set PARIFOLD_TEST_DATA"

// Why the device cannot be used here, or nothing if it can.
std::optional<std::string> why_missing(const std::string& device);

std::string read_text(const std::filesystem::path& path);

template <class T>
std::vector<T> read_values(const std::filesystem::path& path) {
  const std::string bytes = read_text(path);
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), values.size() * sizeof(T));
  return values;
}

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::string path(const std::string& name) const { return folder_ / name; }
  // Returns the path.
  std::string write(const std::string& name, const std::string& content) const;

 private:
  std::filesystem::path folder_;
};

// The message of the InputError that `action` throws.
template <class Action>
std::string refusal_of(Action action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "(nothing was refused)";
}

}  // namespace parifold::test
