#pragma once

#include <memory>
#include <string>
#include <vector>

#include "codes/standards/family.hpp"

namespace parifold {

const std::vector<CodeFamily>& code_families();

// Null if `name` does not start with a family's name, and so is a file's.
std::shared_ptr<const CodeModel> code_named(const std::string& name);

// For text that is neither a family's name nor a file's. It names the nearest family.
void refuse_if_meant_as_a_name(const std::string& text);

}  // namespace parifold
