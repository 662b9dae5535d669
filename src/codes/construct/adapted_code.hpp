// Rate adaptation: a code with some of its variables punctured, and some shortened to zero.
#pragma once

#include <memory>

#include "codes/code_model.hpp"
#include "parifold/code.hpp"

namespace parifold {

// Two parties work out the positions apart, so the way that they are chosen must never change.
std::shared_ptr<const CodeModel> adapted_code(std::shared_ptr<const CodeModel> mother,
                                              const Adaptation& adaptation);

}  // namespace parifold
