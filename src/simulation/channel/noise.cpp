// Built for each kind of CPU. The compiler vectorises the plain loops.
#include "simulation/channel/noise.hpp"

#include <algorithm>

#include "core/bits.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulation/channel/noise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::HWY_NAMESPACE {
namespace {

using common::NoiseLevel;

// The number of axes (I or Q components) that are processed together.
constexpr std::uint32_t kChunk = 256;
using Words = std::array<std::uint32_t, kChunk>;
using Floats = std::array<float, kChunk>;

// `FrameRandom::block`, for a vector of blocks. Each word is the low half of a 64-bit lane.
void draw(const FrameRandom random, FrameRandom::Use use, std::uint32_t first, Words& words) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<std::uint64_t> wide;
  const auto times = [&](auto word, std::uint32_t factor) {
#if HWY_TARGET == HWY_SCALAR
    return hn::Set(wide, (hn::GetLane(word) & 0xFFFFFFFF) * factor);
#else
    const hn::Repartition<std::uint32_t, decltype(wide)> narrow;
    return hn::MulEven(hn::BitCast(narrow, word), hn::Set(narrow, factor));
#endif
  };
  const auto pair = [&](auto low, auto high) {
    return hn::Or(hn::And(low, hn::Set(wide, 0xFFFFFFFF)), hn::ShiftLeft<32>(high));
  };
  const RandomWords counter = random.counter(use, first / 4);
  std::array<std::uint64_t, kChunk / 2> pairs;
  for (std::size_t block = 0; block < kChunk / 4; block += hn::Lanes(wide)) {
    auto a = hn::Add(hn::Iota(wide, 0), hn::Set(wide, counter[0] + block));
    auto b = hn::Set(wide, counter[1]);
    auto c = hn::Set(wide, counter[2]);
    auto d = hn::Set(wide, counter[3]);
#pragma GCC unroll 10
    for (std::uint64_t round = 0; round < PHILOX_ROUNDS; ++round) {
      const auto from_a = times(a, PHILOX_FACTOR_0);
      const auto from_c = times(c, PHILOX_FACTOR_1);
      a = hn::Xor(hn::ShiftRight<32>(from_c),
                  hn::Xor(b, hn::Set(wide, random.key() + round * PHILOX_STEP_0)));
      c = hn::Xor(hn::ShiftRight<32>(from_a),
                  hn::Xor(d, hn::Set(wide, (random.key() >> 32) + round * PHILOX_STEP_1)));
      b = from_c;
      d = from_a;
    }
    hn::StoreInterleaved2(pair(a, b), pair(c, d), wide, &pairs[2 * block]);
  }
  words = std::bit_cast<Words>(pairs);
}

// What the channel does to a chunk of axes.
class Disturbance {
 public:
  Disturbance(const NoiseLevel& level, const FrameRandom& random) : level_(level), random_(random) {
    gains_.fill(1);
  }

  void move_to(std::uint32_t first_axis) {
    if (level_.fades != 0) {
      draw(random_, FrameRandom::Use::fading, first_axis, words_);
      for (std::size_t i = 0; i < kChunk; ++i) gains_[i] = common::rayleigh_gain(words_[i]);
      for (std::size_t i = 0; level_.axes == 2 && i < kChunk; i += 2) gains_[i + 1] = gains_[i];
    }
    if (const std::uint32_t dimensions = level_.dimensions; dimensions != 0) {
      draw(random_, FrameRandom::Use::fading, first_axis, words_);
      make_gaussians();
      for (std::size_t i = 0; i < kChunk; i += dimensions)
        std::fill_n(&gains_[i], dimensions, common::rotation_gain(&gaussians_[i], dimensions));
    }
    draw(random_, FrameRandom::Use::noise, first_axis, words_);
    if (level_.spread != 0) make_gaussians();
  }

  void receive_zeros(Floats& llrs) const {
    if (level_.spread == 0) {
      for (std::size_t i = 0; i < kChunk; ++i) llrs[i] = common::through_damage(level_, words_[i]);
    } else {
      for (std::size_t i = 0; i < kChunk; ++i)
        llrs[i] = common::through_noise(level_, gains_[i], gaussians_[i]);
    }
  }

  void disturb(float* values, std::span<float> variances) const {
    for (std::size_t i = 0; i < 2 * variances.size(); ++i)
      values[i] = common::disturbed(level_, values[i], gains_[i], gaussians_[i]);
    for (std::size_t i = 0; i < variances.size(); ++i)
      variances[i] = common::variance_at(level_, gains_[2 * i]);
  }

  template <std::uint32_t kBits, bool kMaxLog>
  void receive_labels(const Words& labels, std::array<Floats, kBits>& llrs) const {
    for (std::size_t i = 0; i < kChunk; ++i) {
      std::array<float, kBits> of_axis;
      common::demap(kBits, kMaxLog, labels[i], level_.step * gains_[i], gaussians_[i],
                    of_axis.data());
      for (std::size_t bit = 0; bit < kBits; ++bit) llrs[bit][i] = of_axis[bit];
    }
  }

