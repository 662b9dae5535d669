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

MarkerSearch::MarkerSearch(std::string_view marker, bool is_qpsk)
    : marker_(marker), signs_(4 * marker.size()), is_qpsk_(is_qpsk) {
  const std::vector<std::uint8_t> bytes = marker_bytes(marker);
  for (std::size_t i = 0; i < signs_.size(); ++i) signs_[i] = get_bit(bytes.data(), i) ? -1 : 1;
}

auto MarkerSearch::match_at(const StreamWindow& window, std::uint64_t position) const
    -> MarkerMatch {
  if (position < window.first || position + signs_.size() > window.end()) return {};
  const float* const values = window.at(position);
  // A window holds whole symbols, so it has the other halves of the first and the last too.
  const bool starts_on_q = is_qpsk_ && position % 2 != 0;
  // The sums over the places of I, and over those of Q.
  const auto sums_of = [&](auto term) {
    std::array<float, kPartialSums> sums{};
    for (std::size_t i = 0; i < signs_.size(); i += kPartialSums) {
      for (std::size_t j = 0; j < kPartialSums; ++j) sums[j] += term(i, j);
    }
    const float even = (sums[0] + sums[2]) + (sums[4] + sums[6]);
    const float odd = (sums[1] + sums[3]) + (sums[5] + sums[7]);
    return starts_on_q ? std::pair(odd, even) : std::pair(even, odd);
  };
  const auto square = [](float value) { return tamed(value) * tamed(value); };
  const auto squares = sums_of([&](std::size_t i, std::size_t j) { return square(values[i + j]); });
  const float energy = squares.first + squares.second +
                       (starts_on_q ? square(values[-1]) + square(values[signs_.size()]) : 0);
  if (energy == 0) return {};
  MarkerMatch best;
  const auto consider = [&](float of_i, float of_q, float turns) {
    const bool is_conjugate = is_qpsk_ && (of_i < 0) != (of_q < 0);
    const float sum = is_conjugate ? of_i - of_q : of_i + of_q;
    if (std::abs(sum) > best.strength)
      best = {std::abs(sum), {sum > 0 ? turns : turns + 2, is_conjugate}};
  };
  const auto [of_i, of_q] =
      sums_of([&](std::size_t i, std::size_t j) { return tamed(values[i + j]) * signs_[i + j]; });
  consider(of_i, of_q, 0);
  if (is_qpsk_) {
    const std::array<const float*, 2> partners = {values + (starts_on_q ? -1 : 1),
                                                  values + (starts_on_q ? 1 : -1) + 1};
    const auto [on_q, on_i] = sums_of([&](std::size_t i, std::size_t j) {
      return tamed(partners[j % 2][i + j - j % 2]) * signs_[i + j];
    });
    consider(-on_i, on_q, 1);
  }
  best.strength /= std::sqrt(energy);
  return best;
}

bool MarkerSearch::is_a_side_peak(const StreamWindow& window, std::uint64_t position,
                                  float strength) const {
  // Among so many places, chance would give a weaker peak.
  const float least = std::max(strength, 5.0F);
  for (std::size_t away = 1; away < marker_length(); ++away) {
    if ((position >= away && match_at(window, position - away).strength > least) ||
        match_at(window, position + away).strength > least)
      return true;
  }
  return false;
}

void MarkerSearch::extract(const StreamWindow& window, const FoundFrame& frame,
                           std::span<float> values) const {
  const auto [turns, is_conjugate] = frame.rotation;
  const float sign = turns >= 2 ? -1 : 1;
  const float sign_of_q = is_conjugate ? -sign : sign;
  const std::uint64_t swap = turns == 1 || turns == 3 ? 1 : 0;
  const std::array<float, 2> signs = {swap != 0 ? -sign : sign, sign_of_q};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::uint64_t from = (frame.end - values.size() + i) ^ swap;
    values[i] = signs[from % 2] * *window.at(from);
  }
}

std::string MarkerSearch::why_none() const {
  return fmt::format(
      "no frame with the marker {} was found; check the code, the type of the values and the "
      "modulation, that BPSK lies on the real axis, and that the signal is strong enough",
      marker_);
}

MarkerFinder::MarkerFinder(std::string_view marker, std::size_t sent, bool is_qpsk)
    : MarkerSearch(marker, is_qpsk),
      perfect_(std::sqrt(static_cast<float>(marker_length()))),
      period_(marker_length() + sent) {}

FoundFrame MarkerFinder::frame_at(std::uint64_t position, const MarkerMatch& match,
                                  bool is_doubtful) {
  search_ = position + (is_doubtful ? 1 : marker_length());
  if (!is_doubtful) {
    due_ = position + period_;
    is_locked_ = true;
    last_ = match;
  }
  return {.position = position,
          .end = position + period_,
          .rotation = match.rotation,
          .is_doubtful = is_doubtful};
}

// Decides on an imperfect match at `search_`, with the help of the marker after it.
std::optional<FoundFrame> MarkerFinder::judge(const StreamWindow& window, const MarkerMatch& match,
                                              bool is_due) {
  const float of_next = match_at(window, search_ + period_).strength;
  const bool has_a_chance =
      is_due || match.strength >= kLeastAlone || match.strength + of_next >= kLeastForTwo;
  if (!has_a_chance || is_a_side_peak(window, search_, match.strength)) return std::nullopt;
  if (is_a_side_peak(window, search_ + period_, std::max(of_next, kSureAlone))) {
    if (match.strength < kLeastAlone) return std::nullopt;
  } else if (match.strength >= kSureAlone && 2 * of_next > match.strength) {
    return frame_at(search_, match, false);
  } else if (match.strength + of_next >= kLeastForTwo && (is_due || 2 * match.strength > of_next)) {
    return frame_at(search_,
                    match.strength < kLeastWhenDue ? MarkerMatch{0, last_.rotation} : match, false);
  }
  if (match.strength >= kLeastAlone) return frame_at(search_, match, true);
  if (is_due) return frame_at(search_, {0, last_.rotation}, true);
  return std::nullopt;
}

std::optional<FoundFrame> MarkerFinder::next(const StreamWindow& window) {
  const auto has = [&](std::uint64_t end) { return window.is_last || end <= window.end(); };
  if (is_locked_ && due_) {
    if (!has(*due_ + period_)) return std::nullopt;
    const MarkerMatch match = match_at(window, *due_);
    // A frame that has slipped can still match a little. So a weak marker must keep its polarity.
    const bool is_as_before = last_.strength != 0 && match.strength > 0.7F * last_.strength;
    if (match.strength >= (match.rotation == last_.rotation ? kLeastWhenDue : kLeastAlone) &&
        (is_as_before || !is_a_side_peak(window, *due_, match.strength)))
      return frame_at(*due_, match, false);
    is_locked_ = false;
  }
  for (; search_ + marker_length() <= window.end(); ++search_) {
    const MarkerMatch match = match_at(window, search_);
    const bool is_due = due_ == search_;
    if (match.strength < kLeastWhenDue && !is_due) continue;
    // Random values match the shortest marker this well once in a few billion positions.
    const bool is_perfect = match.strength > 0.97F * perfect_;
    if (!has(search_ + period_ + (is_perfect ? 0 : 2 * marker_length()))) return std::nullopt;
    if (is_perfect) return frame_at(search_, match, false);
    if (const auto frame = judge(window, match, is_due)) return frame;
  }
  return std::nullopt;
}

std::uint64_t MarkerFinder::first_needed() const {
  return search_ - std::min<std::uint64_t>(search_, marker_length());
}

}  // namespace parifold::ccsds
