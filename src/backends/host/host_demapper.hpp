#pragma once

#include "core/thread_pool.hpp"
#include "plan/demapping.hpp"

namespace parifold {

// A null pool stands for the caller alone.
void demap_on_host(const Demapping& demapping, ThreadPool* threads);

}  // namespace parifold
