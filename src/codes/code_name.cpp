#include "codes/code_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "codes/lte_names.hpp"

namespace parifold {

std::shared_ptr<const CodeModel> code_named(const std::string& name) {
  const std::string family = name.substr(0, name.find(':'));
  if (family == "lte-turbo") return lte_code_block(name);
  if (family == "lte") return lte_transport_block(name);
  return nullptr;
}

Parameters::Parameters(std::string name, std::initializer_list<std::string_view> keys)
    : name_(std::move(name)) {
  for (std::size_t start = name_.find(':'); start < name_.size() - 1;) {
    const std::size_t end = name_.find(',', start + 1);
    const std::string item = name_.substr(start + 1, end - start - 1);
    const std::size_t equals = item.find('=');
    const std::string key = item.substr(0, equals);
    if (std::ranges::count(keys, key) == 0) {
      refuse_name("'{}' is not a parameter; there are {}", key, fmt::join(keys, ", "));
    }
    if (equals == std::string::npos) refuse_name("{} has no value", key);
    if (!values_.emplace(key, item.substr(equals + 1)).second)
      refuse_name("{} is given twice", key);
    start = end;
  }
}

std::optional<std::string> Parameters::text(const std::string& key) const {
  const auto found = values_.find(key);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint32_t> Parameters::optional(const std::string& key, std::uint32_t least,
                                                  std::uint32_t most) const {
  const auto given = text(key);
  if (!given) return std::nullopt;
  const char* const last = given->data() + given->size();
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(given->data(), last, value);
  if (error != std::errc() || end != last || value < least || value > most) {
    refuse_name("{} must be a whole number from {} to {}, not '{}'", key, least, most, *given);
  }
  return value;
}

std::uint32_t Parameters::required(const std::string& key, std::uint32_t least,
                                   std::uint32_t most) const {
  const auto value = optional(key, least, most);
  if (!value) refuse_name("{}= is needed", key);
  return *value;
}

}  // namespace parifold
