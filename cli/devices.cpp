#include <fmt/format.h>

#include "commands.hpp"
#include "console.hpp"

namespace parifold::cli {

Status run(const DevicesArguments& arguments) {
  for (const DeviceInfo& device : devices()) {
    if (arguments.json) {
      print_line(json_line({{"device", device.name},
                            {"available", device.available},
                            {"description", device.description},
                            {"memory_bytes", device.memory_bytes}}));
    } else {
      const std::uint64_t mebibytes = device.memory_bytes >> 20;
      print_line(fmt::format("{:<11}{}{}{}", device.name,
                             device.available ? "" : "not available: ", device.description,
                             mebibytes == 0 ? "" : fmt::format(", {} MiB", mebibytes)));
    }
  }
  return Status::done;
}

}  // namespace parifold::cli
