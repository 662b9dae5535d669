#include "simulation/channel/channel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "codes/code_access.hpp"
#include "codes/frame_layout.hpp"
#include "core/capacity.hpp"
#include "core/errors.hpp"

namespace parifold {
namespace {

using common::NoiseLevel;

bool is_gaussian(Noise noise) { return noise != Noise::crossover && noise != Noise::erasure; }

unsigned dimensions_of(Fading fading) {
  const int halvings = static_cast<int>(Fading::rotation_8) - static_cast<int>(fading);
  return fading >= Fading::rotation_1 ? 8U >> halvings : 0;
}

double sigma_of(const Channel& channel, const Code& code, unsigned symbol_bits) {
  if (channel.noise == Noise::sigma) return in_range("sigma", channel.value, 1e-6, 1e6);
  if (channel.noise == Noise::snr)
    return 1 / std::sqrt(
                   in_range("the SNR, which is a ratio and not in dB,", channel.value, 1e-6, 1e6));
  const bool per_bit = channel.noise == Noise::ebn0;
  const double decibels = in_range(per_bit ? "Eb/N0" : "Es/N0", channel.value, -50.0, 100.0);
  if (per_bit && code.k() == 0)
    refuse("{}: Eb/N0 needs message bits, and k is 0; give sigma", code.name());
  return 1 / std::sqrt(2 * (per_bit ? code.rate() * symbol_bits : 1) * std::pow(10, decibels / 10));
}

NoiseLevel gaussian_level(const Channel& channel, const Code& code) {
  NoiseLevel level{};
  level.axes = channel.modulation == Modulation::bpsk ? 1 : 2;
  level.axis_bits = std::max(static_cast<unsigned>(channel.modulation), 1U);
  level.fades = channel.fading == Fading::rayleigh ? 1 : 0;
  level.dimensions = dimensions_of(channel.fading);
  level.max_log = channel.demapper == Demapper::max_log ? 1 : 0;
  // The mean energy of a symbol whose amplitudes are the odd numbers.
  const double energy = level.axes * (std::pow(4, level.axis_bits) - 1) / 3;
  const double sigma = sigma_of(channel, code, level.axes * level.axis_bits) * std::sqrt(energy);
  level.step = static_cast<float>(1 / sigma);
  level.clean = static_cast<float>(2 / (sigma * sigma));
  level.spread = level.clean * static_cast<float>(sigma);
  return level;
}

NoiseLevel binary_level(const Channel& channel) {
  if (channel.modulation != Modulation::bpsk || channel.fading != Fading::none)
    refuse("a modulation and fading need Gaussian noise, not {}", name_of(channel.noise));
  NoiseLevel level{};
  level.axes = level.axis_bits = 1;
  if (channel.noise == Noise::crossover) {
    in_range("the crossover probability", channel.value, 0.0, 0.5);
    level.clean = static_cast<float>(std::log1p(-channel.value) - std::log(channel.value));
    level.damaged = -level.clean;
  } else {
    in_range("the erasure probability", channel.value, 0.0, 1.0);
    level.clean = std::numeric_limits<float>::infinity();
  }
  level.damaging_words = static_cast<std::uint64_t>(std::llround(channel.value * 0x1p32));
  return level;
}

// The trapezoid rule converges fast under a Gaussian.
double capacity_of_an_axis(unsigned bits, double step) {
  if (bits == 1) return awgn_capacity(1 / step);
  constexpr int kSteps = 28;
  constexpr double kReach = 7;
  const unsigned labels = 1U << bits;
  double doubt = 0;
  double weights = 0;
  for (unsigned sent = 0; sent < labels; ++sent) {
    for (int i = -kSteps; i <= kSteps; ++i) {
      const double noise = kReach * i / kSteps;
      double all = 0;
      std::array<double, MOST_AXIS_BITS> agreeing{};
      for (unsigned other = 0; other < labels; ++other) {
        const double distance =
            step * (common::level_of(bits, sent) - common::level_of(bits, other)) + noise;
        const double odds = std::exp(-distance * distance / 2);
        all += odds;
        for (unsigned bit = 0; bit < bits; ++bit)
          agreeing[bit] += ((sent ^ other) >> bit & 1) == 0 ? odds : 0;
      }
      const double weight = std::exp(-noise * noise / 2);
      for (unsigned bit = 0; bit < bits; ++bit) doubt += weight * std::log2(all / agreeing[bit]);
      weights += weight * bits;
    }
  }
  return 1 - doubt / weights;
}

// The gain's square is exponential. Over its logarithm, the trapezoid rule converges fast again.
double capacity_under_fading(unsigned bits, double step) {
  constexpr double kStride = 0.4;
  double sum = 0;
  for (int i = -45; i <= 9; ++i) {
    const double power = std::exp(kStride * i);
    sum += kStride * power * std::exp(-power) * capacity_of_an_axis(bits, step * std::sqrt(power));
  }
  return sum;
}

}  // namespace

Fading rotations_in(int dimensions) {
  require_dimensions(dimensions);
  return static_cast<Fading>(static_cast<int>(Fading::rotation_1) +
                             std::countr_zero(static_cast<unsigned>(dimensions)));
}

Channel resolved(Channel channel, const Code& code) {
  if (channel.noise == Noise::snr) {
    const bool is_bpsk =
        channel.modulation == Modulation::bpsk || channel.modulation == Modulation::automatic;
    if (!is_bpsk || channel.constellation || channel.fading == Fading::rayleigh)
      refuse(
          "snr is for the reconciliation of samples, which has no modulation or fading; for a "
          "radio link, give esn0");
    channel.modulation = Modulation::bpsk;
    if (channel.fading == Fading::none) channel.fading = Fading::rotation_8;
  } else if (dimensions_of(channel.fading) != 0) {
    refuse("the dimensions of rotations need snr, not {}", name_of(channel.noise));
  }
  if (channel.modulation != Modulation::automatic) {
    if (channel.constellation) refuse("give a channel's modulation or its constellation, not both");
    return channel;
  }
  const FrameLayout* const layout = model_of(code).layout();
  if (!channel.constellation && is_gaussian(channel.noise) && layout != nullptr &&
      layout->is_of_an_mcs)
    channel.constellation = *layout->constellation;
  const std::string name = channel.constellation ? channel.constellation->name() : "bpsk";
  channel.modulation =
      static_cast<Modulation>(std::ranges::find(kModulationNames, name) - kModulationNames.begin());
  if (channel.modulation != Modulation::automatic) channel.constellation.reset();
  return channel;
}

std::string modulation_name(const Channel& channel) {
  return channel.constellation ? channel.constellation->name() : name_of(channel.modulation);
}

ChannelModel::ChannelModel(const Channel& channel, const Code& code)
    : channel_(resolved(channel, code)) {
  if (!is_gaussian(channel.noise)) {
    level_ = binary_level(channel_);
    return;
  }
  if (!needs_symbols()) level_ = gaussian_level(channel_, code);
  if (channel.noise == Noise::snr) return;
  const Constellation constellation = channel_.constellation
                                          ? *channel_.constellation
                                          : Constellation::named(modulation_name(channel_));
  symbols_.emplace(constellation, sigma_of(channel_, code, constellation.bits()), channel_);
}

const SymbolChannel& ChannelModel::symbols() const {
  if (!symbols_) refuse("symbols need Gaussian noise, not {}", name_of(channel_.noise));
  return *symbols_;
}

double ChannelModel::capacity() const {
  if (channel_.noise == Noise::snr) return gaussian_capacity(channel_.value);
  if (needs_symbols()) {
    const std::vector<float> llrs = symbols().sample_of_llrs();
    double doubt = 0;
    for (const float llr : llrs) doubt += std::log1p(std::exp(-std::max(llr, -80.0F)));
    return std::max(1 - doubt / std::numbers::ln2 / static_cast<double>(llrs.size()), 1e-9);
  }
  if (!is_gaussian(channel_.noise))
    return 1 -
           (channel_.noise == Noise::crossover ? binary_entropy(channel_.value) : channel_.value);
  return (level_.fades != 0 ? capacity_under_fading : capacity_of_an_axis)(level_.axis_bits,
                                                                           level_.step);
}

// With QAM or fading, a few LLRs are far larger than those that matter.
double ChannelModel::large_llr() const {
  if (needs_symbols()) {
    std::vector<float> llrs = symbols().sample_of_llrs();
    const auto large = llrs.begin() + std::ssize(llrs) / 100 * 98;
    std::ranges::nth_element(llrs, large);
    return *large;
  }
  if (!is_gaussian(channel_.noise)) return std::clamp(level_.clean, 1.0F, 30.0F);
  return (level_.clean + 3.0 * level_.spread) * level_.axis_bits *
         (channel_.fading != Fading::none ? 1.5 : 1);
}

}  // namespace parifold
