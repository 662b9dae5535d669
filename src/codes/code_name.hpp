#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "codes/code_model.hpp"
#include "core/errors.hpp"

namespace parifold {

// Null if `name` does not start with a family's name, and so is a file's.
std::shared_ptr<const CodeModel> code_named(const std::string& name);

// The "key=value,..." that follow a family's name.
class Parameters {
 public:
  // Refuses any key but `keys`.
  Parameters(std::string name, std::initializer_list<std::string_view> keys);

  const std::string& name() const { return name_; }
  std::optional<std::string> text(const std::string& key) const;
  std::optional<std::uint32_t> optional(const std::string& key, std::uint32_t least,
                                        std::uint32_t most) const;
  std::uint32_t required(const std::string& key, std::uint32_t least, std::uint32_t most) const;

  template <class... Args>
  [[noreturn]] void refuse_name(fmt::format_string<Args...> message, Args&&... args) const {
    refuse("{}: {}", name_, fmt::format(message, std::forward<Args>(args)...));
  }

 private:
  std::string name_;
  std::map<std::string, std::string> values_;
};

}  // namespace parifold
