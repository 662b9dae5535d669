// What a Constellation holds, and the constellations that several standards share.
#pragma once

#include <optional>
#include <vector>

#include "codes/modulation/mapping.h"
#include "parifold/constellation.hpp"

namespace parifold {

class CodeModel;
using common::Mapping;
using common::SignalPoint;
using Points = std::vector<std::complex<float>>;

struct ConstellationModel {
  std::string name;
  Mapping mapping;
  Points points;
  // What a demapper compares with: the points or, with two axes, the levels of one.
  std::vector<SignalPoint> candidates;

  std::span<const SignalPoint> signal_points() const {
    return {reinterpret_cast<const SignalPoint*>(points.data()), points.size()};
  }
};

enum class SymbolTwist : std::uint8_t { none, turns_odd, delays_q };

struct ConstellationAccess {
  static Constellation make(std::string name, Points points, SymbolTwist twist = SymbolTwist::none);
  static const ConstellationModel& model(const Constellation& of) { return *of.model_; }
};

inline const ConstellationModel& model_of(const Constellation& constellation) {
  return ConstellationAccess::model(constellation);
}

// Square QAM with Gray labels. 3GPP gives a bit 0 to the inner levels, and DVB to the outer ones.
Points square_qam(unsigned bits, bool zero_is_outer);

// 3GPP TS 38.211 5.1. A `qm` of 1 is BPSK on the diagonal, which NR turns by pi/2 and LTE does not.
const Constellation& constellation_of_3gpp(unsigned qm, bool is_nr);

// The one that is given, or else the code's own, which is BPSK for CCSDS. It refuses a code that
// has none.
const Constellation& constellation_for(const CodeModel& code,
                                       const std::optional<Constellation>& given);

// Writes a frame's symbols.
void map_bits(const Constellation& constellation, const std::uint8_t* packed, std::size_t sent,
              std::complex<float>* symbols);

}  // namespace parifold
