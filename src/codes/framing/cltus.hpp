// Telecommand's communications link transmission units: CCSDS 231.0-B.
#pragma once

#include "codes/framing/markers.hpp"

namespace parifold::ccsds {

// A CLTU is a marker and any number of codewords of `sent` values. Nothing gives that number, so
// this offers codewords until it meets the next marker, or a tail or idle sequence.
class CltuFinder : public MarkerSearch {
 public:
  CltuFinder(std::string_view marker, std::size_t sent, bool is_qpsk)
      : MarkerSearch(marker, is_qpsk), sent_(sent) {}

  std::optional<FoundFrame> next(const StreamWindow& window) override;
  std::uint64_t first_needed() const override;

 private:
  enum class CltuState : std::uint8_t { searching, in_codewords, idling };

  bool is_idle_at(const StreamWindow& window, std::uint64_t position) const;
  FoundFrame take(FoundFrame frame, CltuState state);

  std::size_t sent_;
  CltuState state_ = CltuState::searching;
  // Where the last codeword or piece of idle ended.
  std::uint64_t end_ = 0;
  Rotation rotation_;
  std::uint64_t search_ = 0;
};

}  // namespace parifold::ccsds
