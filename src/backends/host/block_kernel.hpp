// A kernel for code blocks on the CPU. A thread takes a few blocks through all their stages, so
// that their values stay in its cache.
#pragma once

#include <cstdint>
#include <functional>

#include "backends/backend.hpp"
#include "plan/verdict.hpp"

namespace parifold {

// One block, as a decoder gets it and leaves it.
struct BlockValues {
  const CodeBlock* block = nullptr;
  // Both cover all the block's variables, but `posteriors` is empty if no soft output is wanted.
  std::span<const float> llrs = {};
  std::span<float> posteriors = {};
  // Room for the block's k packed bits.
  std::uint8_t* bits = nullptr;
  // As in Batch.
  std::uint32_t iterations = 0;
  Outcome outcome = {};
  // Message bits whose posterior is exactly 0.
  std::uint32_t undecided = 0;
  // FrameScale::magnitude of `llrs`.
  float magnitude = 0;

  Verdict verdict(const Verdict& without_crc) const {
    if (block->stopping_crc() == Crc::none) return without_crc;
    return Verdict::by_crc(crc_of(block->crc, bits, block->end_of_content()), undecided != 0);
  }
};

constexpr std::size_t kMostBlocksAtOnce = 16;

// One thread's decoder of blocks of any size.
class BlockDecoder {
 public:
  virtual ~BlockDecoder() = default;

  // How many such blocks it takes at once. Together they have at most kMostBlockVariables.
  virtual std::size_t capacity(const CodeBlock& /*block*/) const { return 1; }
  // The blocks have one size, matrix and limit of iterations, and do not affect each other.
  virtual void decode(std::span<BlockValues> blocks) = 0;
};

using MakeBlockDecoder = std::function<std::unique_ptr<BlockDecoder>()>;

std::unique_ptr<BlockKernel> make_host_block_kernel(const KernelRequest& request,
                                                    MakeBlockDecoder make);

}  // namespace parifold
