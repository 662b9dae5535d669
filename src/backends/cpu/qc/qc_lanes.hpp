// Layered decoding of a quasi-cyclic code, with a block row's checks in the lanes.
//
// Several frames can be decoded together. With their values interleaved, they are one frame of a
// code whose blocks and shifts are that many times as large, so small blocks fill the vectors too.
#pragma once

#include <memory>
#include <span>

#include "backends/cpu/sparse/sparse_loops.hpp"
#include "codes/graph/row_order.hpp"
#include "plan/input_format.hpp"

namespace parifold::cpu {

// Min-sum is in 8 bits. With no channel value above this, one check can overturn a wrong variable.
constexpr std::int8_t kLargestChannelByte = 62;

constexpr std::size_t kMostFramesTogether = kMostLanes;

// The settings that differ between frames that are decoded together.
struct QcTarget {
  // Packed; null for a codeword.
  const std::uint8_t* syndrome = nullptr;
  // In quantisation steps: min-sum's offset, and ADAPTIVE_REACH.
  std::uint8_t offset = 0;
  std::uint8_t reach = 1;
  // Values at either end of T's range are then put back after each iteration.
  bool has_known_bits = false;
};

// T is int8_t for either min-sum, and int16_t for sum-product. A frame's values lie block by block.
template <class T>
class QcLanes {
 public:
  virtual ~QcLanes() = default;

  virtual std::size_t lanes() const = 0;

  // These multiply, round and bound. The first returns whether any value was certain.
  virtual bool quantise(std::span<const float> values, float steps, T* to) const = 0;
  virtual void quantise(std::span<const std::int8_t> values, float gain, float steps,
                        T* to) const = 0;
  // Packs the decisions, and returns how many values are exactly 0.
  virtual std::uint32_t decide(std::span<const T> values, std::uint8_t* bits) const = 0;

  // `width` is a power of two, up to the lanes. Each frame's `values` are then to be filled.
  virtual void resize(const QuasiCyclic& matrix, const RowOrder& order, std::size_t width) = 0;
  // A whole vector can be loaded or stored at any of a frame's values.
  virtual T* values(std::size_t frame) = 0;
  // There is a target for each frame of the width. Block rows that are marked as idle are left out.
  virtual void start(std::span<const QcTarget> targets, const LdpcRules& rules,
                     std::span<const std::uint8_t> idle_rows) = 0;

  virtual void iterate() = 0;
  virtual void set(std::size_t frame, std::size_t index, T value) = 0;
  // As LayoutKernels::count_unsatisfied, among the first block rows.
  virtual LaneCounts count_unsatisfied(std::size_t rows, std::uint32_t wanted,
                                       std::uint32_t exact) = 0;
  // Brings the posteriors of the first block columns to each frame's `values`.
  virtual void unload(std::size_t columns) = 0;
};

// For the best instructions that this CPU has.
template <class T>
std::unique_ptr<QcLanes<T>> make_qc_lanes();

}  // namespace parifold::cpu
