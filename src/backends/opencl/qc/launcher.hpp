// The kernel for quasi-cyclic codes: a work-group decodes a frame, with its posteriors in float32.
#pragma once

#include <array>
#include <optional>

#include "backends/gpu/allocations.hpp"
#include "backends/opencl/device/function.hpp"
#include "codes/graph/quasi_cyclic.hpp"
#include "plan/qc/qc_types.hpp"

namespace parifold::opencl {

struct CyclicTables {
  CyclicFacts facts;
  const TeamStep* steps;
  const Circulant* edges;
  bool on_chip;
};

// What a launch has besides its batch and its matrix.
struct CyclicCall {
  std::uint32_t tested_rows = 0;
  // Null if all variables are sent in order.
  const std::int32_t* sources = nullptr;
  // For blocks: their slots, whose k bits may end in a CRC.
  Slots slots = {};
  const std::uint32_t* crc_weights = nullptr;
};

// Keeps what the launches of one algorithm need.
class CyclicLauncher {
 public:
  CyclicLauncher(Device& device, bool min_sum)
      : device_(device), min_sum_(min_sum), memory_(device), scratch_(device), scales_(device) {}

  static bool fits_on_chip(const Device& device, const QuasiCyclic& matrix);

  CyclicTables upload(const QuasiCyclic& matrix, const LdpcRules& rules, std::uint32_t sent);
  std::size_t frames_in_flight(const CyclicTables& tables);
  void launch(Queue queue, const CyclicTables& tables, const Batch& batch, const CyclicCall& call);

 private:
  // Null if the input needs none.
  const void* fit_scales(Queue queue, const Batch& batch);
  Function& function_for(const CyclicTables& tables);
  std::size_t group_size(const CyclicTables& tables);

  Device& device_;
  bool min_sum_;
  Allocations memory_;
  QueueScratch scratch_;
  QueueScratch scales_;
  std::optional<Function> fit_scales_;
  // By `on_chip`.
  std::array<std::optional<Function>, 2> functions_;
};

}  // namespace parifold::opencl