 private:
  void make_gaussians() {
    for (std::size_t i = 0; i < kChunk; i += 2) {
      const auto [first, second] = common::two_gaussians(words_[i], words_[i + 1]);
      gaussians_[i] = first;
      gaussians_[i + 1] = second;
    }
  }

  NoiseLevel level_;
  FrameRandom random_;
  Words words_;
  Floats gaussians_;
  Floats gains_;
};

void turn_the_ones(const std::uint8_t* sent, std::size_t count, Floats& llrs) {
  for (std::size_t byte = 0; byte < ceil_div(count, 8); ++byte) {
    const std::uint32_t bits = std::uint32_t{sent[byte]} << 24;
#pragma GCC unroll 1
    for (std::uint32_t i = 0; i < 8; ++i) {
      float& llr = llrs[8 * byte + i];
      llr = std::bit_cast<float>(std::bit_cast<std::uint32_t>(llr) ^ (bits << i & 0x80000000U));
    }
  }
}

void receive_bits(Disturbance& disturbance, const std::uint8_t* sent, std::span<float> llrs) {
  Floats chunk;
  for (std::uint32_t first = 0; first < llrs.size(); first += kChunk) {
    const std::size_t count = std::min<std::size_t>(kChunk, llrs.size() - first);
    disturbance.move_to(first);
    disturbance.receive_zeros(chunk);
    turn_the_ones(sent + first / 8, count, chunk);
    std::copy_n(chunk.begin(), count, llrs.begin() + first);
  }
}

template <std::uint32_t kBits>
void receive_qam(Disturbance& disturbance, bool max_log, const std::uint8_t* sent,
                 std::span<float> llrs) {
  std::array<std::uint8_t, std::size_t{kChunk} * kBits> bits;
  std::array<float, bits.size()> in_order;
  std::array<Floats, kBits> by_axis;
  Words labels;
  for (std::uint32_t first = 0; first < llrs.size(); first += bits.size()) {
    const std::size_t count = std::min(bits.size(), llrs.size() - first);
    bits.fill(0);
    unpack_bits(sent + first / 8, count, bits.data());
    for (std::uint32_t axis = 0; axis < kChunk; ++axis) {
      labels[axis] = 0;
      for (std::uint32_t bit = 0; bit < kBits; ++bit)
        labels[axis] = 2 * labels[axis] + bits[common::place_of_bit(kBits, axis, bit)];
    }
    disturbance.move_to(first / kBits);
    if (max_log) {
      disturbance.receive_labels<kBits, true>(labels, by_axis);
    } else {
      disturbance.receive_labels<kBits, false>(labels, by_axis);
    }
    for (std::uint32_t axis = 0; axis < kChunk; ++axis) {
      for (std::uint32_t bit = 0; bit < kBits; ++bit)
        in_order[common::place_of_bit(kBits, axis, bit)] = by_axis[bit][axis];
    }
    std::copy_n(in_order.begin(), count, llrs.begin() + first);
  }
}

}  // namespace

HWY_FLATTEN void receive_in_chunks(const NoiseLevel& level, const FrameRandom& random,
                                   const std::uint8_t* sent, std::span<float> llrs) {
  Disturbance disturbance(level, random);
  switch (level.axis_bits) {
    case 2: return receive_qam<2>(disturbance, level.max_log != 0, sent, llrs);
    case 3: return receive_qam<3>(disturbance, level.max_log != 0, sent, llrs);
    case 4: return receive_qam<4>(disturbance, level.max_log != 0, sent, llrs);
    default: return receive_bits(disturbance, sent, llrs);
  }
}

HWY_FLATTEN void disturb_in_chunks(const NoiseLevel& level, const FrameRandom& random,
                                   float* values, std::span<float> variances) {
  Disturbance disturbance(level, random);
  for (std::uint32_t first = 0; first < 2 * variances.size(); first += kChunk) {
    disturbance.move_to(first);
    disturbance.disturb(
        values + first,
        variances.subspan(first / 2,
                          std::min<std::size_t>(kChunk / 2, variances.size() - first / 2)));
  }
}

}  // namespace parifold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold {

HWY_EXPORT(receive_in_chunks);
HWY_EXPORT(disturb_in_chunks);

void disturb_symbols(const common::NoiseLevel& level, const FrameRandom& random, float* values,
                     std::span<float> variances) {
  HWY_DYNAMIC_DISPATCH(disturb_in_chunks)(level, random, values, variances);
}

void receive(const common::NoiseLevel& level, const FrameRandom& random, const std::uint8_t* sent,
             std::span<float> llrs) {
  HWY_DYNAMIC_DISPATCH(receive_in_chunks)(level, random, sent, llrs);
}

}  // namespace parifold
#endif
