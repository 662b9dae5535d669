// The two ways of filling a vector. Positions count table entries, whichever way it is.
#if defined(PARIFOLD_CPU_LAYOUTS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PARIFOLD_CPU_LAYOUTS_INL
#undef PARIFOLD_CPU_LAYOUTS_INL
#else
#define PARIFOLD_CPU_LAYOUTS_INL
#endif

#include <algorithm>
#include <bit>
#include <cstring>

#include "backends/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {

// A vector is one node of many frames.
template <class Lanes>
struct FramesInLanes {
  using T = typename Lanes::T;
  using Vector = typename Lanes::Vector;
  static constexpr std::size_t kMembers = 1;
  static constexpr std::size_t kAtOnce = kVectorsAtOnce;

  static HWY_INLINE Vector load(const T* array, std::size_t position) {
    return hn::Load(Lanes::kTag, array + position * Lanes::kLanes);
  }
  static HWY_INLINE void store(Vector value, T* array, std::size_t position,
                               std::size_t /*members*/) {
    hn::Store(value, Lanes::kTag, array + position * Lanes::kLanes);
  }

  // The values of `array` that a run of table entries names.
  class LinkedVectors {
   public:
    HWY_INLINE LinkedVectors(T* array, const std::uint32_t* links, std::size_t /*count*/,
                             T* /*room*/)
        : array_(array), links_(links) {}
    HWY_INLINE Vector get(std::size_t position) const { return load(array_, links_[position]); }
    HWY_INLINE void set(Vector value, std::size_t position, std::size_t members) const {
      store(value, array_, links_[position], members);
    }
    HWY_INLINE void write_back() const {}
    // The same positions of another array, to be set.
    HWY_INLINE LinkedVectors in(T* array) const { return {array, links_, 0, nullptr}; }

   private:
    T* array_;
    const std::uint32_t* links_;
  };
  using Linked = LinkedVectors;

  static HWY_INLINE std::uint32_t syndrome(const std::uint32_t* syndromes, std::size_t /*group*/,
                                           std::size_t first_node, std::size_t member) {
    return syndromes[first_node + member];
  }

  // Counts the failures in `lanes` toward the frames in `wanted`. Returns the frames that had one.
  static HWY_INLINE std::uint32_t count(std::uint32_t lanes, std::size_t /*members*/,
                                        std::uint32_t wanted, LaneCounts& counts) {
    for (std::uint32_t left = lanes & wanted; left != 0; left &= left - 1) {
      ++counts[static_cast<std::size_t>(std::countr_zero(left))];
    }
    return lanes;
  }
};

// A vector is many nodes of one frame, of which the first `members` exist.
template <class Lanes>
struct ChecksInLanes {
  using T = typename Lanes::T;
  using Vector = typename Lanes::Vector;
  static constexpr std::size_t kMembers = Lanes::kLanes;
  static constexpr std::size_t kAtOnce = std::min(kGroupSize / kMembers, kVectorsAtOnce);

  static HWY_INLINE Vector load(const T* array, std::size_t position) {
    return hn::LoadU(Lanes::kTag, array + position);
  }
  static HWY_INLINE void store(Vector value, T* array, std::size_t position, std::size_t members) {
    if (HWY_UNLIKELY(members != kMembers)) {
      value = hn::IfThenElse(hn::FirstN(Lanes::kTag, members), value, load(array, position));
    }
    hn::StoreU(value, Lanes::kTag, array + position);
  }

  // Plain loads and stores of a whole group beat the gather instructions, which lack 16 bits
  // anyway.
  class GatheredValues {
   public:
    HWY_INLINE GatheredValues(T* array, const std::uint32_t* links, std::size_t count, T* room)
        : array_(array), links_(links), count_(count), room_(room) {
      // Both the table and the room reach past `count`.
      for (std::size_t first = 0; first < count; first += kRun) {
        std::array<T, kRun> values;
        for (std::size_t i = 0; i < kRun; ++i) values[i] = array[links[first + i]];
        std::memcpy(room + first, values.data(), sizeof values);
      }
    }
    HWY_INLINE Vector get(std::size_t position) const { return load(room_, position); }
    HWY_INLINE void set(Vector value, std::size_t position, std::size_t members) const {
      store(value, room_, position, members);
    }
    HWY_INLINE void write_back() const {
      std::size_t first = 0;
      for (; first + kRun <= count_; first += kRun) {
        std::array<std::uint32_t, kRun> links;
        std::array<T, kRun> values;
        std::memcpy(links.data(), links_ + first, sizeof links);
        std::memcpy(values.data(), room_ + first, sizeof values);
        for (std::size_t i = 0; i < kRun; ++i) array_[links[i]] = values[i];
      }
      for (; first < count_; ++first) array_[links_[first]] = room_[first];
    }
    HWY_INLINE GatheredValues in(T* array) const {
      GatheredValues other = *this;
      other.array_ = array;
      return other;
    }

   private:
    // A run's loads all come before its stores, as many CPUs keep a load behind an earlier store.
    static constexpr std::size_t kRun = 8;

    T* array_;
    const std::uint32_t* links_;
    std::size_t count_;
    T* room_;
  };
  using Linked = GatheredValues;

  static HWY_INLINE std::uint32_t syndrome(const std::uint32_t* syndromes, std::size_t group,
                                           std::size_t /*first_node*/, std::size_t member) {
    return syndromes[group] >> member;
  }

  static HWY_INLINE std::uint32_t count(std::uint32_t lanes, std::size_t members,
                                        std::uint32_t /*wanted*/, LaneCounts& counts) {
    counts[0] += static_cast<std::uint32_t>(std::popcount(lanes & ~(~std::uint64_t{0} << members)));
    return counts[0] != 0 ? 1 : 0;
  }
};

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
