// Chooses the scale of a turbo block from a sample of its LLRs.
#include "backends/cpu/turbo/turbo_windows.hpp"
#include "plan/input_format.hpp"
#include "plan/turbo/decisive_magnitude.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/turbo/llr_sample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

// Reads up to the next multiple of 32 levels.
std::uint32_t count_above(const std::int16_t* levels, std::size_t size, std::int16_t level) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<std::int16_t, 32> tag;
  std::size_t count = 0;
  for (std::size_t i = 0; i < size; i += hn::Lanes(tag))
    count += hn::CountTrue(tag, hn::Gt(hn::LoadU(tag, levels + i), hn::Set(tag, level)));
  return static_cast<std::uint32_t>(count);
}

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold::cpu {

HWY_EXPORT(count_above);

float steps_for_an_llr(const CodeBlock& block, std::span<const float> llrs, bool log_map) {
  // Zeros follow the sample, so that it can be counted in whole vectors.
  std::array<std::int16_t, std::size_t{12} * 32> levels{};
  // The stride shares no factor with 6, so that the sample has every stream and column of a block.
  std::size_t stride = ceil_div(llrs.size(), levels.size()) | 1;
  if (stride % 3 == 0) stride += 2;
  std::size_t size = 0;
  for (std::size_t i = 0; i < llrs.size(); i += stride) levels[size++] = level_of(llrs[i]);

  const auto count_from = [&](std::int32_t level) {
    return HWY_DYNAMIC_DISPATCH(count_above)(levels.data(), size,
                                             static_cast<std::int16_t>(level - 1));
  };
  const float decisive = decisive_magnitude<std::size_t>(size, block.k + block.fillers, llrs.size(),
                                                         CERTAIN_LLR, count_from);
  // Log-MAP needs true LLRs, unless they are so large that its correction makes no difference.
  constexpr float kStepsPerNat = 16;
  constexpr float kDecisiveSteps = 30;
  return log_map ? std::min(kStepsPerNat, 4 * kDecisiveSteps / decisive)
                 : kDecisiveSteps / decisive;
}

}  // namespace parifold::cpu
#endif
