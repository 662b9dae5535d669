// CCSDS's attached sync markers: 131.0-B clause 9.
#pragma once

#include <vector>

#include "codes/framing/frame_finder.hpp"

namespace parifold::ccsds {

// The packed bits of a marker in hexadecimal.
std::vector<std::uint8_t> marker_bytes(std::string_view marker);

// Finds frames of `sent` values by their markers, in either polarity. The values of QPSK may also
// be turned by a quarter.
class MarkerFinder : public FrameFinder {
 public:
  MarkerFinder(std::string_view marker, std::size_t sent, bool is_qpsk);

  std::optional<FoundFrame> next(const StreamWindow& window) override;
  void extract(const StreamWindow& window, const FoundFrame& frame,
               std::span<float> values) const override;
  std::uint64_t first_needed() const override;
  std::string why_none() const override;

 private:
  struct MarkerMatch {
    // The correlation, in deviations of what random values give. A perfect one is `perfect_`.
    float strength = 0;
    float turns = 0;
  };

  // 0 outside the window.
  MarkerMatch match_at(const StreamWindow& window, std::uint64_t position) const;
  bool is_a_side_peak(const StreamWindow& window, std::uint64_t position, float strength) const;
  std::optional<FoundFrame> judge(const StreamWindow& window, const MarkerMatch& match,
                                  bool is_due);
  FoundFrame frame_at(std::uint64_t position, const MarkerMatch& match, bool is_doubtful);

  std::string_view marker_;
  // As +1 and -1, and the same after a quarter turn.
  std::vector<float> signs_;
  std::vector<float> turned_;
  float perfect_;
  std::size_t period_;
  // Where the next marker is due, after a sure frame, and whether it has been looked for there.
  std::optional<std::uint64_t> due_;
  bool is_locked_ = false;
  float last_turns_ = 0;
  // Where the search goes on. After a slip, a marker may come before it is due.
  std::uint64_t search_ = 0;
};

}  // namespace parifold::ccsds
