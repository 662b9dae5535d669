#pragma once

#include <memory>
#include <string>

#include "codes/code_model.hpp"

namespace parifold {

std::shared_ptr<const CodeModel> long_code(const std::string& name);

}  // namespace parifold
