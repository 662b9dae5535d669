#include "support/radio.hpp"

#include <array>
#include <random>

namespace parifold::test {
namespace {

// TS 38.211 5.1: the level of one axis, whose first bit is the label's highest.
double level_of(unsigned label, unsigned bits) {
  double level = 1;
  for (unsigned i = 0; i + 1 < bits; ++i)
    level = (2 << i) - ((label >> i & 1) != 0 ? -level : level);
  return ((label >> (bits - 1) & 1) != 0 ? -level : level) /
         std::sqrt(2 * ((1 << 2 * bits) - 1) / 3.0);
}

}  // namespace

std::vector<float> demapped(const Bits& sent, const Radio& radio, unsigned seed) {
  const unsigned bits = radio.qm / 2;
  std::vector<double> levels(1U << bits);
  for (unsigned label = 0; label < levels.size(); ++label) levels[label] = level_of(label, bits);
  const double n0 = std::pow(10, -radio.esn0 / 10);
  std::mt19937 random(seed);
  std::normal_distribution<double> noise(0, std::sqrt(n0 / 2));
  std::vector<float> llrs(sent.size());
  double gain = 1;
  for (std::size_t axis = 0; axis < sent.size() / bits; ++axis) {
    if (radio.coherence != 0 && axis % (2 * radio.coherence) == 0)
      gain = std::sqrt(std::exponential_distribution()(random));
    const auto place = [&](std::size_t bit) { return axis / 2 * radio.qm + 2 * bit + axis % 2; };
    unsigned label = 0;
    for (unsigned bit = 0; bit < bits; ++bit) label = 2 * label + sent[place(bit)];
    const double sample = gain * levels[label] + noise(random);
    for (unsigned bit = 0; bit < bits; ++bit) {
      std::array<double, 2> nearest = {INFINITY, INFINITY};
      for (unsigned other = 0; other < levels.size(); ++other) {
        const double distance = sample - gain * levels[other];
        double& least = nearest[other >> (bits - 1 - bit) & 1];
        least = std::min(least, distance * distance);
      }
      llrs[place(bit)] = static_cast<float>((nearest[1] - nearest[0]) / n0);
    }
  }
  return llrs;
}

}  // namespace parifold::test
