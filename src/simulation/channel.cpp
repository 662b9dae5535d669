#include "simulation/channel.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/bits.hpp"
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

// Box and Muller's method. The radius reaches 6.7 deviations.
std::array<float, 2> two_gaussians(std::uint32_t for_radius, std::uint32_t for_angle) {
  const float radius = std::sqrt(-2 * std::log((static_cast<float>(for_radius) + 0.5F) * 0x1p-32F));
  const float angle = static_cast<float>(for_angle) * (0x1p-31F * std::numbers::pi_v<float>);
  return {radius * std::cos(angle), radius * std::sin(angle)};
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

std::array<float, 4> ChannelModel::llrs_of_zeros(const FrameRandom::Block& random) const {
  std::array<float, 4> llrs{};
  if (noise_ == Noise::sigma) {
    const float spread = clean_llr_ * static_cast<float>(level_);
    for (std::size_t i = 0; i < llrs.size(); i += 2) {
      const auto [first, second] = two_gaussians(random[i], random[i + 1]);
      llrs[i] = clean_llr_ + spread * first;
      llrs[i + 1] = clean_llr_ + spread * second;
    }
  } else {
    const float damaged = noise_ == Noise::crossover ? -clean_llr_ : 0;
    std::ranges::transform(random, llrs.begin(), [&](std::uint32_t word) {
      return (word + 0.5) * 0x1p-32 < level_ ? damaged : clean_llr_;
    });
  }
  return llrs;
}

// Every channel here is symmetric, so a 1 is a 0 with the sign turned.
void ChannelModel::transmit(const FrameRandom& random, const std::uint8_t* word,
                            std::span<const std::uint32_t> positions, std::span<float> llrs) const {
  for (std::size_t first = 0; first < llrs.size(); first += 4) {
    const auto four = llrs_of_zeros(random.block(FrameRandom::Use::noise, first / 4));
    for (std::size_t i = first; i < std::min(first + 4, llrs.size()); ++i) {
      llrs[i] = four[i - first] * (get_bit(word, positions[i]) ? -1.0F : 1.0F);
    }
  }
}

}  // namespace parifold
