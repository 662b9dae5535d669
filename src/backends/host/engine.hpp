// All of a job on a CPU but the iterations: rate recovery, HARQ, and putting frames together.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "backends/backend.hpp"
#include "parifold/decoder_options.hpp"

namespace parifold {

struct BlockWork {
  const CodeBlock* block = nullptr;
  // Both have all the block's variables, unless no posteriors are wanted.
  std::span<const float> llrs = {};
  std::span<float> posteriors = {};
  // It gets the block's k.
  std::uint8_t* bits = nullptr;
  Outcome outcome = {};
  // Of the k. Only a block with an outer code needs them counted.
  std::uint32_t undecided = 0;
  // As in FrameScale.
  float magnitude = 0;
};

constexpr std::size_t kMostBlocksAtOnce = 16;

// One thread's decoder of blocks of any size.
class BlockDecoder {
 public:
  virtual ~BlockDecoder() = default;

  // How many such blocks it takes at once. Together they have at most kMostBlockVariables.
  virtual std::size_t capacity(const CodeBlock& block) const = 0;
  // The blocks have one size and matrix, and do not affect each other.
  virtual void decode(std::span<BlockWork> blocks) = 0;
  // As TurboRules::may_settle_on_noise.
  virtual bool needs_evidence(const CodeBlock& /*block*/) const { return false; }
};

using MakeBlockDecoder = std::function<std::unique_ptr<BlockDecoder>()>;

std::unique_ptr<JobEngine> make_host_job_engine(std::string kernel, MakeBlockDecoder make,
                                                const DecoderOptions& options);

}  // namespace parifold
