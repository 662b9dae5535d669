#include "codes/framing/cltus.hpp"

#include <array>
#include <cmath>
#include <utility>

namespace parifold::ccsds {
namespace {

// Where these codes only just decode, a marker or as much idle has a strength of about 6.4.
// Random values reach the first strength once in 30 million positions, and never the second.
constexpr float kLeastInACltu = 5;
constexpr float kSureInACltu = 6;

}  // namespace

// Idle bits alternate. So do the tail's, but their order changes after each 32.
bool CltuFinder::is_idle_at(const StreamWindow& window, std::uint64_t position) const {
  // I and Q have separate sums, so that a rotation changes nothing.
  std::array<float, 4> sums{};
  float energy = 0;
  for (std::size_t i = 0; i < marker_length(); ++i) {
    const float value = tamed(*window.at(position + i));
    sums[i / (marker_length() / 2) * 2 + i % 2] += value;
    energy += value * value;
  }
  float total = 0;
  for (const float sum : sums) total += std::abs(sum);
  // Constant bits are not idle. They may be a codeword, if there is no randomizer.
  const bool flips_one = (std::fmod(rotation_.turns, 2.0F) != 0) != rotation_.is_conjugate;
  const bool alternates = ((sums[0] < 0) != (sums[1] < 0)) != flips_one;
  return alternates && total > kLeastInACltu * std::sqrt(energy);
}

FoundFrame CltuFinder::take(FoundFrame frame, CltuState state) {
  end_ = frame.end;
  state_ = state;
  frame.rotation = rotation_;
  return frame;
}

std::optional<FoundFrame> CltuFinder::next(const StreamWindow& window) {
  const std::size_t length = marker_length();
  for (; search_ + length <= window.end(); ++search_) {
    const bool is_locked = state_ != CltuState::searching;
    const MarkerMatch match = match_at(window, search_);
    const bool is_strong = match.strength >= kLeastInACltu;
    if (is_strong && !window.is_last && search_ + length + sent_ > window.end())
      return std::nullopt;
    if (is_strong && !is_a_side_peak(window, search_, match.strength)) {
      // So few values cannot be tested for idle, but neither can they hold a CLTU.
      if (is_locked && search_ > end_ && search_ < end_ + length)
        return take({end_, search_, FoundFrame::Cargo::idle}, CltuState::searching);
      const std::uint64_t position = std::exchange(search_, search_ + length);
      rotation_ = match.rotation;
      return take({.position = position,
                   .end = search_ + sent_,
                   .is_doubtful = match.strength < kSureInACltu},
                  CltuState::in_codewords);
    }
    if (is_locked && search_ == end_ && is_idle_at(window, end_))
      return take({end_, end_ + length, FoundFrame::Cargo::idle}, CltuState::idling);
    if (state_ == CltuState::idling && search_ == end_ + length) state_ = CltuState::searching;
    // A codeword is offered once no marker can lie within it.
    if (state_ == CltuState::in_codewords && search_ + length == end_ + sent_)
      return take(
          {.position = end_, .end = end_ + sent_, .is_doubtful = true, .shares_marker = true},
          CltuState::in_codewords);
  }
  return std::nullopt;
}

std::uint64_t CltuFinder::first_needed() const {
  const std::uint64_t searched = search_ - std::min<std::uint64_t>(search_, marker_length());
  return state_ == CltuState::in_codewords ? std::min(searched, end_) : searched;
}

}  // namespace parifold::ccsds
