#pragma once

#include "backends/keys/key_kernels.hpp"

namespace parifold {

// The threads must outlive the result.
std::unique_ptr<KeyKernels> make_host_key_kernels(ThreadPool& threads);

}  // namespace parifold
