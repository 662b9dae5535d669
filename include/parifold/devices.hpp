#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace parifold {

struct DeviceInfo {
  /// A value for `DecoderOptions::device`, such as "cpu" or "cuda:0".
  std::string name;
  /// What it is or, if it is not available, why not.
  std::string description;
  bool available = true;
  /// A GPU's own memory.
  std::uint64_t memory_bytes = 0;
};

/// Every device, the one that "auto" tries first at the front.
std::vector<DeviceInfo> devices();

}  // namespace parifold
