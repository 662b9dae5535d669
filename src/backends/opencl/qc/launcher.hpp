// The kernel for quasi-cyclic codes: a work-group decodes a frame, with its posteriors in float32.
#pragma once

#include <array>
#include <optional>

#include "backends/allocations.hpp"
#include "backends/opencl/device/function.hpp"
#include "codes/graph/row_order.hpp"
#include "plan/qc/qc_types.hpp"
#include "plan/round.hpp"

namespace parifold::opencl {

struct OpenClQcTables {
  QcFacts facts;
  const QcStep* steps;
  const std::uint32_t* edges;
  bool on_chip;
  // Whether a work-item has two lanes, which it then updates together.
  bool has_two_turns;
};

// What a launch has besides its batch and its matrix.
struct OpenClQcCall {
  std::uint32_t tested_rows = 0;
  // As in LdpcPlan. They are null if the input is consecutive variables from `first_sent` on.
  const std::int32_t* sources = nullptr;
  std::uint32_t first_sent = 0;
  // For blocks: their workspaces, whose k bits may end in a CRC.
  Workspaces workspaces = {};
  const std::uint32_t* crc_weights = nullptr;
};

// Keeps what the launches of one algorithm need.
class OpenClQcLauncher {
 public:
  OpenClQcLauncher(OpenClDevice& device, CheckRule rule)
      : device_(device), rule_(rule), memory_(device), scratch_(device), scales_(device) {}

  static bool fits_on_chip(const OpenClDevice& device, const QuasiCyclic& matrix,
                           const RowOrder& order);

  OpenClQcTables upload(const QuasiCyclic& matrix, const RowOrder& order, const LdpcRules& rules,
                        std::uint32_t sent);
  std::size_t frames_in_flight(const OpenClQcTables& tables);
  void launch(Queue queue, const OpenClQcTables& tables, const Batch& batch,
              const OpenClQcCall& call);

 private:
  // Null if the input needs none.
  const void* fit_scales(Queue queue, const Batch& batch);
  Function& function_for(const OpenClQcTables& tables);
  std::size_t largest_group() const;
  std::size_t group_size(const OpenClQcTables& tables);

  OpenClDevice& device_;
  CheckRule rule_;
  Allocations memory_;
  QueueScratch scratch_;
  QueueScratch scales_;
  std::optional<Function> fit_scales_;
  // By `on_chip` and `has_two_turns`.
  std::array<std::optional<Function>, 4> functions_;
};

}  // namespace parifold::opencl
