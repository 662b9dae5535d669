// DVB-S2's physical layer frames: ETSI EN 302 307-1 5.5, and EN 302 307-2 5.5.
#pragma once

#include <complex>
#include <vector>

#include "codes/framing/frame_finder.hpp"
#include "codes/standards/dvb/dvb_modes.hpp"

namespace parifold::dvb {

// With the header and the pilots.
std::size_t pl_frame_symbols(const SignalledMode& mode);

// The PL scrambler of one sequence number.
class PlScrambler {
 public:
  explicit PlScrambler(std::uint32_t gold);

  // Writes the PLFRAME of a header's value and its mode's symbols.
  void make_frame(std::uint32_t pls, const std::complex<float>* symbols,
                  std::complex<float>* frame) const;
  // The other way, with each symbol conjugated if asked, and then multiplied by `factor`.
  void take_symbols(std::uint32_t pls, const std::complex<float>* frame, bool conjugates,
                    std::complex<float> factor, std::complex<float>* symbols) const;
  // The pilots' correlation with what was sent, likewise after conjugating them if asked.
  std::complex<float> correlate_pilots(std::uint32_t pls, const std::complex<float>* frame,
                                       bool conjugates) const;

 private:
  // For each symbol after the header.
  std::vector<std::uint8_t> quarter_turns_;
};

// Finds PLFRAMEs by their headers, at any constant phase and with either sense of the spectrum. Its
// positions count I and Q values.
class HeaderFinder : public FrameFinder {
 public:
  explicit HeaderFinder(std::uint32_t gold) : scrambler_(gold) {}

  std::optional<FoundFrame> next(const StreamWindow& window) override;
  void extract(const StreamWindow& window, const FoundFrame& frame,
               std::span<float> values) const override;
  std::uint64_t first_needed() const override { return search_; }
  std::string why_none() const override;

 private:
  struct HeaderMatch {
    // The share of the symbols' energy that the likeliest header explains.
    float share = 0;
    std::uint32_t pls = 0;
    std::complex<float> correlation = 0;
    bool is_conjugate = false;
  };

  // It gives up at once unless the start of the header explains `least_of_start` of its symbols.
  static HeaderMatch match_at(const StreamWindow& window, std::uint64_t position,
                              float least_of_start, bool conjugates);
  static HeaderMatch match_either_way(const StreamWindow& window, std::uint64_t position,
                                      float least_of_start);
  float follow_phase(std::complex<float> correlation, float weight);
  FoundFrame frame_at(const StreamWindow& window, std::uint64_t position, const HeaderMatch& match);

  PlScrambler scrambler_;
  // Where the next header is due, and how well the last one matched.
  std::optional<std::uint64_t> due_;
  HeaderMatch last_;
  // Its angle is the carrier's phase, and its length is 1 over the variance of that.
  std::complex<float> phase_ = 0;
  // Where the search goes on. After a slip, a header may come before it is due.
  std::uint64_t search_ = 0;
};

}  // namespace parifold::dvb
