#pragma once

#include <string_view>

#include "codes/construct/ensemble.hpp"

namespace parifold {

struct LongEnsemble {
  std::string_view channel;
  std::string_view rate;
  Ensemble ensemble;
};

// The ensembles of version 1, sorted by rate for each channel.
const std::vector<LongEnsemble>& long_ensembles();

}  // namespace parifold
