#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/arrays/element.hpp"
#include "io/stream/input_file.hpp"

namespace parifold {

struct NpyHeader {
  Element element;
  std::vector<std::uint64_t> shape;
  bool fortran_order = false;

  std::uint64_t values() const;
  // The shape as Python prints it, such as "(3,)".
  std::string shape_text() const;
};

// Every header that we write has this size, so one can be filled in after its data.
constexpr std::size_t kNpyHeaderBytes = 128;

constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Reads up to the first value. The type is real, boolean or text.
NpyHeader read_npy_header(InputFile& file, bool may_be_complex = false);
std::string format_npy_header(const NpyHeader& header);

}  // namespace parifold
