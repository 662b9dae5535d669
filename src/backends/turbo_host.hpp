// All of turbo decoding on a CPU but the trellis: rate recovery, HARQ, and putting frames together.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "backends/backend.hpp"
#include "plan/turbo_plan.hpp"

namespace parifold {

// One thread's decoder of single blocks, of any size.
class TurboBlockDecoder {
 public:
  virtual ~TurboBlockDecoder() = default;

  // `llrs` and, unless it is empty, `posteriors` have all the block's variables. `bits` gets its k.
  virtual Outcome decode(const TurboBlock& block, std::span<const float> llrs, std::uint8_t* bits,
                         std::span<float> posteriors) = 0;
};

using MakeTurboBlockDecoder = std::function<std::unique_ptr<TurboBlockDecoder>()>;

std::unique_ptr<TurboEngine> make_host_turbo_engine(std::string kernel, MakeTurboBlockDecoder make,
                                                    const DecoderOptions& options);

}  // namespace parifold
