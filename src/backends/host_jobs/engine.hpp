// All of turbo decoding on a CPU but the trellis: rate recovery, HARQ, and putting frames together.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "backends/backend.hpp"
#include "plan/turbo_plan.hpp"

namespace parifold {

struct BlockWork {
  const CodeBlock* block = nullptr;
  // Both have all the block's variables, unless no posteriors are wanted.
  std::span<const float> llrs = {};
  std::span<float> posteriors = {};
  // It gets the block's k.
  std::uint8_t* bits = nullptr;
  Outcome outcome = {};
};

constexpr std::size_t kMostBlocksAtOnce = 16;

// One thread's decoder of blocks of any size.
class BlockDecoder {
 public:
  virtual ~BlockDecoder() = default;

  // How many blocks of size `k` it takes at once. Together they are no larger than the largest.
  virtual std::size_t capacity(std::uint32_t k) const = 0;
  // The blocks are of one size, and do not affect each other.
  virtual void decode(std::span<BlockWork> blocks) = 0;
};

using MakeBlockDecoder = std::function<std::unique_ptr<BlockDecoder>()>;

std::unique_ptr<JobEngine> make_host_job_engine(std::string kernel, MakeBlockDecoder make,
                                                const DecoderOptions& options);

}  // namespace parifold
