// Built for each kind of CPU. The compiler vectorises the plain loops.
#include "simulation/noise.hpp"

#include <algorithm>

#include "core/bits.hpp"
#include "simulation/gaussian.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulation/noise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace parifold::HWY_NAMESPACE {
namespace {

constexpr std::uint32_t kChunk = 256;
using Words = std::array<std::uint32_t, kChunk>;
using Llrs = std::array<float, kChunk>;

// `FrameRandom::block`, for a vector of blocks. Each word is the low half of a 64-bit lane.
void draw(const FrameRandom random, std::uint32_t first, Words& words) {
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
  const FourWords counter = random.counter(FrameRandom::Use::noise, first / 4);
  std::array<std::uint64_t, kChunk / 2> pairs;
  for (std::size_t block = 0; block < kChunk / 4; block += hn::Lanes(wide)) {
    auto a = hn::Add(hn::Iota(wide, 0), hn::Set(wide, counter[0] + block));
    auto b = hn::Set(wide, counter[1]);
    auto c = hn::Set(wide, counter[2]);
    auto d = hn::Set(wide, counter[3]);
#pragma GCC unroll 10
    for (std::uint64_t round = 0; round < 10; ++round) {
      const auto from_a = times(a, PHILOX_M4x32_0);
      const auto from_c = times(c, PHILOX_M4x32_1);
      a = hn::Xor(hn::ShiftRight<32>(from_c),
                  hn::Xor(b, hn::Set(wide, random.key() + round * PHILOX_W32_0)));
      c = hn::Xor(hn::ShiftRight<32>(from_a),
                  hn::Xor(d, hn::Set(wide, (random.key() >> 32) + round * PHILOX_W32_1)));
      b = from_c;
      d = from_a;
    }
    hn::StoreInterleaved2(pair(a, b), pair(c, d), wide, &pairs[2 * block]);
  }
  words = std::bit_cast<Words>(pairs);
}

void receive_zeros(const NoiseLevel level, const Words& words, Llrs& llrs) {
  if (level.spread == 0) {
    for (std::size_t i = 0; i < kChunk; ++i)
      llrs[i] = words[i] < level.damaging_words ? level.damaged : level.clean;
    return;
  }
  for (std::size_t i = 0; i < kChunk; i += 2) {
    const auto [first, second] = two_gaussians(words[i], words[i + 1]);
    llrs[i] = level.clean + level.spread * first;
    llrs[i + 1] = level.clean + level.spread * second;
  }
}

void turn_the_ones(const std::uint8_t* sent, std::size_t count, Llrs& llrs) {
  for (std::size_t byte = 0; byte < ceil_div(count, 8); ++byte) {
    const std::uint32_t bits = std::uint32_t{sent[byte]} << 24;
#pragma GCC unroll 1
    for (std::uint32_t i = 0; i < 8; ++i) {
      float& llr = llrs[8 * byte + i];
      llr = std::bit_cast<float>(std::bit_cast<std::uint32_t>(llr) ^ (bits << i & 0x80000000U));
    }
  }
}

}  // namespace

HWY_FLATTEN void receive_in_chunks(const NoiseLevel& level, const FrameRandom& random,
                                   const std::uint8_t* sent, std::span<float> llrs) {
  Words words;
  Llrs chunk;
  for (std::uint32_t first = 0; first < llrs.size(); first += kChunk) {
    const std::size_t count = std::min<std::size_t>(kChunk, llrs.size() - first);
    draw(random, first, words);
    receive_zeros(level, words, chunk);
    turn_the_ones(sent + first / 8, count, chunk);
    std::copy_n(chunk.begin(), count, llrs.begin() + first);
  }
}

}  // namespace parifold::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold {

HWY_EXPORT(receive_in_chunks);

void receive(const NoiseLevel& level, const FrameRandom& random, const std::uint8_t* sent,
             std::span<float> llrs) {
  HWY_DYNAMIC_DISPATCH(receive_in_chunks)(level, random, sent, llrs);
}

}  // namespace parifold
#endif
