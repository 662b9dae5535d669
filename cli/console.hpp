// Results go to standard output, and all else to standard error.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/stopwatch.hpp"

namespace parifold::cli {

using Degrees = std::map<std::size_t, std::size_t>;

using Texts = std::map<std::string, std::string>;

using NamedCounts = std::vector<std::pair<std::string, std::uint64_t>>;

struct Field {
  const char* key;
  std::variant<bool, std::uint64_t, double, std::string, Degrees, Texts, NamedCounts,
               std::vector<std::uint32_t>, std::vector<std::uint64_t>>
      value;
};
using Fields = std::vector<Field>;

// One object on one line, without the line's end. A number that is not finite is null.
std::string json_line(const Fields& fields);

void print_line(std::string_view line);
// A label and its value, in two columns.
void print_fact(std::string_view label, std::string_view value);
void note(std::string_view message);

// A line that is rewritten on a terminal, and printed now and then elsewhere.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  bool due() const { return stopwatch_.seconds() >= next_; }
  void show(std::string_view line);
  void clear();

 private:
  bool terminal_;
  bool shown_ = false;
  Stopwatch stopwatch_;
  double next_;
};

}  // namespace parifold::cli
