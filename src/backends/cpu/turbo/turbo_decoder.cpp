// A turbo block's iterations: into windows, between the two constituent decoders, and out again.
#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "backends/cpu/cpu.hpp"
#include "backends/host/block_kernel.hpp"
#include "backends/host/integer_llrs.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/turbo/turbo_decoder.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backends/cpu/turbo/turbo_trellis-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace parifold::cpu::HWY_NAMESPACE {
namespace {

// Reads the rows of one decoder in the order of the other.
class Reordered {
 public:
  // `rows` are those of the decoder that is not `decoder`.
  HWY_INLINE Reordered(const TurboWindows& windows, std::size_t decoder, const WindowRow* rows)
      : sources_(windows.sources[decoder].data()),
        shuffles_(windows.shuffles.data()),
        rows_(rows) {}

  HWY_INLINE Windows operator[](std::size_t number) const {
    const WindowRow& row = rows_[sources_[number].row];
#if HWY_TARGET == HWY_SCALAR
    return row.get();
#else
    // Bytes can be looked up only within 128 bits, so each half of the row gives its own.
    const hn::Repartition<std::uint8_t, decltype(kWindowTag)> bytes;
    const auto index = hn::Load(bytes, shuffles_[sources_[number].shuffle].bytes.data());
    const auto from_half = [&](std::size_t half, auto own_index) HWY_ATTR {
      return hn::TableLookupBytesOr0(hn::LoadDup128(kWindowTag, row.lanes.data() + 8 * half),
                                     hn::BitCast(kWindowTag, own_index));
    };
    if constexpr (kWindowLanes <= 8) return from_half(0, index);
    return hn::Or(from_half(0, index), from_half(1, hn::Xor(index, hn::Set(bytes, 0x80))));
#endif
  }

 private:
  const TurboWindows::RowSource* sources_;
  [[maybe_unused]] const TurboWindows::LaneShuffle* shuffles_;
  const WindowRow* rows_;
};

// Turns the windows of the blocks in `values`, in which three streams take turns, into a run of
// rows for each stream. It reads up to 7 values past the last window, and leaves them in the tail's
// rows.
void deal_into_rows(const TurboWindows& windows, const std::int16_t* values, std::size_t blocks,
                    std::array<WindowRow*, 3> streams) {
  const std::size_t length = 3 * windows.rows;
#if HWY_TARGET == HWY_SCALAR
  static_cast<void>(blocks);
  for (std::size_t i = 0; i < length; ++i) streams[i % 3][i / 3].lanes[0] = values[i];
#else
  std::array<const std::int16_t*, kMostWindows> starts{};
  const std::size_t variables = turbo_variables(lte_trellis(), windows.count * windows.rows);
  for (std::size_t lane = 0; lane < starts.size(); ++lane)
    starts[lane] =
        values + lane / windows.count % blocks * variables + lane % windows.count * length;
  for (std::size_t first = 0; first < length; first += 8) {
    std::array<Windows, 8> tile;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      tile[i] =
          hn::IfThenElse(hn::FirstN(kWindowTag, 8), hn::LoadDup128(kWindowTag, starts[i] + first),
                         hn::LoadDup128(kWindowTag, starts[i + 8] + first));
    }
    // Three perfect shuffles transpose each 8 by 8 half.
#pragma GCC unroll 3
    for (int round = 0; round < 3; ++round) {
      std::array<Windows, 8> next;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < 4; ++i) {
        next[2 * i] = hn::InterleaveLower(kWindowTag, tile[i], tile[i + 4]);
        next[2 * i + 1] = hn::InterleaveUpper(kWindowTag, tile[i], tile[i + 4]);
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < 8; ++i) tile[i] = next[i];
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) streams[(first + i) % 3][(first + i) / 3].set(tile[i]);
  }
#endif
}

class WindowedDecoder : public BlockDecoder {
 public:
  explicit WindowedDecoder(const TurboRules& rules) : rules_(rules) {}

  std::size_t capacity(const CodeBlock& block) const override {
    return kWindowLanes / TurboWindows::count_for(block.k, kWindowLanes);
  }

  // A block that is done is still iterated with the others, but is not written again.
  void decode(std::span<BlockValues> blocks) override {
    select_windows(*blocks[0].block);
    load(blocks);
    const bool soft = std::ranges::any_of(
        blocks, [](const BlockValues& work) { return !work.posteriors.empty(); });
    for (BlockValues& work : blocks) work.outcome = {};

    const TurboRules rules = rules_.limited_to(blocks[0].iterations);
    std::size_t running = blocks.size();
    for (std::uint32_t iteration = 1; running != 0; ++iteration) {
      const bool tested = rules.tests(iteration);
      const WindowRow changed_by_first = half_iteration(0, tested, soft);
      const WindowRow changed_by_second = half_iteration(1, tested, soft);
      if (!tested) continue;
      const WindowRow undecided = count_undecided();
      gather_signs();
      for (std::size_t index = 0; index < blocks.size(); ++index) {
        BlockValues& work = blocks[index];
        if (work.outcome.iterations != 0) continue;
        pack_decisions(index, work);
        work.undecided = total_of(index, undecided);
        const Verdict verdict = work.verdict(Verdict::by_changes(
            total_of(index, changed_by_first), total_of(index, changed_by_second)));
        if (!rules.stops(iteration, verdict)) continue;
        if (!work.posteriors.empty()) write_posteriors(index, work);
        work.outcome = verdict.outcome(iteration);
        --running;
      }
    }
  }

