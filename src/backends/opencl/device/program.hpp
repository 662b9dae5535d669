// Building the embedded kernels, and keeping them in memory and on disk.
#pragma once

#include <initializer_list>
#include <string_view>

#include "backends/opencl/device/device.hpp"

namespace parifold::opencl {

// The named files of kernels/, after those that every program starts with.
std::string source_of(std::initializer_list<std::string_view> files);

// It lasts as long as the device. A failure reports the compiler's log.
cl_program build_program(const Device& device, const std::string& source,
                         const std::string& options);

}  // namespace parifold::opencl
