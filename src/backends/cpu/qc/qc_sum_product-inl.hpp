// The update of one block row by sum-product, in 16 bits.
#if defined(PARIFOLD_CPU_QC_SUM_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_QC_SUM_PRODUCT_INL
#undef PARIFOLD_CPU_QC_SUM_PRODUCT_INL
#else
#define PARIFOLD_CPU_QC_SUM_PRODUCT_INL
#endif

#include <array>

#include "backends/cpu/qc/qc_checks-inl.hpp"
#include "backends/cpu/sparse/fixed_point-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

// The arithmetic of the kernels for any matrix, bit for bit.
class WordSumProduct : public FixedPoint {
 public:
  void start(std::span<const QcTarget> /*targets*/, const LdpcRules& /*rules*/) {}

  static HWY_NOINLINE void update(const RowPass<T>& shared) {
    const RowPass<T> pass = shared;
    if (pass.is_first)
      std::fill_n(pass.messages, pass.degree * round_up(pass.length, kLanes), T{0});
    std::size_t first = 0;
    // Two vectors at a time, so that their chains of dependence overlap.
    for (; first + kLanes < pass.length; first += 2 * kLanes) Checks<2>(pass, first).update();
    if (first < pass.length) Checks<1>(pass, first).update();
    pass.close_rings();
  }

 private:
  template <std::size_t kVectors>
  class Checks {
   public:
    HWY_INLINE Checks(const RowPass<T>& pass, std::size_t first) : pass_(pass), first_(first) {}

    HWY_INLINE void update() {
#pragma GCC unroll 2
      for (std::size_t v = 0; v < kVectors; ++v)
        signs_[v] = pass_.signs != nullptr ? hn::Load(kTag, pass_.signs + lane(v)) : hn::Zero(kTag);
      const std::size_t last = pass_.degree - 1;
      absorb<Place::first>(0);
      for (std::size_t j = 1; j < last; ++j) absorb<Place::middle>(j);
      absorb<Place::last>(last);
      emit<Place::last>(last);
      for (std::size_t j = last - 1; j > 0; --j) emit<Place::middle>(j);
      emit<Place::first>(0);
    }

   private:
    HWY_INLINE std::size_t lane(std::size_t v) const { return first_ + v * kLanes; }
    HWY_INLINE T* message(std::size_t j, std::size_t v) const {
      return pass_.messages + lane(v) * pass_.degree + j * kLanes;
    }
    // The incoming message, and after it the rule's note.
    HWY_INLINE T* scratch(std::size_t j, std::size_t v) const {
      return pass_.scratch + (j * kVectors + v) * 2 * kLanes;
    }

    template <Place kPlace>
    HWY_INLINE void absorb(std::size_t j) {
      const std::uint32_t* const sources = pass_.places + (first_ / kLanes + 1) * pass_.degree + j;
#pragma GCC unroll 2
      for (std::size_t v = 0; v < kVectors; ++v) {
        const Vector incoming =
            subtract(hn::LoadU(kTag, pass_.posteriors + sources[v * pass_.degree]),
                     hn::Load(kTag, message(j, v)));
        hn::Store(incoming, kTag, scratch(j, v));
        signs_[v] = hn::Xor(signs_[v], incoming);
        rules_[v].template absorb<kPlace>(magnitude(incoming), scratch(j, v) + kLanes);
      }
    }

    template <Place kPlace>
    HWY_INLINE void emit(std::size_t j) {
      T* const target = pass_.posteriors + pass_.places[j];
#pragma GCC unroll 2
      for (std::size_t v = 0; v < kVectors; ++v) {
        const Vector incoming = hn::Load(kTag, scratch(j, v));
        const Vector size =
            rules_[v].template emit<kPlace>(magnitude(incoming), scratch(j, v) + kLanes);
        const Vector posterior = add(incoming, with_sign(size, hn::Xor(signs_[v], incoming)));
        hn::Store(posterior, kTag, target + lane(v));
        hn::Store(posterior - incoming, kTag, message(j, v));
      }
    }

    std::array<SumProduct, kVectors> rules_;
    std::array<Vector, kVectors> signs_;
    const RowPass<T>& pass_;
    std::size_t first_;
  };
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
