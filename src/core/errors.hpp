#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "parifold/error.hpp"

namespace parifold {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_device(fmt::format_string<Args...> message, Args&&... args) {
  throw DeviceError(fmt::format(message, std::forward<Args>(args)...));
}

// Returns `value`, or refuses it. NaN is in no range.
template <class Number>
Number in_range(std::string_view name, Number value, Number least, Number most) {
  if (value >= least && value <= most) return value;
  refuse("{} must be from {} to {}, not {}", name, least, most, value);
}

}  // namespace parifold
