#include "codes/framing/pl_frames.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numbers>

#include "codes/standards/lfsr.hpp"

namespace parifold::dvb {
namespace {

using Complex = std::complex<float>;

constexpr std::size_t kHeader = 90;
constexpr std::size_t kStartOfFrame = 26;
constexpr std::size_t kBetweenPilots = std::size_t{16} * 90;
constexpr std::size_t kPilots = 36;
constexpr std::size_t kLongestFrame = 33282;
constexpr std::uint32_t kFirstOfS2x = 128;
constexpr float kQuarterTurn = std::numbers::pi_v<float> / 2;
constexpr Complex kDiagonal(std::numbers::sqrt2_v<float> / 2, std::numbers::sqrt2_v<float> / 2);

// Unlike the operator, this has no slow path for infinities.
Complex product(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

std::array<Complex, 4> turns_of(Complex value) {
  const Complex turned(-value.imag(), value.real());
  return {value, turned, -value, -turned};
}

// One that is not a number counts as 0.
Complex usable(Complex symbol, bool conjugates) {
  if (!(std::abs(symbol.real()) + std::abs(symbol.imag()) < 1e15F)) return 0;
  return conjugates ? std::conj(symbol) : symbol;
}

// 5.5.2.
std::array<Complex, kHeader> header_of(std::uint32_t pls) {
  constexpr std::uint32_t kStart = 0x18D2E82;
  constexpr std::array<std::uint32_t, 7> kRows = {0xFFFFFFFF, 0x0000FFFF, 0x00FF00FF, 0x0F0F0F0F,
                                                  0x33333333, 0x55555555, 0x90AC2DDD};
  constexpr std::uint64_t kScrambling = 0x719D83C953422DFA;
  std::uint32_t word = 0;
  for (std::size_t row = 0; row < kRows.size(); ++row) word ^= (pls >> (row + 1) & 1) * kRows[row];
  std::array<Complex, kHeader> header;
  for (std::size_t i = 0; i < kHeader; ++i) {
    const std::size_t j = i - kStartOfFrame;
    const std::uint64_t bit = i < kStartOfFrame
                                  ? kStart >> (kStartOfFrame - 1 - i)
                                  : word >> (31 - j / 2) ^ (j & pls) ^ kScrambling >> (63 - j);
    const bool is_turned = i >= kStartOfFrame && pls >= kFirstOfS2x;
    header[i] = turns_of(kDiagonal)[(2 * bit + i % 2 + (is_turned ? 1 : 0)) % 4];
  }
  return header;
}

// Calls `visit(first, count, place)` for each run of a frame's symbols between its pilots, where
// `place` counts from the end of the header.
template <class Visit>
void for_each_run(const SignalledMode& mode, Visit visit) {
  for (std::size_t first = 0; first < mode.symbols; first += kBetweenPilots)
    visit(first, std::min(kBetweenPilots, mode.symbols - first),
          first + (mode.has_pilots ? first / kBetweenPilots * kPilots : 0));
}

const SignalledMode& mode_of(std::uint32_t pls) {
  return mode_signalled_by(pls).value();  // NOLINT(*-optional-access): the header was checked.
}

const Complex* symbols_at(const StreamWindow& window, std::uint64_t position) {
  return reinterpret_cast<const Complex*>(window.at(position));
}

// The correlations with all 32 rows of Hadamard's matrix.
void hadamard_transform(std::array<Complex, 32>& values) {
  for (std::size_t step = 1; step < values.size(); step *= 2) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if ((i & step) != 0) continue;
      const Complex other = values[i + step];
      values[i + step] = values[i] - other;
      values[i] += other;
    }
  }
}

}  // namespace

std::size_t pl_frame_symbols(const SignalledMode& mode) {
  return kHeader + mode.symbols +
         (mode.has_pilots ? (mode.symbols - 1) / kBetweenPilots * kPilots : 0);
}

// 5.5.4.
PlScrambler::PlScrambler(std::uint32_t gold) : quarter_turns_(kLongestFrame) {
  constexpr std::size_t kPeriod = (1 << 18) - 1;
  constexpr std::size_t kSecondPart = 131072;
  const auto x = lfsr_sequence("100000000000000000", {0, 7}, kPeriod);
  const auto y = lfsr_sequence("111111111111111111", {0, 5, 7, 10}, kPeriod);
  const auto z = [&](std::size_t i) {
    return get_bit(x.data(), (i + gold) % kPeriod) != get_bit(y.data(), i) ? 1 : 0;
  };
  for (std::size_t i = 0; i < kLongestFrame; ++i)
    quarter_turns_[i] = static_cast<std::uint8_t>(z(i) + 2 * z(i + kSecondPart));
}

