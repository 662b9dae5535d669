#pragma once

#include <cstdint>
#include <vector>

#include "codes/sparse_matrix.hpp"

namespace parifold {

// Splits the rows into layers, within which no two share a column. Each row in turn joins the first
// layer that has room for it.
std::vector<std::vector<std::uint32_t>> split_into_layers(const SparseMatrix& matrix);

}  // namespace parifold
