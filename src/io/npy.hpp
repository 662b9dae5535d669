#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/element.hpp"
#include "io/input_file.hpp"

namespace parifold {

struct NpyHeader {
  Element element;
  std::vector<std::uint64_t> shape;
  bool fortran_order = false;

  std::uint64_t values() const;
  // As Python prints it.
  std::string shape_text() const;
};

// Every header that we write has this size, so one can be filled in after its data.
constexpr std::size_t kNpyHeaderBytes = 128;

// Fills the bytes, unless the file ends first, and returns their number.
using ReadBytes = std::function<std::size_t(std::span<std::byte>)>;

// Reads up to the first value. `name` is for messages.
NpyHeader read_npy_header(const std::string& name, const ReadBytes& read);
std::string format_npy_header(const NpyHeader& header);

}  // namespace parifold
