#pragma once

#include "codes/construct/ensemble.hpp"
#include "codes/ldpc_code.hpp"
#include "console.hpp"

namespace parifold::cli {

// What `info` finds out only on request, for JSON and for people.
struct Analysis {
  Fields fields;
  std::vector<std::pair<std::string, std::string>> facts;

  void add_cycles(const LdpcCode& code);
  void add_thresholds(const LdpcCode& code);
  // `kind` says what the ensemble is.
  void add_thresholds(const Ensemble& ensemble, const std::string& kind);
  void print() const;
};

}  // namespace parifold::cli
