#pragma once

#include <vector>

#include "codes/code_model.hpp"
#include "parifold/decoder.hpp"

namespace parifold {

// How the pieces of a stream become floats, and how frames of those are given to a decoder.
class StreamInput {
 public:
  // A search for markers needs a value for each bit, so symbols become those first.
  StreamInput(const CodeModel& code, const DecodeInput& first_piece, bool seeks_markers);

  // Whether the floats are I and Q of symbols that are still to be demapped.
  bool has_symbols() const { return is_complex_ && !is_linear_; }
  bool is_qpsk() const { return is_linear_ && width_ == 2; }
  // The floats for each value or symbol of the caller's.
  std::size_t width() const { return width_; }

  // The piece's values, symbols or bits. It refuses a piece of another kind than the first.
  std::size_t size_of(const DecodeInput& piece) const;
  void append(const DecodeInput& piece, std::size_t first, std::size_t count,
              std::vector<float>& floats) const;
  DecodeInput describe(std::span<const float> frames) const;

 private:
  bool is_complex_;
  bool are_bits_;
  // Whether the LLRs are simply the symbols' components, as in BPSK and QPSK.
  bool is_linear_ = false;
  // The search for markers takes a positive value as a 0, so the other convention is undone first.
  bool negates_ = false;
  std::size_t width_;
  // The first piece, without its values.
  DecodeInput settings_;
};

}  // namespace parifold
