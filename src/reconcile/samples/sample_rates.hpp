// How the sender cuts a window of samples into frames, and how much it reveals about each. The
// receiver is told, so these choices may change between releases.
#pragma once

#include "backends/keys/key_frame.h"
#include "parifold/reconcile.hpp"

namespace parifold::reconcile {

struct SampleCut {
  std::uint32_t z = 0;
  std::uint32_t secret_columns = 0;
  // How many samples carry each sent bit.
  std::uint32_t repeats = 1;
  std::size_t frames = 1;
};

SampleCut cut_for_samples(std::size_t length, const ReconcileOptions& options);

// The bits to reveal when a frame with so many secret bits asks for more, after `rounds` earlier
// requests.
std::size_t bits_for_more(std::size_t secret_bits, int rounds);

void set_patience_for_samples(common::KeyFrame& frame, bool one_way);

}  // namespace parifold::reconcile
