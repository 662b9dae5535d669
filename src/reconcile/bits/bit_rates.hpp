// How much to leak about a frame of bits, and when. Only one party makes each of these choices, so
// they may change between releases.
#pragma once

#include "backends/keys/key_frame.h"
#include "reconcile/bits/error_rates.hpp"

namespace parifold::reconcile {

struct BitCut {
  std::uint32_t z;
  std::size_t frames;
  Probes probes;
};

BitCut cut_for_bits(std::size_t length, double qber, bool one_way);

std::uint32_t rows_for_one_way(const KeyShape& shape, double qber);
// A little fewer than the frame is likely to need, or 0 if it is hopeless.
std::uint32_t rows_to_begin_with(const KeyShape& shape, RateEstimate error_rate);

void set_patience_for_bits(common::KeyFrame& frame, bool one_way);

// The numbers of bits that a frame asks for, one round after another.
class Revealing {
 public:
  // `spread` is that of the estimate for which the syndrome was sized.
  Revealing(std::size_t length, std::size_t syndrome_bits, double error_rate, double spread);

  // After decoding has paused with this `KeyProgress::doubt`. 0 means that the frame is hopeless.
  // A frame that `is_improving` has only run out of iterations, so it needs fewer bits.
  std::uint32_t next_count(double doubt, bool is_improving);

 private:
  double missing_share(double doubt) const;

  double length_;
  double syndrome_bits_;
  double error_rate_;
  // The rounds of small steps. Later steps grow quickly.
  int careful_rounds_;
  double revealed_ = 0;
  int rounds_ = 0;
};

}  // namespace parifold::reconcile
