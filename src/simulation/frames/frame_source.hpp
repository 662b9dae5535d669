#pragma once

#include <vector>

#include "core/bit_picker.hpp"
#include "parifold/simulation.hpp"
#include "plan/batch.hpp"
#include "simulation/channel/channel.hpp"

namespace parifold {

// Raise this when the generated frames change. Results files keep each revision's counts apart.
constexpr int kFrameRevision = 1;

// Makes any frame of a simulation from its number. Where a standard's message counts, a random
// message is encoded. Otherwise a matrix's random word is sent with its syndrome: by linearity that
// gives the same error rates, and needs no encoder.
class FrameSource {
 public:
  FrameSource(const Decoder& decoder, std::uint64_t seed, Selection count);

  const Code& code() const { return code_; }
  std::uint64_t seed() const { return seed_; }
  Selection selection() const { return selection_; }
  std::size_t counted_bits() const { return counted_.count; }
  // The variable that holds counted bit `index`.
  std::size_t counted_variable(std::size_t index) const;
  // Returns 0 if codewords are sent, as they need no syndrome.
  std::size_t syndrome_bytes() const;

  // One thread's working memory.
  struct Scratch {
    std::vector<std::uint8_t> message;
    std::vector<std::uint8_t> word;
    std::vector<std::uint8_t> sent;
    ReceivedSymbols received;
  };

  // `truth` gets the bits that count. If `llrs` is empty, the scratch gets the symbols instead.
  void make(const ChannelModel& channel, std::uint64_t frame, Scratch& scratch,
            std::span<float> llrs, std::uint8_t* syndrome, std::uint8_t* truth) const;
  bool counts_the_encoders_input() const;

 private:
  Code code_;
  std::uint64_t seed_;
  Selection selection_;
  BitSelection counted_;
  BitPicker counted_bits_;
};

}  // namespace parifold
