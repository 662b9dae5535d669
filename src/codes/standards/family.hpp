// Each family of codes describes here how its codes are named and made.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "codes/code_model.hpp"

namespace parifold {

// A parameter's name, and the values that it takes.
using ParameterHelp = std::pair<std::string, std::string>;

struct CodeFamily {
  // What a name has before its colon.
  std::string name;
  std::string summary;
  std::string example;
  std::vector<ParameterHelp> parameters;
  std::shared_ptr<const CodeModel> (*make)(const std::string& name);
};

std::vector<CodeFamily> lte_families();
std::vector<CodeFamily> nr_families();
std::vector<CodeFamily> ieee_families();
std::vector<CodeFamily> dvb_families();
std::vector<CodeFamily> ccsds_families();
std::vector<CodeFamily> long_families();

// The parameters that LTE and NR share.
using SharedHelp = std::pair<const char*, const char*>;
constexpr SharedHelp kCrcHelp{
    "crc", "the CRC at the end of the message: 24a, 24b, 16 or 8 (default: none)"};
constexpr SharedHelp kEHelp{"e", "bits sent after rate matching (default: no rate matching)"};
constexpr SharedHelp kRvHelp{"rv", "the redundancy version, 0 to 3 (default: 0)"};
constexpr SharedHelp kNcbHelp{"ncb", "the length of the circular buffer (default: no limit)"};
constexpr SharedHelp kMcsHelp{
    "mcs", "the index of the modulation and coding scheme, in place of tbs and qm"};
constexpr SharedHelp kTbsHelp{"tbs", "payload bits, a multiple of 8"};
constexpr SharedHelp kGHelp{"g", "bits sent, a multiple of qm x layers"};
constexpr SharedHelp kQmHelp{"qm", "bits per symbol: 1, 2, 4, 6, 8 or 10"};
constexpr SharedHelp kLayersHelp{"layers", "transmission layers, 1 to 8 (default: 1)"};

}  // namespace parifold