 private:
  // Sums the counts over the lanes of block `index`.
  std::uint32_t total_of(std::size_t index, const WindowRow& counts) const {
    const auto* const first = &counts.lanes[index * windows_->count];
    return std::accumulate(first, first + windows_->count, 0U);
  }

  void select_windows(const CodeBlock& block) {
    windows_ = &known_windows_.try_emplace(block.k, block, kWindowLanes).first->second;
    const std::size_t rows = windows_->rows + turbo::kTailSteps;
    alphas_.resize(std::max(alphas_.size(), rows));
    storage_.resize(std::max(storage_.size(), kRowArrays * rows));
    WindowRow* next = storage_.data();
    const auto take = [&] { return std::exchange(next, next + rows); };
    for (std::size_t i = 0; i < 2; ++i) {
      codes_[i] = {take(), take(), take(), take(), {}, {}};
      extrinsics_[i] = take();
    }
    spare_ = take();
    beliefs_ = take();
  }

  static void quantise(const BlockValues& work, float steps, std::int16_t* values) {
    const std::span<const float> llrs = work.llrs;
    for (std::size_t i = 0; i < llrs.size(); ++i)
      values[i] = round_within<std::int16_t>(llrs[i] * steps, kLargestChannelValue);
    for (std::size_t i = 0; i < work.block->fillers; ++i) values[3 * i] = kLargestInput;
  }

  void load(std::span<const BlockValues> blocks) {
    const std::size_t k = blocks[0].block->k;
    const auto values_of = [&](std::size_t index) {
      return &values_[index * turbo_variables(lte_trellis(), k)];
    };
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      steps_[index] = steps_for_an_llr(*blocks[index].block, blocks[index].llrs, rules_.log_map);
      quantise(blocks[index], steps_[index], values_of(index));
    }