void PlScrambler::make_frame(std::uint32_t pls, const Complex* symbols, Complex* frame) const {
  const SignalledMode& mode = mode_of(pls);
  Complex* const body = std::ranges::copy(header_of(pls), frame).out;
  const std::size_t length = pl_frame_symbols(mode) - kHeader;
  std::fill_n(body, length, kDiagonal);
  for_each_run(mode, [&](std::size_t first, std::size_t count, std::size_t place) {
    std::copy_n(symbols + first, count, body + place);
  });
  for (std::size_t i = 0; i < length; ++i) body[i] = turns_of(body[i])[quarter_turns_[i]];
}

void PlScrambler::take_symbols(std::uint32_t pls, const Complex* frame, bool conjugates,
                               Complex factor, Complex* symbols) const {
  const std::array<Complex, 4> factors = turns_of(factor);
  const float sense = conjugates ? -1 : 1;
  for_each_run(mode_of(pls), [&](std::size_t first, std::size_t count, std::size_t place) {
    for (std::size_t i = 0; i < count; ++i) {
      const Complex symbol = frame[kHeader + place + i];
      symbols[first + i] =
          product({symbol.real(), sense * symbol.imag()}, factors[-quarter_turns_[place + i] & 3]);
    }
  });
}

Complex PlScrambler::correlate_pilots(std::uint32_t pls, const Complex* frame,
                                      bool conjugates) const {
  const std::array<Complex, 4> factors = turns_of(std::conj(kDiagonal));
  Complex sum = 0;
  for_each_run(mode_of(pls), [&](std::size_t first, std::size_t /*count*/, std::size_t place) {
    for (std::size_t i = place == first ? place : place - kPilots; i < place; ++i)
      sum += product(usable(frame[kHeader + i], conjugates), factors[-quarter_turns_[i] & 3]);
  });
  return sum;
}

auto HeaderFinder::match_at(const StreamWindow& window, std::uint64_t position,
                            float least_of_start, bool conjugates) -> HeaderMatch {
  // Every header is one of these four, but for a row of Hadamard's matrix or its negative.
  constexpr std::array<std::uint32_t, 4> kKinds = {0, 1, kFirstOfS2x, kFirstOfS2x + 1};
  static const std::array kHeaders = {header_of(kKinds[0]), header_of(kKinds[1]),
                                      header_of(kKinds[2]), header_of(kKinds[3])};
  if (position + 2 * kHeader > window.end()) return {};
  const Complex* const symbols = symbols_at(window, position);
  const auto symbol = [&](std::size_t i) { return usable(symbols[i], conjugates); };
  Complex start = 0;
  float energy = 0;
  for (std::size_t i = 0; i < kStartOfFrame; ++i) {
    start += product(symbol(i), std::conj(kHeaders[0][i]));
    energy += std::norm(symbol(i));
  }
  if (std::norm(start) <= least_of_start * kStartOfFrame * energy) return {};
  for (std::size_t i = kStartOfFrame; i < kHeader; ++i) energy += std::norm(symbol(i));

  Complex best = 0;
  std::uint32_t best_pls = 0;
  for (std::size_t kind = 0; kind < kKinds.size(); ++kind) {
    std::array<Complex, 32> pairs{};
    for (std::size_t i = kStartOfFrame; i < kHeader; ++i)
      pairs[(i - kStartOfFrame) / 2] += product(symbol(i), std::conj(kHeaders[kind][i]));
    hadamard_transform(pairs);
    for (std::uint32_t value = 0; value < 64; ++value) {
      // The value's lowest bit negates the row, and the others give its number in reverse.
      std::size_t row = 0;
      for (std::uint32_t bit = 1; bit < 6; ++bit) row = 2 * row + (value >> bit & 1);
      const Complex sum = value % 2 == 0 ? start + pairs[row] : start - pairs[row];
      const std::uint32_t pls = kKinds[kind] | value << 1;
      if (std::norm(sum) <= std::norm(best) || !mode_signalled_by(pls)) continue;
      best = sum;
      best_pls = pls;
    }
  }
  return {std::norm(best) / (kHeader * energy), best_pls, best, conjugates};
}

auto HeaderFinder::match_either_way(const StreamWindow& window, std::uint64_t position,
                                    float least_of_start) -> HeaderMatch {
  return std::ranges::max(match_at(window, position, least_of_start, false),
                          match_at(window, position, least_of_start, true), {},
                          &HeaderMatch::share);
}

