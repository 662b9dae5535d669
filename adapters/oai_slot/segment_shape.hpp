// The sizes that all the segments of a transport block share, and their rate recovery.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "slot.h"

namespace parifold::oai {

// A place is an index into the circular buffer, which starts after the 2 z punctured bits. The
// fillers have places, but are never sent.
class SegmentShape {
 public:
  // Throws InputError if the format is invalid.
  explicit SegmentShape(const OaiFormat& format);

  // Throws InputError unless a segment can have `e` sent bits.
  void check_sent_bits(int e) const;

  // Undoes the interleaver and the rate matching, and adds the LLRs to the sums. Sums saturate.
  void add(std::span<const std::int16_t> llrs, std::int16_t* sums) const;
  // Copies the sums to `values` without the fillers, up to the last block column that has been
  // received. Returns their number, which is at most `places()`.
  std::size_t gather(const std::int16_t* sums, std::int16_t* values) const;

  // The code whose sent bits are `count` values from `gather`.
  std::string name_for_decoding(std::size_t count) const;
  std::string name_for_encoding(int e) const;

  std::size_t places() const { return places_; }
  // The bytes of a segment with its CRC, but without its fillers.
  std::size_t message_bytes() const { return (format_.k - format_.fillers) / 8; }

 private:
  std::string name_of_the_block() const;

  OaiFormat format_;
  std::size_t places_;
  // The places that a limited buffer leaves.
  std::size_t ncb_;
  std::size_t first_filler_;
  std::size_t first_parity_;
  std::size_t start_;
};

}  // namespace parifold::oai