    const std::size_t rows = windows_->rows;
    WindowRow* const systematic = codes_[0].systematic;
    deal_into_rows(*windows_, values_of(0), blocks.size(),
                   {systematic, codes_[0].parities, codes_[1].parities});
    std::copy_n(systematic, rows, codes_[0].inputs);
    std::fill_n(beliefs_, rows, WindowRow{});
    const Reordered interleaved(*windows_, 1, systematic);
    for (std::size_t row = 0; row < rows; ++row) codes_[1].systematic[row].set(interleaved[row]);
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      const std::size_t last = (index + 1) * windows_->count - 1;
      for (std::size_t decoder = 0; decoder < 2; ++decoder) {
        for (std::size_t step = 0; step < turbo::kTailSteps; ++step) {
          const std::int16_t* const tail =
              values_of(index) + tail_input(lte_trellis(), k, decoder, step);
          codes_[decoder].inputs[rows + step].lanes[last] = tail[0];
          codes_[decoder].parities[rows + step].lanes[last] = tail[1];
        }
      }
    }
  }

  // If `tested`, it updates the beliefs, and counts the decisions that it changed or left open.
  WindowRow half_iteration(std::size_t decoder, bool tested, bool soft) {
    const auto run =
        rules_.log_map
            ? (soft ? VectorTrellis<true>::run<true> : VectorTrellis<true>::run<false>)
            : (soft ? VectorTrellis<false>::run<true> : VectorTrellis<false>::run<false>);
    run(*windows_, codes_[decoder], alphas_.data(), extrinsics_[decoder]);

    const std::size_t rows = windows_->rows;
    const Reordered extrinsics(*windows_, 1 - decoder, extrinsics_[decoder]);
    const WindowRow* const systematic = codes_[1 - decoder].systematic;
    WindowRow* const inputs = codes_[1 - decoder].inputs;
    const Windows scale =
        hn::Set(kWindowTag, static_cast<std::int16_t>(std::min(rules_.scale * 32768, 32767.0F)));
    const Windows limit = hn::Set(kWindowTag, kLargestInput);
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row) {
      const Windows sum = systematic[row].get() + hn::MulFixedPoint15(extrinsics[row], scale);
      inputs[row].set(hn::Min(hn::Max(sum, hn::Neg(limit)), limit));
    }
    return tested ? update_beliefs(decoder) : WindowRow{};
  }

  WindowRow update_beliefs(std::size_t decoder) {
    const std::size_t rows = windows_->rows;
    for (std::size_t row = 0; row < rows; ++row) {
      spare_[row].set(codes_[decoder].inputs[row].get() + extrinsics_[decoder][row].get());
    }
    const Windows zero = hn::Zero(kWindowTag);
    Windows changed = zero;
    const Reordered in_natural_order(*windows_, 0, spare_);
    for (std::size_t row = 0; row < rows; ++row) {
      const Windows now = decoder == 0 ? spare_[row].get() : in_natural_order[row];
      const Windows before = beliefs_[row].get();
      const auto same =
          hn::Or(hn::Gt(hn::Min(now, before), zero), hn::Lt(hn::Max(now, before), zero));
      changed -= hn::VecFromMask(kWindowTag, hn::Not(same));
      beliefs_[row].set(now);
    }
    WindowRow counts;
    counts.set(changed);
    return counts;
  }

  WindowRow count_undecided() const {
    Windows undecided = hn::Zero(kWindowTag);
    for (std::size_t row = 0; row < windows_->rows; ++row)
      undecided -= hn::VecFromMask(kWindowTag, hn::Eq(beliefs_[row].get(), hn::Zero(kWindowTag)));
    WindowRow counts;
    counts.set(undecided);
    return counts;
  }

  // Eight rows of beliefs give each lane a byte, in a row of `spare_`.
  void gather_signs() {
    const std::size_t rows = windows_->rows;
    for (std::size_t first = 0; first < rows; first += 8) {
      Windows signs = hn::Zero(kWindowTag);
      for (std::size_t row = first; row < first + 8; ++row) {
        signs += signs;
        if (row < rows) signs -= hn::BroadcastSignBit(beliefs_[row].get());
      }
      spare_[first / 8].set(signs);
    }
  }

  // Packs the bytes of `gather_signs`. A window need not start on a byte boundary of the block.
  void pack_decisions(std::size_t index, const BlockValues& work) const {
    const std::size_t rows = windows_->rows;
    const std::size_t count = windows_->count;
    std::uint8_t* const bits = work.bits;
    std::fill_n(bits, work.block->k / 8, 0);
    for (std::size_t first = 0; first < rows; first += 8) {
      const WindowRow bytes = spare_[first / 8];
      for (std::size_t window = 0; window < count; ++window) {
        const std::size_t position = window * rows + first;
        if (rows % 8 == 0) {
          bits[position / 8] = static_cast<std::uint8_t>(bytes.lanes[index * count + window]);
          continue;
        }
        const unsigned spread = static_cast<unsigned>(bytes.lanes[index * count + window])
                                << (8 - position % 8);
        bits[position / 8] |= static_cast<std::uint8_t>(spread >> 8);
        if ((spread & 0xFF) != 0) bits[position / 8 + 1] |= static_cast<std::uint8_t>(spread);
      }
    }
    for (std::size_t i = 0; i < work.block->fillers; ++i) set_bit(bits, i, false);
  }

  void write_posteriors(std::size_t index, const BlockValues& work) const {
    const CodeBlock& block = *work.block;
    const std::span<const float> llrs = work.llrs;
    const std::span<float> posteriors = work.posteriors;
    const std::size_t rows = windows_->rows;
    const float steps = steps_[index];
    const float largest = kLargestChannelValue / steps;
    for (std::size_t step = 0; step < block.k + turbo::kTailSteps; ++step) {
      const std::size_t window = std::min(step / rows, windows_->count - 1);
      const auto at = [&](const WindowRow* array) {
        return static_cast<float>(
                   array[step - window * rows].lanes[index * windows_->count + window]) /
               steps;
      };
      if (step < block.k) {
        // The beliefs lack the part of an LLR that was too large for the decoder.
        const float excess = llrs[3 * step] - std::clamp(llrs[3 * step], -largest, largest);
        posteriors[3 * step] = step < block.fillers ? CERTAIN_LLR : at(beliefs_) + excess;
      }
      for (std::size_t decoder = 0; decoder < 2; ++decoder) {
        const std::size_t parity = parity_variable(lte_trellis(), block.k, decoder, step);
        posteriors[parity] = llrs[parity] + at(codes_[decoder].parity_extrinsics);
        if (step >= block.k) posteriors[parity - 1] = llrs[parity - 1] + at(extrinsics_[decoder]);
      }
    }
  }

  static constexpr std::size_t kRowArrays = 12;

  TurboRules rules_;
  std::map<std::uint32_t, TurboWindows> known_windows_;
  const TurboWindows* windows_ = nullptr;
  std::vector<std::int16_t> values_ =
      std::vector<std::int16_t>(turbo_variables(lte_trellis(), turbo::kLargestBlock));
  // For each block, the integer that stands for an LLR of 1.
  std::array<float, kWindowLanes> steps_{};
  std::vector<StateRows> alphas_;
  std::vector<WindowRow> storage_;
  std::array<WindowedConstituent, 2> codes_{};
  std::array<WindowRow*, 2> extrinsics_{};
  WindowRow* spare_ = nullptr;
  // The latest posteriors of the k bits, in their natural order.
  WindowRow* beliefs_ = nullptr;
};

}  // namespace

std::unique_ptr<BlockDecoder> make_windowed_decoder(const TurboRules& rules) {
  return std::make_unique<WindowedDecoder>(rules);
}

}  // namespace parifold::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace parifold::cpu {

HWY_EXPORT(make_windowed_decoder);

std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request) {
  return make_host_block_kernel(request, [rules = make_turbo_rules(request.plan)] {
    return HWY_DYNAMIC_DISPATCH(make_windowed_decoder)(rules);
  });
}

}  // namespace parifold::cpu
#endif
