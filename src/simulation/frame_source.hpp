#pragma once

#include <vector>

#include "core/bit_picker.hpp"
#include "parifold/simulation.hpp"
#include "plan/batch.hpp"
#include "simulation/channel.hpp"

namespace parifold {

// Makes any frame of a simulation from its number. Where the message counts, a random message is
// encoded. Where a matrix's codeword counts, a random word is sent with its syndrome: by linearity
// that gives the same error rates, and needs no encoder.
class FrameSource {
 public:
  FrameSource(Code code, const Channel& channel, std::uint64_t seed, Selection count);

  const Code& code() const { return code_; }
  const ChannelModel& channel() const { return model_; }
  Selection selection() const { return selection_; }
  std::size_t counted_bits() const { return counted_.count; }
  // 0 if codewords are sent.
  std::size_t syndrome_bytes() const;

  // One thread's working memory.
  struct Scratch {
    std::vector<std::uint8_t> message;
    std::vector<std::uint8_t> word;
    std::vector<std::uint8_t> sent;
    std::vector<float> llrs;
  };

  // Leaves the received LLRs in `scratch`, and the bits that count in `truth`.
  void make(std::uint64_t frame, Scratch& scratch, std::uint8_t* syndrome,
            std::uint8_t* truth) const;

 private:
  Code code_;
  Channel channel_;
  ChannelModel model_;
  std::uint64_t seed_;
  Selection selection_;
  BitSelection counted_;
  BitPicker counted_bits_;
  BitPicker sent_bits_;
};

}  // namespace parifold