// Returns the phase in quarter turns. One weak header gives it only to within about 4 degrees, so
// earlier frames count too, as long as this one agrees with them.
float HeaderFinder::follow_phase(Complex correlation, float weight) {
  constexpr float kMemory = 0.9F;
  const Complex own = std::polar(weight, std::arg(correlation));
  const float change = std::arg(own * std::conj(phase_));
  const bool agrees = change * change < 9 * (1 / weight + 1 / std::abs(phase_));
  phase_ = (agrees ? kMemory * phase_ : 0) + own;
  // A receiver often locks at a multiple of a quarter turn, which is then more exact still.
  const float turns = std::arg(phase_) / kQuarterTurn;
  const float offset = (turns - std::round(turns)) * kQuarterTurn;
  return offset * offset * std::abs(phase_) < 6 ? std::round(turns) : turns;
}

FoundFrame HeaderFinder::frame_at(const StreamWindow& window, std::uint64_t position,
                                  const HeaderMatch& match) {
  const SignalledMode& mode = mode_of(match.pls);
  search_ = position + 2 * kHeader;
  due_ = position + 2 * pl_frame_symbols(mode);
  last_ = match;
  Complex correlation = match.correlation;
  std::size_t known = kHeader;
  if (!mode.name.empty() && *due_ <= window.end()) {
    correlation +=
        scrambler_.correlate_pilots(match.pls, symbols_at(window, position), match.is_conjugate);
    known = pl_frame_symbols(mode) - mode.symbols;
  }
  const float snr = 1 / std::max(1 / match.share - 1, 1e-6F);
  return {.position = position,
          .end = *due_,
          .cargo = mode.is_vl_snr      ? FoundFrame::Cargo::vl_snr
                   : mode.name.empty() ? FoundFrame::Cargo::dummy
                                       : FoundFrame::Cargo::data,
          .pls = match.pls,
          .rotation = {follow_phase(correlation, 2 * snr * static_cast<float>(known)),
                       match.is_conjugate}};
}

std::optional<FoundFrame> HeaderFinder::next(const StreamWindow& window) {
  // The weakest mode's header has a share of 0.37, give or take 0.06. Noise reaches the first of
  // these in one place of 400, the second in one of 70,000, and the third never.
  constexpr float kLeastWhenDue = 0.12F;
  constexpr float kLeastForTwo = 0.17F;
  constexpr float kSureAlone = 0.5F;
  constexpr float kLeastOfStart = 0.1F;
  const auto has = [&](std::uint64_t end) { return window.is_last || end <= window.end(); };
  const auto end_of = [](std::uint64_t position, const HeaderMatch& match) {
    return position + 2 * pl_frame_symbols(mode_of(match.pls));
  };
  if (due_) {
    if (!has(*due_ + 2 * kHeader)) return std::nullopt;
    const HeaderMatch match = match_at(window, *due_, 0, last_.is_conjugate);
    if (match.share > std::max(kLeastWhenDue, last_.share / 2))
      return has(end_of(*due_, match)) ? std::optional(frame_at(window, *due_, match))
                                       : std::nullopt;
    due_.reset();
  }
  for (; search_ + 2 * kHeader <= window.end(); search_ += 2) {
    const HeaderMatch match = match_either_way(window, search_, kLeastOfStart);
    if (match.share < kLeastForTwo) continue;
    const std::uint64_t end = end_of(search_, match);
    if (!has(end + (match.share < kSureAlone ? 2 * kHeader : 0))) return std::nullopt;
    // A header that is shifted by a few symbols can match another one in part.
    bool is_best = true;
    for (std::size_t shift = 2; shift < 2 * kHeader; shift += 2)
      is_best &= match_either_way(window, search_ + shift, kLeastOfStart).share <= match.share;
    // The last frame of a stream has no header after it.
    const bool is_last = window.is_last && end <= window.end() && end + 2 * kHeader > window.end();
    if (is_best && (match.share >= kSureAlone || is_last ||
                    match_at(window, end, 0, match.is_conjugate).share >= kLeastForTwo))
      return frame_at(window, search_, match);
  }
  return std::nullopt;
}

void HeaderFinder::extract(const StreamWindow& window, const FoundFrame& frame,
                           std::span<float> values) const {
  const auto [turns, is_conjugate] = frame.rotation;
  const bool is_square = turns == std::round(turns);
  const Complex factor =
      is_square ? turns_of(1)[-std::lround(turns) & 3] : std::polar(1.0F, -turns * kQuarterTurn);
  scrambler_.take_symbols(frame.pls, symbols_at(window, frame.position), is_conjugate, factor,
                          reinterpret_cast<Complex*>(values.data()));
}

std::string HeaderFinder::why_none() const {
  return "no PLFRAME with data was found; check the type of the values, and that there is one for "
         "each symbol, after carrier and timing recovery";
}

}  // namespace parifold::dvb
