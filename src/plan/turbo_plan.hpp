#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "codes/turbo_layout.hpp"
#include "parifold/decoder_options.hpp"
#include "plan/batch.hpp"

namespace parifold {

struct TurboRules {
  bool log_map = false;
  bool early_stop = true;
  std::uint32_t iterations = 0;
  // Of the extrinsic LLRs that one constituent decoder gives the other.
  float scale = 1;
};

TurboRules make_turbo_rules(const DecoderOptions& options);

// What a HarqBuffer holds, frame after frame. All is sized before a back end sees it.
struct HarqState {
  // CodeModel::harq_key of the first transmission; empty before it.
  std::string key;
  // For each frame, the mean magnitude of the first transmission's LLRs; 0 before it.
  std::vector<float> scales;
  // For each variable, the sum of its LLRs.
  std::vector<float> soft;
  // For each block, whether it has passed, and if so its bits.
  std::vector<std::uint8_t> passed;
  std::vector<std::uint8_t> bits;
};

// Some frames of one code. A call may have many jobs, each with a code of its own.
struct TurboJob {
  const TurboLayout* layout;
  Batch batch;
  HarqState* harq = nullptr;
};

// The room that each block has in HarqState::bits.
constexpr std::size_t kTurboBlockBytes = turbo::kLargestBlock / 8;

}  // namespace parifold
