#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "runtime/transfer/transfer.hpp"

namespace parifold {

// The last stage of a round whose kernel gives faults, for a caller who wants observables.
struct Projection {
  ObservableTable table;
  FrameArray<std::uint8_t> faults;
  FrameArray<std::uint8_t> observables;
};

// Makes the tables of one round at a time, and keeps those of the codes on the device.
class RoundBuilder {
 public:
  explicit RoundBuilder(Device& device) : device_(device) {}

  void begin();
  // The jobs of a round have one kernel.
  void add(const CheckedJob& job, std::size_t first_frame, std::size_t frames, Transfer& transfer);
  // The round lasts until the next one begins, and `transfer` must upload it before that.
  const Round& end(Transfer& transfer);

  // They make the round's LLRs, for the jobs whose input is symbols.
  std::span<const Demapping> demappings() const { return demappings_; }

  const std::optional<Projection>& projection() const { return projection_; }

  // For the message bits and outcomes of rounds within `limits`, whose largest block is `largest`.
  void reserve(const CallLimits& limits, BlockKernel& kernel, const CodeBlock& largest,
               Transfer& transfer);
  // Brings the tables of such a block to the device.
  DeviceSegment tables_of(const CodeBlock& block, const BlockKernel& kernel);

  // Fillers allow endless kinds of block, so their tables can pile up.
  bool has_too_many_tables() const { return places_.size() > 2048; }
  // The device must be done with them.
  void forget_tables() { places_.clear(); }

 private:
  void add_demapping(const CheckedJob& job, Batch& batch, Transfer& transfer);
  void add_later_stages(const CheckedJob& job, Batch& batch, Transfer& transfer);
  void add_segments(const FrameLayout& layout, std::uint32_t stages, bool soft);
  std::uint32_t number_of(const BlockGroup& group);

  Device& device_;
  // Null in a round of a plain matrix.
  BlockKernel* kernel_ = nullptr;
  Round round_;
  std::vector<Demapping> demappings_;
  std::optional<Projection> projection_;
  std::vector<DeviceJob> jobs_;
  std::vector<DeviceSegment> segments_;
  std::vector<BlockGroup> groups_;
  std::shared_ptr<void> crcs_;
  // By the block's matrix, outer code, interleaver and flips, and the taps of its parity.
  std::map<std::pair<std::array<const void*, 5>, std::uint32_t>, std::shared_ptr<void>> codes_;
  // By the block's size, and the hash of its buffer.
  std::map<std::array<std::size_t, 2>, std::shared_ptr<void>> places_;
};

}  // namespace parifold
