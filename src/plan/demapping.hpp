#pragma once

#include <complex>
#include <span>

#include "codes/modulation/constellation.hpp"
#include "plan/demap_facts.h"
#include "plan/input_format.hpp"

namespace parifold {

// The gain at which symbols are sent. In integers, it leaves room for 1024QAM's corners and noise.
constexpr float usual_gain_of(Encoding encoding) {
  return encoding == ENCODING_I16 ? 4096.0F : encoding == ENCODING_I8 ? 48.0F : 1.0F;
}

// For frames of `sent` bits at the code rate `rate`, whose noise is unknown.
inline common::DemapFacts demap_facts_for(const Constellation& constellation, std::size_t sent,
                                          double rate, Encoding encoding = ENCODING_F32) {
  // Codes work about 1.5 dB from Shannon's limit.
  const double snr = 1.4 * (std::exp2(constellation.bits() * std::clamp(rate, 0.01, 0.95)) - 1);
  return {.mapping = model_of(constellation).mapping,
          .encoding = encoding,
          .symbols = static_cast<std::uint32_t>(constellation.symbols(sent)),
          .sent = static_cast<std::uint32_t>(sent),
          .variances = VARIANCE_UNKNOWN,
          .variance = 1,
          .usual_gain = usual_gain_of(encoding),
          .usual_noise = static_cast<float>(1 / snr),
          .max_log = 0,
          .is_gain_known = 0};
}

// Frames to demap, one after another. Every array is in the device's memory.
struct Demapping {
  common::DemapFacts facts;
  std::uint32_t frames;
  const std::byte* symbols;
  const float* variances;
  const SignalPoint* candidates;
  // Room for each frame's level, and for its LLRs.
  common::SignalLevel* levels;
  float* llrs;

  PARIFOLD_PORTABLE common::SymbolFrame frame(std::size_t number) const {
    return {symbols + number * facts.symbols * 2 * whole_bytes_of(facts.encoding),
            variances + number * variances_in_a_frame(facts), candidates};
  }
};

}  // namespace parifold
