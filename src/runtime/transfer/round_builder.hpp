#pragma once

#include <array>
#include <bitset>
#include <map>
#include <span>
#include <vector>

#include "plan/round.hpp"
#include "runtime/transfer/parcel.hpp"
#include "runtime/transfer/resident_harq.hpp"

namespace parifold {

// A job, and what the engine has found out about it.
struct SurveyedJob {
  const BlockJob* job = nullptr;
  // In the order of Batch::for_each_array.
  std::bitset<Batch::kArrays> on_host = {};
  ResidentHarq* harq = nullptr;
};

// Some of a job's frames.
struct JobPart {
  const SurveyedJob* of;
  std::size_t first;
  std::size_t frames;
};

// Describes rounds to the device, and keeps the sending orders that it has seen there.
class RoundBuilder {
 public:
  RoundBuilder(Accelerator& device, RoundKernel& kernel) : device_(device), kernel_(kernel) {}

  // Leaves `parcel` ready to upload, which it must do before the next round is built.
  Round build(std::span<const JobPart> parts, Parcel& parcel);
  // Of that round.
  RoundOnHost tables() const { return {jobs_, series_, groups_}; }

  // For the message bits and outcomes of rounds within `limits`.
  void reserve(const CallLimits& limits, Parcel& parcel);
  void upload_tables(const CodeBlock& block);

  // Fillers and limited buffers allow endless kinds of block, so the tables can pile up.
  bool has_too_many_tables() const;
  // The device must be done with them.
  void forget_tables() { places_.clear(); }

 private:
  void lay_out(std::span<const JobPart> parts, Parcel& parcel);
  void add_job(const JobPart& part, Parcel& parcel);
  void add_series(const FrameLayout& layout, std::size_t frames, bool soft);
  std::uint32_t group_of(const CodeBlock& block, bool soft);
  BufferPlaces places_of(const CodeBlock& block);

  Accelerator& device_;
  RoundKernel& kernel_;
  Round round_;
  std::vector<RoundJob> jobs_;
  std::vector<BlockSeries> series_;
  std::vector<BlockGroup> groups_;

  // By the block's size and fillers, and its buffer's length and first two variables.
  std::map<std::array<std::size_t, 5>, std::shared_ptr<void>> places_;
};

}  // namespace parifold
