#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "codes/standards/tables.hpp"

namespace parifold::test {

// Every standard LDPC matrix, and the codes that add fillers to one.
inline std::vector<std::string> every_ldpc_name() {
  std::vector<std::string> names = {"ccsds-c2", "ccsds-c2:n=8160", "dvb-s2x:n=32400,rate=1/5,bch=1",
                                    "wimax:n=960,rate=5/6,table=copied"};
  for (const auto& [family, file] : {std::pair{"wifi", "wifi"},
                                     {"dvb-s2", "dvb_s2"},
                                     {"dvb-s2x", "dvb_s2x"},
                                     {"dvb-t2", "dvb_t2"}}) {
    for (const std::string_view label : table_labels(file)) {
      const std::size_t space = label.find(' ');
      names.push_back(
          fmt::format("{}:n={},rate={}", family, label.substr(0, space), label.substr(space + 1)));
    }
  }
  for (const std::string_view rate : table_labels("wimax")) {
    for (int n = 576; n <= 2304; n += 96)
      names.push_back(fmt::format("wimax:n={},rate={}", n, rate));
  }
  for (const int graph : {1, 2}) {
    for (const int least : {2, 3, 5, 7, 9, 11, 13, 15}) {
      for (int z = least; z <= 384; z *= 2)
        names.push_back(fmt::format("nr-ldpc:bg={},z={}", graph, z));
    }
  }
  for (const char* rate : {"1/2", "2/3", "4/5"}) {
    for (const int k : {1024, 4096, 16384})
      names.push_back(fmt::format("ccsds-ar4ja:k={},rate={}", k, rate));
  }
  for (const int n : {128, 256, 512}) names.push_back(fmt::format("ccsds-tc:n={}", n));
  return names;
}

}  // namespace parifold::test
