// NumPy's archives of named arrays, held wholly in memory.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "io/arrays/npy.hpp"
#include "io/stream/output_file.hpp"

namespace parifold {

struct NpyArray {
  NpyHeader header;
  std::vector<std::byte> data;

  double value(std::size_t index) const {
    return header.element.value(&data[index * header.element.size]);
  }
};

template <class T>
constexpr Element kElementOf{std::is_floating_point_v<T> ? 'f'
                             : std::is_signed_v<T>       ? 'i'
                                                         : 'u',
                             sizeof(T)};

template <class T>
NpyArray array_of(const std::vector<T>& values, std::vector<std::uint64_t> shape) {
  const auto bytes = std::as_bytes(std::span(values));
  return {{kElementOf<T>, std::move(shape)}, {bytes.begin(), bytes.end()}};
}

using NpzArrays = std::map<std::string, NpyArray>;

// `choose` gets the names of all arrays, and may drop those that are not to be read.
NpzArrays read_npz(InputFile& file, const std::function<void(std::set<std::string>&)>& choose = {});
void write_npz(OutputFile& file, const NpzArrays& arrays);

// The names of all that a file holds. There are none if it is no archive.
std::set<std::string> arrays_in_npz(const std::string& path);

}  // namespace parifold
