#pragma once

#include <bitset>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "plan/turbo_plan.hpp"
#include "plan/turbo_round.hpp"
#include "runtime/parcel.hpp"
#include "runtime/resident_harq.hpp"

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

// Describes rounds to the device, and keeps the tables of the blocks that it has seen there.
class RoundBuilder {
 public:
  RoundBuilder(Accelerator& device, const TurboRules& rules) : device_(device), rules_(rules) {}

  // Leaves `parcel` ready to upload, which it must do before the next round is built.
  TurboRound build(std::span<const JobPart> parts, Parcel& parcel);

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
  const turbo::Octet* addresses_of(const CodeBlock& block);
  const std::uint16_t* places_of(const CodeBlock& block);
  void form_teams();

  Accelerator& device_;
  TurboRules rules_;
  TurboRound round_;
  std::vector<RoundJob> jobs_;
  std::vector<BlockSeries> series_;
  std::vector<BlockGroup> groups_;

  // By the block's size.
  std::map<std::uint32_t, std::shared_ptr<void>> addresses_;
  // By its size, its fillers and the length of its buffer.
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::size_t>, std::shared_ptr<void>> places_;
};

}  // namespace parifold
