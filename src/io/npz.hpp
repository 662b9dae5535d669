// NumPy's archives of named arrays, held wholly in memory.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/npy.hpp"

namespace parifold {

struct NpyArray {
  NpyHeader header;
  std::vector<std::byte> data;
};

using NpzArrays = std::map<std::string, NpyArray>;

NpzArrays read_npz(const std::string& path);
// An existing file stays as it was unless this succeeds.
void write_npz(const std::string& path, const NpzArrays& arrays);

}  // namespace parifold
