#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "parifold/code.hpp"
#include "parifold/decoder_options.hpp"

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

struct KernelInfo {
  std::string device;
  /// A value for `DecoderOptions::kernel`.
  std::string name;
  /// Why it cannot decode the code with the options. Empty if it can.
  std::string objection;
  /// Whether the device takes it when the options name no kernel.
  bool is_default = false;
};

/// The kernels of the device that the options name or, for "auto", of every available device.
std::vector<KernelInfo> list_kernels(const Code& code, const DecoderOptions& options = {});

}  // namespace parifold
