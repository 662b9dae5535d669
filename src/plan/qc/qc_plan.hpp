// A quasi-cyclic matrix as the tables of qc_types.hpp, fitted to a device.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "codes/graph/row_order.hpp"
#include "plan/qc/qc_types.hpp"

namespace parifold {

// The arrays are those of QcTables.
struct QcPlan {
  QcLayout layout;
  std::vector<std::uint32_t> program;
  std::vector<std::uint32_t> input_places;
  std::vector<std::uint32_t> variable_places;
  std::vector<std::uint32_t> word_places;
  std::vector<std::uint32_t> byte_places;
  std::vector<std::uint32_t> first_checks;
};

struct QcRequest {
  const QuasiCyclic& matrix;
  const RowOrder& order;
  // As in LdpcPlan. If it is empty, all variables are sent in order.
  std::span<const std::int32_t> sources = {};
  // The most on-chip memory that a thread block can have.
  std::size_t chip_bytes = 0;
  // Small blocks are stacked until a thread block has this many threads, if they fit.
  std::uint32_t least_threads = 0;
};

// None if a frame does not fit.
std::optional<QcPlan> plan_table_driven_qc(const QcRequest& request);

// For either min-sum toward a codeword, where only the core's rows are tested and only its columns
// are wanted. None if the matrix is not an NR base graph, or if two frames do not fit.
std::optional<QcPlan> plan_unrolled_qc(const QcRequest& request);

}  // namespace parifold
