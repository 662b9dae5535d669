// The values of each public enumeration, in its order, as the command, Python, JSON and result
// files spell them.
#pragma once

#include <array>

#include "parifold/simulation.hpp"

namespace parifold {

inline constexpr std::array kOrientationNames = {"auto", "columns-first", "rows-first"};
inline constexpr std::array kAlgorithmNames = {
    "auto", "sum-product", "min-sum", "max-log-map", "log-map", "adaptive-min-sum", "relay"};
inline constexpr std::array kScheduleNames = {"layered", "flooding"};
inline constexpr std::array kPrecisionNames = {"auto", "f32"};
inline constexpr std::array kSelectionNames = {"auto", "message", "codeword", "sent",
                                               "observables"};
inline constexpr std::array kNoiseNames = {"ebn0", "sigma", "crossover", "erasure", "esn0", "snr"};
inline constexpr std::array kModulationNames = {"bpsk", "qpsk", "16qam", "64qam", "256qam"};
inline constexpr std::array kFadingNames = {"none",       "rayleigh",   "rotation-1",
                                            "rotation-2", "rotation-4", "rotation-8"};
inline constexpr std::array kDemapperNames = {"exact", "max-log"};

constexpr const auto& option_names(Algorithm /*value*/) { return kAlgorithmNames; }
constexpr const auto& option_names(Schedule /*value*/) { return kScheduleNames; }
constexpr const auto& option_names(Precision /*value*/) { return kPrecisionNames; }
constexpr const auto& option_names(Selection /*value*/) { return kSelectionNames; }
constexpr const auto& option_names(Noise /*value*/) { return kNoiseNames; }
constexpr const auto& option_names(Modulation /*value*/) { return kModulationNames; }
constexpr const auto& option_names(Fading /*value*/) { return kFadingNames; }
constexpr const auto& option_names(Demapper /*value*/) { return kDemapperNames; }

template <class Option>
  requires requires(Option value) { option_names(value); }
const char* name_of(Option value) {
  return option_names(value).at(static_cast<std::size_t>(value));
}

}  // namespace parifold
