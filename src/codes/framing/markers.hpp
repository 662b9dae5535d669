// CCSDS's attached sync markers: 131.0-B clause 9.
#pragma once

#include <algorithm>
#include <vector>

#include "codes/framing/frame_finder.hpp"

namespace parifold::ccsds {

// The packed bits of a marker in hexadecimal.
std::vector<std::uint8_t> marker_bytes(std::string_view marker);

// What the searches for a marker share. A marker may have either polarity. The values of QPSK may
// also be turned by a quarter, and conjugated, and its marker may start on I or on Q.
class MarkerSearch : public FrameFinder {
 public:
  void extract(const StreamWindow& window, const FoundFrame& frame,
               std::span<float> values) const override;
  std::string why_none() const override;

 protected:
  struct MarkerMatch {
    // The correlation, in deviations of what random values give.
    float strength = 0;
    Rotation rotation = {};
  };

  MarkerSearch(std::string_view marker, bool is_qpsk);

  std::size_t marker_length() const { return signs_.size(); }
  // 0 outside the window.
  MarkerMatch match_at(const StreamWindow& window, std::uint64_t position) const;
  // Whether a stronger marker overlaps this match. Up to half of a marker matches at other places,
  // above all in another rotation of QPSK.
  bool is_a_side_peak(const StreamWindow& window, std::uint64_t position, float strength) const;
  // NaN counts as unknown, and the sum of many squares stays finite.
  static float tamed(float value) { return value == value ? std::clamp(value, -1e18F, 1e18F) : 0; }

 private:
  std::string_view marker_;
  // As +1 and -1.
  std::vector<float> signs_;
  bool is_qpsk_;
};

// Finds telemetry's frames of `sent` values, each of which follows a marker.
class MarkerFinder : public MarkerSearch {
 public:
  MarkerFinder(std::string_view marker, std::size_t sent, bool is_qpsk);

  std::optional<FoundFrame> next(const StreamWindow& window) override;
  std::uint64_t first_needed() const override;

 private:
  std::optional<FoundFrame> judge(const StreamWindow& window, const MarkerMatch& match,
                                  bool is_due);
  FoundFrame frame_at(std::uint64_t position, const MarkerMatch& match, bool is_doubtful);

  // The strength of a marker without noise.
  float perfect_;
  std::size_t period_;
  // Where the next marker is due, after a sure frame, and whether it has been looked for there.
  std::optional<std::uint64_t> due_;
  bool is_locked_ = false;
  MarkerMatch last_;
  // Where the search goes on. After a slip, a marker may come before it is due.
  std::uint64_t search_ = 0;
};

}  // namespace parifold::ccsds
