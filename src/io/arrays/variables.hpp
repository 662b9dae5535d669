// The variables that MATLAB and Octave save.
#pragma once

#include <functional>

#include "io/arrays/npz.hpp"

namespace parifold {

constexpr Element kComplexDouble{'c', 2 * sizeof(double)};

// A variable that is no array of numbers, such as a cell array, has no shape.
struct Variable {
  struct Entry {
    // Rows and columns count from 1.
    std::int64_t row;
    std::int64_t column;
    double value;
  };

  // A struct's field is named as in "code.H".
  std::string name;
  // A sparse one has no data here, but `entries`.
  NpyArray array;
  bool is_sparse = false;
  bool is_complex = false;
  bool is_logical = false;
  std::vector<Entry> entries = {};

  std::string_view own_name() const { return std::string_view(name).substr(name.rfind('.') + 1); }
};

// It gets the variables, whose values need not be read yet, and returns one of them.
using ChooseVariable = std::function<const Variable&(const std::vector<Variable>&)>;

// Whether this may be a MAT or Octave file. MAT version 4 has no signature, so any binary file may.
bool has_variables(InputFile& file);
// Reads a MAT file of any version, or Octave's text. Complex values come as pairs of doubles.
Variable read_variable(InputFile& file, const ChooseVariable& choose, bool may_be_complex = false);
// Returns the only variable that `fits`. If several do, it takes the one called `usual_name`, in
// any case of letters. `what` is a noun for messages.
const Variable& only_one_of(const std::vector<Variable>& variables, const std::string& file_name,
                            std::string_view what, std::string_view usual_name,
                            const std::function<bool(const Variable&)>& fits);

bool is_octave_text(std::string_view start);
std::vector<Variable> read_octave_text(InputFile& file);
Variable read_mat(InputFile& file, const ChooseVariable& choose);

}  // namespace parifold
