#pragma once

#include <cstddef>

namespace parifold::test {

// How often operator new has been called, on any thread.
std::size_t allocation_count();

}  // namespace parifold::test
