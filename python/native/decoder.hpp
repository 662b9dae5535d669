#pragma once

#include "bindings.hpp"
#include "parifold/decoder.hpp"
#include "runtime/mistakes.hpp"

namespace parifold::python {

// Python's lock gives it to one thread at a time.
struct PacedDecoder {
  Decoder decoder;
  // A long call goes in parts of this many frames, so that Ctrl-C is heard between them.
  std::size_t part_frames = 0;
  bool has_used_a_stream = false;
  bool has_tried_the_other_sign = false;
  // Calls in which many frames failed, and the one after which the cause is next looked for.
  std::uint64_t failed_calls = 0;
  std::uint64_t next_search = 1;

  // A simulation at a low SNR fails again and again, so the search is made ever more rarely.
  bool is_search_due(std::size_t failed, std::size_t frames) {
    if (!many_failed(failed, frames) || ++failed_calls != next_search) return false;
    next_search *= 4;
    return true;
  }
};

constexpr OptionNames kPythonOptions = {"crossover=", "probabilities=True", "positive_is_one=True",
                                        "llr_scale=\"auto\", or sigma= for BPSK samples"};

enum class InputKind : std::uint8_t { llrs, probabilities, samples, bits, symbols };

// How a call's values are to be read, which is a `DecodeInput` without them.
struct Reading {
  DecodeInput input;
  InputKind kind;

  // `noise` is each frame's sigma, crossover or variances, if it is valid.
  DecodeInput of(const LentFrames& values, const LentArray& noise, const LentFrames& syndromes,
                 bool packed) const {
    DecodeInput whole = input;
    const auto set_bits = [&](const BitValues& given, auto& as_packed, BitValues& unpacked) {
      if (packed) {
        as_packed = {static_cast<const std::uint8_t*>(given.data()), given.size()};
      } else {
        unpacked = given;
      }
    };
    set_bits(values_in(syndromes), whole.syndromes, whole.unpacked_syndromes);
    if (kind == InputKind::bits) {
      set_bits(values_in(values), whole.bits, whole.unpacked_bits);
      whole.crossovers = span_of<const float>(noise);
    } else if (kind == InputKind::symbols) {
      const BitValues parts = values_in(values);
      whole.symbols = {parts.data(), parts.size(), parts.type(), parts.strides()};
      whole.noises = span_of<const float>(noise);
    } else {
      (kind == InputKind::probabilities ? whole.probabilities
       : kind == InputKind::samples     ? whole.samples
                                        : whole.llrs) = SoftValues(values_in(values));
      whole.sigmas = span_of<const float>(noise);
    }
    return whole;
  }
};

}  // namespace parifold::python
