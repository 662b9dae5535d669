#pragma once

#include <cstdint>
#include <optional>

#include "parifold/code.hpp"

namespace parifold {

// The formats that a file's content may leave in doubt. All others say what they are.
enum class Format : std::uint8_t {
  automatic,
  alist,
  qc,
  cscmat,
  dense,
  // The rest are tables of whole numbers.
  shifts,
  shifts_mod,
  shifts_scaled,
  pairs,
  rows,
  dvb,
};

// The user's options for reading a matrix file.
struct MatrixOptions {
  MatrixOptions() = default;
  explicit MatrixOptions(const CodeOptions& options);

  bool is_of_shifts() const { return format >= Format::shifts && format <= Format::shifts_scaled; }
  bool is_of_a_table() const { return format >= Format::shifts; }

  Format format = Format::automatic;
  // The `from` or `n` that follows the format's name.
  std::optional<std::uint32_t> parameter;
  std::optional<std::uint32_t> z;
  Orientation orientation = Orientation::automatic;
};

const char* name_of(Format format);

}  // namespace parifold
