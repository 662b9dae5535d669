#pragma once

#include <string>

#include "codes/code_model.hpp"

namespace parifold {

// As docs/long-codes.md defines it. Users compare these across releases, so it must never change.
std::string fingerprint_of(const CodeModel& code);

}  // namespace parifold
