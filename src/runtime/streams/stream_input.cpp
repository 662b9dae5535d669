#include "runtime/streams/stream_input.hpp"

#include <utility>

#include "codes/modulation/constellation.hpp"
#include "runtime/calls/call.hpp"

namespace parifold {
namespace {

SoftValues values_of(const DecodeInput& piece) {
  if (piece.symbols.size() != 0) return piece.symbols;
  if (piece.unpacked_bits.size() != 0) return piece.unpacked_bits;
  return soft_values_of(piece);
}

}  // namespace

StreamInput::StreamInput(const CodeModel& code, const DecodeInput& first_piece, bool seeks_markers)
    : is_complex_(first_piece.symbols.size() != 0),
      are_bits_(has_hard_bits(first_piece)),
      width_(is_complex_ ? 2 : 1),
      settings_{.sigma = first_piece.sigma,
                .scale = first_piece.scale,
                .auto_scale = first_piece.auto_scale,
                .positive_is_one = first_piece.positive_is_one,
                .modulation = first_piece.modulation,
                .noise = first_piece.noise} {
  if (are_bits_ != first_piece.crossover.has_value())
    refuse("hard bits need a crossover, and crossover applies only to hard bits");
  if (first_piece.positive_is_one && (is_complex_ || are_bits_))
    refuse("a sign convention applies only to LLRs and samples");
  if (first_piece.crossover) {
    check_crossover(*first_piece.crossover);
    settings_.auto_scale = true;
  }
  if (!is_complex_)
    settings_.auto_scale |= is_integer(values_of(first_piece).type()) && !settings_.scale;
  if (!seeks_markers) return;
  negates_ = std::exchange(settings_.positive_is_one, false);
  if (!is_complex_) return;
  const Constellation& constellation = constellation_for(code, first_piece.modulation);
  if (constellation.name() != "bpsk" && constellation.name() != "qpsk")
    refuse("the search for markers takes symbols of bpsk or qpsk, not {}; give LLRs instead",
           constellation.name());
  is_linear_ = true;
  width_ = constellation.bits();
  settings_ = {.auto_scale = true};
}

std::size_t StreamInput::size_of(const DecodeInput& piece) const {
  if (has_syndromes(piece) || piece.probabilities.size() != 0 || !piece.sigmas.empty() ||
      !piece.crossovers.empty() || !piece.noises.empty())
    refuse(
        "a stream has no syndromes or probabilities, and its noise is one number or is estimated");
  const SoftValues values = values_of(piece);
  if (values.size() == 0 && piece.bits.empty()) return 0;
  if ((piece.symbols.size() != 0) != is_complex_ || has_hard_bits(piece) != are_bits_)
    refuse("each piece of a stream must be of the same kind as its first");
  if (values.strides() && values.strides()->value != 1)
    refuse("a stream's values must follow one another");
  if (is_complex_ && values.size() % 2 != 0)
    refuse("a piece of a stream must end with a whole symbol");
  if (!are_bits_ && values.type() == SoftType::u8)
    refuse("soft values need a signed type, and these are unsigned");
  return !piece.bits.empty() ? 8 * piece.bits.size() : values.size() / (is_complex_ ? 2 : 1);
}

void StreamInput::append(const DecodeInput& piece, std::size_t first, std::size_t count,
                         std::vector<float>& floats) const {
  floats.resize(floats.size() + count * width_);
  const std::span added = std::span(floats).last(count * width_);
  if (!piece.bits.empty()) {
    for (std::size_t i = 0; i < count; ++i)
      added[i] = get_bit(piece.bits.data(), first + i) ? -1 : 1;
    return;
  }
  const SoftValues values = values_of(piece);
  const std::size_t given = is_complex_ ? 2 : 1;
  const std::size_t step = given / width_;
  const float sign = negates_ ? -1 : 1;
  with_type(values.type(), [&]<class T>(T /*type*/) {
    const T* const from = static_cast<const T*>(values.data()) + first * given;
    for (std::size_t i = 0; i < added.size(); ++i)
      added[i] = sign * static_cast<float>(number_of(from[i * step]));
  });
  for (float& bit : added.first(are_bits_ ? count : 0)) {
    if (bit != 0 && bit != 1) refuse("hard bits must be 0 or 1, not {}", bit);
    bit = 1 - 2 * bit;
  }
}

DecodeInput StreamInput::describe(std::span<const float> frames) const {
  DecodeInput input = settings_;
  if (has_symbols()) {
    input.symbols = {frames.data(), frames.size(), SoftType::f32};
  } else {
    (input.sigma ? input.samples : input.llrs) = frames;
  }
  return input;
}

}  // namespace parifold
