#include "backends/cpu/turbo/llr_sample.hpp"

#include "plan/input_format.hpp"
#include "plan/turbo/decisive_magnitude.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/turbo/llr_sample.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

// Reads on to the end of a vector.
std::uint32_t count_above(const std::int16_t* levels, std::size_t size, std::int16_t level) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<std::int16_t, LlrSample::kMostLanes> tag;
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

LlrSample::LlrSample(std::span<const float> llrs) : variables_(llrs.size()) {
  // It shares no factor with 6, so that the sample has every stream and column of a turbo block.
  std::size_t stride = ceil_div(llrs.size(), kMost) | 1;
  if (stride % 3 == 0) stride += 2;
  for (std::size_t i = 0; i < llrs.size(); i += stride) levels_[size_++] = level_of(llrs[i]);
}

std::uint32_t LlrSample::count_from(std::int32_t level) const {
  return HWY_DYNAMIC_DISPATCH(count_above)(levels_.data(), size_,
                                           static_cast<std::int16_t>(level - 1));
}

float LlrSample::decisive(std::size_t needed) const {
  return decisive_magnitude<std::size_t>(size_, needed, variables_, CERTAIN_LLR,
                                         [&](std::int32_t level) { return count_from(level); });
}

}  // namespace parifold::cpu
#endif
