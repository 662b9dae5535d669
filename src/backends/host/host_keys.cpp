// backends/keys/steps.cl, with a check in each lane. A thread takes a frame.
#include "backends/host/host_keys.hpp"

#include <vector>

#include "backends/cpu/aligned_array.hpp"
#include "backends/cpu/subnormals.hpp"
#include "core/group.h"
#include "core/thread_pool.hpp"
#include "stages/symbols/elementary.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/host/host_keys.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::common::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, KEY_SEAM> kRealTag;
constexpr hn::Rebind<std::int32_t, decltype(kRealTag)> kWholeTag;
constexpr hn::Rebind<std::int16_t, decltype(kRealTag)> kStepTag;
#define KEY_LANES static_cast<uint>(hn::MaxLanes(kRealTag))
#define KEY_VECTORS
#define FOR_EACH_NOTED(j, noted, degree) for (uint j = 0; (j) < (noted); ++(j))
#define FEW_AT_ONCE
using Reals = hn::Vec<decltype(kRealTag)>;

COMMON Reals all_reals(float value) { return hn::Set(kRealTag, value); }
COMMON Reals magnitude(Reals value) { return hn::Abs(value); }
COMMON Reals within(Reals value, float most) {
  return hn::Min(hn::Max(value, all_reals(-most)), all_reals(most));
}
COMMON float sum_of_lanes(Reals value) { return hn::GetLane(hn::SumOfLanes(kRealTag, value)); }
COMMON Reals quotient(Reals above, Reals below) { return above / below; }
COMMON Reals fused(Reals value, Reals factor, Reals term) {
  return hn::MulAdd(value, factor, term);
}

COMMON Reals quadratic(Reals x, float first, float second, float third) {
  return hn::MulAdd(hn::MulAdd(all_reals(third), x, all_reals(second)), x, all_reals(first));
}

// It is exact at 0, and nowhere off by more than 0.0002 of the result.
COMMON Reals power_of_2(Reals exponent) {
  exponent = within(exponent, 100);
  const Reals rounder = all_reals(0x1.8p23F);
  const Reals rounded = exponent + rounder;
  const Reals rest = exponent - (rounded - rounder);
  const Reals near_one =
      hn::MulAdd(quadratic(rest, 0.6932829F, 0.2422110F, 0.0550089F), rest, all_reals(1));
  return hn::BitCast(kRealTag, hn::BitCast(kWholeTag, near_one) +
                                   hn::ShiftLeft<23>(hn::BitCast(kWholeTag, rounded)));
}

// Once `above` is within half an octave of `below`, two terms of the series of artanh are enough.
COMMON Reals log2_of_ratio(Reals above, Reals below) {
  const auto bits = hn::BitCast(kWholeTag, above);
  const auto octaves =
      hn::ShiftRight<23>(bits - hn::BitCast(kWholeTag, below) + hn::Set(kWholeTag, 1 << 22));
  const Reals near = hn::BitCast(kRealTag, bits - hn::ShiftLeft<23>(octaves));
  const Reals s = (near - below) / (near + below);
  return hn::MulAdd(hn::MulAdd(s * s, all_reals(0.985F), all_reals(2.88529F)), s,
                    hn::ConvertTo(kRealTag, octaves));
}

COMMON Reals load_steps(const short* from) {
  return hn::ConvertTo(kRealTag, hn::PromoteTo(kWholeTag, hn::LoadU(kStepTag, from)));
}
COMMON Reals steps_between(const short* from, const short* less) {
  return load_steps(from) - load_steps(less);
}
COMMON void store_steps(Reals value, short* to) {
  const auto sum = hn::BitCast(kWholeTag, value + all_reals(0x1.8p23F));
  hn::StoreU(hn::DemoteTo(kStepTag, sum - hn::Set(kWholeTag, 0x4B400000)), kStepTag, to);
}

COMMON void note_down(Reals value, float* notes, std::size_t place) {
  hn::Store(value, kRealTag, notes + place * KEY_LANES);
}
COMMON Reals note_at(const float* notes, std::size_t place) {
  return hn::Load(kRealTag, notes + place * KEY_LANES);
}

// A vector that passes the column's end finds the column's start in the seam.
COMMON void open_seam(short* column, uint z) {
  hn::StoreU(hn::LoadU(kStepTag, column), kStepTag, column + z);
}
COMMON void close_seam(short* column, uint z, uint shift) {
  hn::StoreU(hn::IfThenElse(hn::FirstN(kStepTag, shift % KEY_LANES),
                            hn::LoadU(kStepTag, column + z), hn::LoadU(kStepTag, column)),
             kStepTag, column);
}

#include "backends/keys/steps.cl"

}  // namespace

void run_step_on_frame(std::uint32_t step, std::uint8_t* arena, std::uint32_t number,
                       float* notes) {
  KeyRoom room;
  run_key_step(step, arena, reinterpret_cast<KeyFrame*>(arena) + number, &room, notes);
}

}  // namespace parifold::common::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold {
namespace common {
HWY_EXPORT(run_step_on_frame);

class HostKeyKernels : public KeyKernels {
 public:
  explicit HostKeyKernels(ThreadPool& threads) : threads_(threads) {}

  void run(Queue /*queue*/, std::uint32_t step, void* arena,
           std::span<const KeyFrame> frames) override {
    threads_.share_out(frames.size(), [&](std::size_t number) {
      if (frames[number].is_active == 0) return;
      cpu::AlignedArray<float> notes;
      [[maybe_unused]] const cpu::WithoutSubnormals flushing;
      HWY_DYNAMIC_DISPATCH(run_step_on_frame)
      (step, static_cast<std::uint8_t*>(arena), static_cast<std::uint32_t>(number),
       notes.fit(std::size_t{2} * KEY_SEAM * frames[number].columns));
    });
  }

 private:
  ThreadPool& threads_;
};

}  // namespace common

std::unique_ptr<KeyKernels> make_host_key_kernels(ThreadPool& threads) {
  return std::make_unique<common::HostKeyKernels>(threads);
}

}  // namespace parifold
#endif
