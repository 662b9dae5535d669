// backends/ccsds_turbo/decoder.cl, with a window in each lane.
#include <map>

#include "backends/cpu/aligned_array.hpp"
#include "backends/cpu/cpu.hpp"
#include "backends/cpu/subnormals.hpp"
#include "backends/host/block_kernel.hpp"
#include "core/group.h"
#include "plan/input.h"
#include "plan/turbo/ccsds_plan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/turbo/ccsds_turbo.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::common::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A float's bits are within 0.09 of an octave of a logarithm. So a level is simply those bits, and
// their upper half in memory.
constexpr hn::CappedTag<float, CCSDS_MARGIN> kOddsTag;
constexpr hn::Rebind<std::int32_t, decltype(kOddsTag)> kLevelTag;
constexpr hn::Rebind<std::int16_t, decltype(kOddsTag)> kStoredTag;
#define LANES static_cast<uint>(hn::MaxLanes(kOddsTag))
#define BUNDLE LANES
#define OCTAVE 128
#define ZERO_LEVEL 0
#define MOST_SUBWINDOWS 20
#define FOR_EACH_PAIR VECTORISED
#define IS_LONE_THREAD 1
#define PASS HWY_NOINLINE
using Levels = hn::Vec<decltype(kLevelTag)>;
using StoredLevel = std::int16_t;
using Odds = hn::Vec<decltype(kOddsTag)>;
using StoredOdds = float;

COMMON Odds odds_of(Levels level) { return hn::BitCast(kOddsTag, level); }
COMMON Levels level_of(Odds odds) { return hn::BitCast(kLevelTag, odds); }
COMMON Odds all_odds(float odds) { return hn::Set(kOddsTag, odds); }
COMMON StoredOdds stored_odds(float odds) { return odds; }
COMMON Levels unit_level() { return level_of(all_odds(1)); }
COMMON Odds larger_odds(Odds a, Odds b) { return hn::Max(a, b); }
COMMON Odds multiply_add(Odds a, Odds b, Odds c) { return hn::MulAdd(a, b, c); }
COMMON Levels load_levels(const StoredLevel* from) {
  return hn::ShiftLeft<16>(hn::PromoteTo(kLevelTag, hn::LoadU(kStoredTag, from)));
}
COMMON Levels without_bias(Levels levels) { return levels; }
COMMON void store_levels(Levels levels, StoredLevel* to) {
  hn::StoreU(hn::DemoteTo(kStoredTag, hn::ShiftRight<16>(levels)), kStoredTag, to);
}
COMMON Odds load_odds(const StoredOdds* from) { return hn::LoadU(kOddsTag, from); }
COMMON void store_odds(Odds odds, StoredOdds* to) { hn::StoreU(odds, kOddsTag, to); }

#include "backends/ccsds_turbo/decoder.cl"

class CcsdsDecoder : public BlockDecoder {
 public:
  explicit CcsdsDecoder(const TurboRules& rules) : rules_(rules) {}

  void decode(std::span<BlockValues> blocks) override {
    BlockValues& work = blocks[0];
    const auto& [cut, sources] = plans_
                                     .try_emplace({work.block->variables, work.block->k},
                                                  *work.block, LANES, MOST_SUBWINDOWS)
                                     .first->second;
    const bool soft = !work.posteriors.empty();
    const CcsdsBlock block{cut,
                           sources.data(),
                           work.llrs.data(),
                           soft ? work.posteriors.data() : nullptr,
                           work.bits,
                           exchanged_.fit(exchanged_values(cut)),
                           channel_.fit(channel_values(cut, soft)),
                           edges_.fit(EDGE_VALUES)};
    [[maybe_unused]] const cpu::WithoutSubnormals flushing;
    Doubts doubts{};
    decode_ccsds_block(&block, turbo::ccsds_rules_of(rules_.limited_to(work.iterations)),
                       rules_.log_map && !soft, !rules_.log_map, &doubts);
    work.outcome = Verdict::by_doubts(doubts.undecided, doubts.unsure).outcome(doubts.iterations);
  }

 private:
  TurboRules rules_;
  std::map<std::pair<uint, uint>, turbo::CcsdsPlan> plans_;
  cpu::AlignedArray<StoredLevel> exchanged_;
  cpu::AlignedArray<StoredLevel> channel_;
  cpu::AlignedArray<StoredOdds> edges_;
};

}  // namespace

std::unique_ptr<BlockDecoder> make_ccsds_decoder(const TurboRules& rules) {
  return std::make_unique<CcsdsDecoder>(rules);
}

}  // namespace parifold::common::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold {
namespace common {
HWY_EXPORT(make_ccsds_decoder);

std::unique_ptr<BlockDecoder> make_best_ccsds_decoder(const TurboRules& rules) {
  return HWY_DYNAMIC_DISPATCH(make_ccsds_decoder)(rules);
}
}  // namespace common

std::unique_ptr<BlockKernel> cpu::make_ccsds_turbo_kernel(const KernelRequest& request) {
  return make_host_block_kernel(request, [rules = make_turbo_rules(request.plan)] {
    return common::make_best_ccsds_decoder(rules);
  });
}

}  // namespace parifold
#endif
