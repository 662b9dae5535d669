// Building the embedded kernels, and keeping them in memory and on disk.
#pragma once

#include <string_view>

#include "backends/opencl/device/device.hpp"

namespace parifold::opencl {

// `file` is a path in src/. The program lasts as long as the device. A failure reports the
// compiler's log.
cl_program build_program(const OpenClDevice& device, std::string_view file,
                         const std::string& options = {});

}  // namespace parifold::opencl
