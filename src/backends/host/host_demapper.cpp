// Built for each kind of CPU. The compiler vectorises the loops over lanes.
#include "backends/host/host_demapper.hpp"

#include "stages/symbols/demapping.h"
#include "stages/symbols/signal_level.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/host_demapper.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::HWY_NAMESPACE {

void find_level_of_frame(const Demapping& demapping, std::size_t number) {
  const common::DemapFacts facts = demapping.facts;
  const common::SymbolFrame frame = demapping.frame(number);
  common::LevelRoom room{};
  demapping.levels[number] = find_signal_level(&facts, &frame, &room);
}

void demap_part_of_frame(const Demapping& demapping, std::size_t number, std::uint32_t first,
                         std::uint32_t end) {
  const common::DemapFacts facts = demapping.facts;
  const common::SymbolFrame frame = demapping.frame(number);
  const common::SignalLevel level = demapping.levels[number];
  for (; first < end; first += SYMBOL_LANES)
    demap_symbols(&facts, &frame, level, first, demapping.llrs + number * facts.sent);
}

}  // namespace parifold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold {

HWY_EXPORT(find_level_of_frame);
HWY_EXPORT(demap_part_of_frame);

void demap_on_host(const Demapping& demapping, ThreadPool* threads) {
  // One transport block can keep several threads busy.
  constexpr std::uint32_t kPart = 64 * SYMBOL_LANES;
  const auto share_out = [&](std::size_t count, const auto& work) {
    if (threads != nullptr) return threads->share_out(count, work);
    for (std::size_t item = 0; item < count; ++item) work(item);
  };
  share_out(demapping.frames, [&](std::size_t frame) {
    HWY_DYNAMIC_DISPATCH(find_level_of_frame)(demapping, frame);
  });
  const std::uint32_t symbols = demapping.facts.symbols;
  const std::size_t parts = ceil_div(symbols, kPart);
  share_out(demapping.frames * parts, [&](std::size_t item) {
    const auto first = static_cast<std::uint32_t>(item % parts * kPart);
    HWY_DYNAMIC_DISPATCH(demap_part_of_frame)(demapping, item / parts, first,
                                              std::min(first + kPart, symbols));
  });
}

}  // namespace parifold
#endif
