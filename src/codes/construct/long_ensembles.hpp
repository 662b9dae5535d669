#pragma once

#include <string_view>

#include "codes/construct/ensemble.hpp"

namespace parifold {

struct LongEnsemble {
  std::string_view channel;
  std::string_view rate;
  Ensemble ensemble;
};

// Those of version 1, by rising rate for each channel.
const std::vector<LongEnsemble>& long_ensembles();

}  // namespace parifold
