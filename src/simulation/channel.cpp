#include "simulation/channel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/capacity.hpp"
#include "core/errors.hpp"

namespace parifold {
namespace {

double level_of(const Channel& channel, const Code& code) {
  switch (channel.noise) {
    case Noise::sigma: return in_range("sigma", channel.value, 1e-6, 1e6);
    case Noise::crossover: return in_range("the crossover probability", channel.value, 0.0, 0.5);
    case Noise::erasure: return in_range("the erasure probability", channel.value, 0.0, 1.0);
    case Noise::ebn0: break;
  }
  const double decibels = in_range("Eb/N0", channel.value, -50.0, 100.0);
  if (code.k() == 0) refuse("{}: Eb/N0 needs message bits, and k is 0; give sigma", code.name());
  return 1 / std::sqrt(2 * code.rate() * std::pow(10, decibels / 10));
}

double clean_llr(Noise noise, double level) {
  if (noise == Noise::erasure) return std::numeric_limits<double>::infinity();
  return noise == Noise::crossover ? std::log1p(-level) - std::log(level) : 2 / (level * level);
}

}  // namespace

ChannelModel::ChannelModel(const Channel& channel, const Code& code)
    : noise_(channel.noise == Noise::ebn0 ? Noise::sigma : channel.noise),
      level_(level_of(channel, code)),
      clean_llr_(static_cast<float>(clean_llr(noise_, level_))) {}

double ChannelModel::capacity() const {
  if (noise_ == Noise::sigma) return awgn_capacity(level_);
  return 1 - (noise_ == Noise::crossover ? binary_entropy(level_) : level_);
}

double ChannelModel::large_llr() const {
  if (noise_ == Noise::sigma) return clean_llr_ * (1 + 3 * level_);
  return std::clamp(clean_llr_, 1.0F, 30.0F);
}

NoiseLevel ChannelModel::noise_level() const {
  if (noise_ == Noise::sigma)
    return {.clean = clean_llr_, .spread = clean_llr_ * static_cast<float>(level_)};
  return {.clean = clean_llr_,
          .damaging_words = static_cast<std::uint64_t>(std::llround(level_ * 0x1p32)),
          .damaged = noise_ == Noise::crossover ? -clean_llr_ : 0};
}

}  // namespace parifold
