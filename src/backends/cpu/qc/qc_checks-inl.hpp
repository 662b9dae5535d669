// What the update of one block row is given, in either arithmetic.
#if defined(PARIFOLD_CPU_QC_CHECKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_QC_CHECKS_INL
#undef PARIFOLD_CPU_QC_CHECKS_INL
#else
#define PARIFOLD_CPU_QC_CHECKS_INL
#endif

#include "backends/cpu/lanes-inl.hpp"
#include "backends/cpu/qc/qc_lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

// Repeats a ring's first vector after its last value.
template <class T>
HWY_INLINE void close_ring(T* ring, std::size_t length) {
  hn::StoreU(hn::Load(LanesOf<T>::kTag, ring), LanesOf<T>::kTag, ring + length);
}

// A rule's `update` closes the rings that it writes.
template <class T>
struct RowPass {
  // Places count from `posteriors`, and are laid out as QcSchedule::ScheduledRow describes.
  T* posteriors;
  const std::uint32_t* places;
  std::size_t degree;
  std::size_t length;
  // Vector by vector, and within each, edge by edge.
  T* messages;
  // If set, the messages count as zeros, and are not read.
  bool is_first;
  // Each lane's syndrome bit as a sign; null for zeros.
  const T* signs;
  // Four vectors for each edge.
  T* scratch;

  HWY_INLINE void close_rings() const {
    for (std::size_t j = 0; j < degree; ++j) close_ring(posteriors + places[j], length);
  }
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
