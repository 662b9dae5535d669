#include "simulation/channel/symbol_channel.hpp"

#include "backends/host/host_demapper.hpp"
#include "simulation/channel/noise.hpp"

namespace parifold {

SymbolChannel::SymbolChannel(Constellation constellation, double sigma, const Channel& channel)
    : constellation_(std::move(constellation)) {
  level_.axes = 2;
  level_.fades = channel.fading == Fading::rayleigh ? 1 : 0;
  level_.max_log = channel.demapper == Demapper::max_log ? 1 : 0;
  level_.spread = static_cast<float>(sigma);
}

common::DemapFacts SymbolChannel::demap_facts(std::size_t sent) const {
  common::DemapFacts facts = demap_facts_for(constellation_, sent, 1);
  facts.variances = VARIANCE_OF_EACH_SYMBOL;
  facts.max_log = level_.max_log;
  facts.is_gain_known = 1;
  return facts;
}

void SymbolChannel::receive(const FrameRandom& random, const std::uint8_t* bits, std::size_t sent,
                            ReceivedSymbols& received) const {
  received.symbols.resize(constellation_.symbols(sent));
  received.variances.resize(received.symbols.size());
  map_bits(constellation_, bits, sent, received.symbols.data());
  disturb_symbols(level_, random, reinterpret_cast<float*>(received.symbols.data()),
                  received.variances);
}

void SymbolChannel::demap(const ReceivedSymbols& received, std::span<float> llrs) const {
  common::SignalLevel level{};
  demap_on_host(
      {demap_facts(llrs.size()), 1, reinterpret_cast<const std::byte*>(received.symbols.data()),
       received.variances.data(), model_of(constellation_).candidates.data(), &level, llrs.data()},
      nullptr);
}

std::vector<float> SymbolChannel::sample_of_llrs() const {
  // The mean of so many is good to about 0.001 bits.
  constexpr std::size_t kSymbols = std::size_t{1} << 18;
  std::vector<float> llrs(kSymbols * constellation_.bits());
  const FrameRandom random(1, {}, 0);
  std::vector<std::uint8_t> bits(llrs.size() / 8);
  random.fill_with_bits(bits.data(), llrs.size());
  SymbolChannel exact = *this;
  exact.level_.max_log = 0;
  ReceivedSymbols received;
  exact.receive(random, bits.data(), llrs.size(), received);
  exact.demap(received, llrs);
  for (std::size_t i = 0; i < llrs.size(); ++i)
    llrs[i] = common::bounded_sum(get_bit(bits.data(), i) ? -llrs[i] : llrs[i]);
  return llrs;
}

}  // namespace parifold
