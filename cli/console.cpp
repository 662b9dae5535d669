#include "console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <system_error>

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold::cli {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kEraseLine = "\r\x1b[K";

template <class Value>
Json to_json(const Value& value) {
  return value;
}

Json to_json(const Degrees& degrees) {
  Json object = Json::object();
  for (const auto& [degree, count] : degrees) object[std::to_string(degree)] = count;
  return object;
}

void write_error(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

Json to_json(const NamedCounts& counts) {
  Json object = Json::object();
  for (const auto& [name, count] : counts) object[name] = count;
  return object;
}

}  // namespace

std::string json_line(const Fields& fields) {
  Json object;
  for (const Field& field : fields) {
    object[field.key] = std::visit([](const auto& value) { return to_json(value); }, field.value);
  }
  return object.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void print_line(std::string_view line) {
  if (std::fwrite(line.data(), 1, line.size(), stdout) != line.size() ||
      std::fputc('\n', stdout) == EOF || std::fflush(stdout) != 0) {
    refuse("standard output: cannot write: {}", std::generic_category().message(errno));
  }
}

void print_fact(std::string_view label, std::string_view value) {
  print_line(fmt::format("{:<20}{}", label, value));
}

void note(std::string_view message) {
  std::string line(message);
  std::ranges::replace(line, '\n', ' ');
  write_error("parifold: " + line + "\n");
}

Progress::Progress() : terminal_(standard_error_is_terminal()), next_(terminal_ ? 0.5 : 5) {}

void Progress::show(std::string_view line) {
  write_error(terminal_ ? fmt::format("{}{}", kEraseLine, line) : fmt::format("{}\n", line));
  shown_ = terminal_;
  next_ = stopwatch_.seconds() + (terminal_ ? 0.25 : 10);
}

void Progress::clear() {
  if (shown_) write_error(kEraseLine);
  shown_ = false;
}

}  // namespace parifold::cli
