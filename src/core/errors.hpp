#pragma once

#include <fmt/core.h>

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

}  // namespace parifold
