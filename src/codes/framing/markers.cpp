#include "codes/framing/markers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/bits.hpp"

namespace parifold::ccsds {
namespace {

// Where its code only just decodes, a marker has a strength of 5 to 7, give or take 1.
// It needs the first where it is due, and the second to be tried at all elsewhere. There, it is
// sure if the next marker brings the sum to the third.
constexpr float kLeastWhenDue = 2.5F;
constexpr float kLeastAlone = 4.2F;
constexpr float kLeastForTwo = 9;
constexpr float kSureAlone = 7;

// Every marker is a whole number of these.
constexpr std::size_t kPartialSums = 8;

}  // namespace

std::vector<std::uint8_t> marker_bytes(std::string_view marker) {
  std::vector<std::uint8_t> bytes(marker.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    std::from_chars(&marker[2 * i], &marker[2 * i] + 2, bytes[i], 16);
  return bytes;
}

MarkerFinder::MarkerFinder(std::string_view marker, std::size_t sent, bool is_qpsk)
    : marker_(marker),
      signs_(4 * marker.size()),
      perfect_(std::sqrt(static_cast<float>(signs_.size()))),
      period_(signs_.size() + sent) {
  const std::vector<std::uint8_t> bytes = marker_bytes(marker);
  for (std::size_t i = 0; i < signs_.size(); ++i) signs_[i] = get_bit(bytes.data(), i) ? -1 : 1;
  for (std::size_t i = 0; is_qpsk && i < signs_.size(); i += 2)
    turned_.insert(turned_.end(), {-signs_[i + 1], signs_[i]});
}

auto MarkerFinder::match_at(const StreamWindow& window, std::uint64_t position) const
    -> MarkerMatch {
  if (position < window.first || position + signs_.size() > window.end()) return {};
  const float* const values = window.at(position);
  const auto sum_of = [&](auto term) {
    std::array<float, kPartialSums> sums{};
    for (std::size_t i = 0; i < signs_.size(); i += kPartialSums) {
      for (std::size_t j = 0; j < kPartialSums; ++j) {
        const float value = values[i + j];
        sums[j] += term(value == value ? std::clamp(value, -1e18F, 1e18F) : 0, i + j);
      }
    }
    return (sums[0] + sums[1] + sums[2] + sums[3]) + (sums[4] + sums[5] + sums[6] + sums[7]);
  };
  const float energy = sum_of([](float value, std::size_t /*i*/) { return value * value; });
  if (energy == 0) return {};
  const float straight = sum_of([&](float value, std::size_t i) { return value * signs_[i]; });
  const float turned = turned_.empty() || position % 2 != 0
                           ? 0
                           : sum_of([&](float value, std::size_t i) { return value * turned_[i]; });
  if (std::abs(turned) > std::abs(straight))
    return {std::abs(turned) / std::sqrt(energy), turned > 0 ? 1.0F : 3.0F};
  return {std::abs(straight) / std::sqrt(energy), straight > 0 ? 0.0F : 2.0F};
}

// The markers of rates 1/4 and 1/6 end in their own inverted start, so half of one matches too.
bool MarkerFinder::is_a_side_peak(const StreamWindow& window, std::uint64_t position,
                                  float strength) const {
  const std::size_t half = signs_.size() / 2;
  return (position >= half && match_at(window, position - half).strength > strength) ||
         match_at(window, position + half).strength > strength;
}

FoundFrame MarkerFinder::frame_at(std::uint64_t position, const MarkerMatch& match,
                                  bool is_doubtful) {
  search_ = position + (is_doubtful ? 1 : signs_.size());
  if (!is_doubtful) {
    due_ = position + period_;
    is_locked_ = true;
    last_turns_ = match.turns;
  }
  return {.position = position,
          .end = position + period_,
          .turns = match.turns,
          .is_doubtful = is_doubtful};
}

// Decides on an imperfect match at `search_`, with the help of the marker after it.
std::optional<FoundFrame> MarkerFinder::judge(const StreamWindow& window, const MarkerMatch& match,
                                              bool is_due) {
  if (is_a_side_peak(window, search_, match.strength)) return std::nullopt;
  const float of_next = match_at(window, search_ + period_).strength;
  if (is_a_side_peak(window, search_ + period_, std::max(of_next, kSureAlone))) {
    if (match.strength < kLeastAlone) return std::nullopt;
  } else if (match.strength >= kSureAlone && 2 * of_next > match.strength) {
    return frame_at(search_, match, false);
  } else if (match.strength + of_next >= kLeastForTwo && (is_due || 2 * match.strength > of_next)) {
    return frame_at(search_, match.strength < kLeastWhenDue ? MarkerMatch{0, last_turns_} : match,
                    false);
  }
  if (match.strength >= kLeastAlone) return frame_at(search_, match, true);
  if (is_due) return frame_at(search_, {0, last_turns_}, true);
  return std::nullopt;
}

std::optional<FoundFrame> MarkerFinder::next(const StreamWindow& window) {
  const auto has = [&](std::uint64_t end) { return window.is_last || end <= window.end(); };
  if (is_locked_ && due_) {
    if (!has(*due_ + period_)) return std::nullopt;
    const MarkerMatch match = match_at(window, *due_);
    // A frame that has slipped can still match a little. So a weak marker must keep its polarity.
    if (match.strength >= (match.turns == last_turns_ ? kLeastWhenDue : kLeastAlone) &&
        !is_a_side_peak(window, *due_, match.strength))
      return frame_at(*due_, match, false);
    is_locked_ = false;
  }
  for (; search_ + signs_.size() <= window.end(); ++search_) {
    const MarkerMatch match = match_at(window, search_);
    const bool is_due = due_ == search_;
    if (match.strength < kLeastWhenDue && !is_due) continue;
    // Random values match the shortest marker this well once in a few billion positions.
    const bool is_perfect = match.strength > 0.97F * perfect_;
    if (!has(search_ + period_ + (is_perfect ? 0 : 2 * signs_.size()))) return std::nullopt;
    if (is_perfect) return frame_at(search_, match, false);
    if (const auto frame = judge(window, match, is_due)) return frame;
  }
  return std::nullopt;
}

void MarkerFinder::extract(const StreamWindow& window, const FoundFrame& frame,
                           std::span<float> values) const {
  const float* const from = window.at(frame.position + signs_.size());
  const float sign = frame.turns >= 2 ? -1 : 1;
  if (frame.turns == 0 || frame.turns == 2) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = sign * from[i];
    return;
  }
  for (std::size_t i = 0; i < values.size(); i += 2) {
    values[i] = sign * from[i + 1];
    values[i + 1] = -sign * from[i];
  }
}

std::uint64_t MarkerFinder::first_needed() const {
  return search_ - std::min<std::uint64_t>(search_, signs_.size());
}

std::string MarkerFinder::why_none() const {
  return fmt::format(
      "no frame with the marker {} was found; check the code and the type of the values", marker_);
}

}  // namespace parifold::ccsds
