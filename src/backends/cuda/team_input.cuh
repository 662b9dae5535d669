// From the caller's values to a team's records.
#pragma once

#include "backends/cuda/frame_io.cuh"
#include "backends/cuda/team_state.cuh"

namespace parifold::cuda {

// From LLRs in units of log2, which may be NaN or infinite.
__device__ inline __half2 prior_of(float low, float high, unsigned& nans) {
  const __half2 pair = __floats2half2_rn(low, high);
  const unsigned is_nan = __hneu2_mask(pair, pair);
  nans += is_nan & kOneInEachHalf;
  return at_most(pair_of(bits_of(pair) & ~is_nan), kCertainLlr * kLog2E);
}

__device__ inline float log2_llr(bool probabilities, float value, float gain) {
  return probabilities ? __log2f(1 - value) - __log2f(value) : value * (gain * kLog2E);
}

// A thread reads its own lane of each block of the input.
template <class Frames>
class TeamInput {
 public:
  __device__ explicit TeamInput(TeamState& team)
      : team_(team),
        layout_(team.call.tables.layout),
        seat_(layout_),
        format_(team.call.batch.format),
        sent_(layout_.sent),
        lanes_(layout_.lanes) {
    // A frame past the last one is stood in for.
    for (unsigned half = 0; half < kFrames; ++half) {
      frames_[half] =
          team.call.batch
              .input[min(team.frame(seat_.stack * kFrames + half), team.call.batch.frames - 1)];
      gains_[half] = format_.gain;
    }
  }

  // The whole team calls this, and must wait before it uses the records.
  __device__ void load() {
    prefetch();
    if (format_.auto_scale) find_gains();
    const TeamTables& tables = team_.call.tables;
    const std::uint32_t* const places = tables.input_places;
    const std::uint32_t stack_at = seat_.stack * layout_.pitch;
    unsigned nans = 0;
    for_each_run([&](std::uint32_t first, const Runs& values) {
      std::array<std::uint32_t, kRun> own_places;
#pragma unroll
      for (unsigned i = 0; i < kRun; ++i)
        own_places[i] = first + i * lanes_ < sent_ ? __ldg(places + first + i * lanes_) : 0;
      const auto store = [&](bool probabilities) {
#pragma unroll
        for (unsigned i = 0; i < kRun; ++i) {
          if (first + i * lanes_ >= sent_) break;
          const auto llr = [&](unsigned half) {
            return log2_llr(probabilities, values[half][i], gains_[half]);
          };
          store_value<Frames>(stack_at + own_places[i], prior_of(llr(0), llr(kFrames - 1), nans));
        }
      };
      format_.probabilities ? store(true) : store(false);
    });
    for (std::uint32_t i = sent_ + seat_.lane; i < tables.input_place_count; i += lanes_)
      store_value<Frames>(stack_at + __ldg(places + i), pair_of(0));
    store_value<Frames>(threadIdx.x * layout_.pitch + layout_.certain_column, certain_zeros());
    if (team_.call.batch.syndromes) load_syndromes();

    add_halves<Frames>(team_.nans, seat_, nans);
    for (unsigned half = 0; half < kFrames && seat_.lane == 0; ++half)
      team_.gains[seat_.stack * kFrames + half] = gains_[half];
  }

 private:
  static constexpr unsigned kFrames = Frames::kFrames;
  // This many loads are in flight for each frame.
  static constexpr unsigned kRun = 12;
  using Runs = std::array<std::array<float, kRun>, kFrames>;

  // Otherwise each run would wait for device memory.
  __device__ void prefetch() const {
    constexpr unsigned kLineBytes = 128;
    const auto bytes = static_cast<std::uint32_t>(sent_ * whole_bytes_of(format_.encoding));
    for (std::uint32_t at = seat_.lane * kLineBytes; at < bytes; at += lanes_ * kLineBytes) {
      for (const std::byte* frame : frames_) prefetch_line(frame + at);
    }
  }

  template <Encoding kEncoding>
  __device__ __forceinline__ Runs read_as(std::uint32_t first) const {
    Runs values;
#pragma unroll
    for (unsigned i = 0; i < kRun; ++i) {
      const std::uint32_t index = first + i * lanes_;
#pragma unroll
      for (unsigned half = 0; half < kFrames; ++half)
        values[half][i] = index < sent_ ? value_on_device<kEncoding>(frames_[half], index) : 0;
    }
    return values;
  }

  // Past the frame's end, the values are 0.
  template <class Visit>
  __device__ __forceinline__ void for_each_run(Visit visit) const {
#pragma unroll 1
    for (std::uint32_t first = seat_.lane; first < sent_; first += kRun * lanes_) {
      Runs values;
      switch (format_.encoding) {
        case Encoding::f32: values = read_as<Encoding::f32>(first); break;
        case Encoding::f16: values = read_as<Encoding::f16>(first); break;
        case Encoding::i16: values = read_as<Encoding::i16>(first); break;
        case Encoding::i8: values = read_as<Encoding::i8>(first); break;
        default: values = read_as<Encoding::packed_bits>(first); break;
      }
      visit(first, values);
    }
  }

  // The sums go up a tree of lanes, through the records, so their order is the same in any stack.
  __device__ void find_gains() {
    constexpr unsigned kBranches = 8;
    using Sums = std::array<MagnitudeSum, kFrames>;
    Sums sums;
    for_each_run([&](std::uint32_t /*first*/, const Runs& values) {
#pragma unroll
      for (unsigned i = 0; i < kRun * kFrames; ++i)
        sums[i % kFrames].add(values[i % kFrames][i / kFrames]);
    });
    const auto of_lane = [&](std::uint32_t lane) -> Sums& {
      return on_chip<Sums>((lane * layout_.stacks + seat_.stack) * layout_.pitch);
    };
    for (std::uint32_t width = lanes_;;) {
      if (seat_.lane < width) of_lane(seat_.lane) = sums;
      __syncthreads();
      if (width == 1) break;
      const std::uint32_t next = (width + kBranches - 1) / kBranches;
#pragma unroll
      for (unsigned branch = 1; branch < kBranches; ++branch) {
        const std::uint32_t other = seat_.lane + branch * next;
        if (seat_.lane >= next || other >= width) continue;
        for (unsigned half = 0; half < kFrames; ++half) sums[half].add(of_lane(other)[half]);
      }
      width = next;
    }
    for (unsigned half = 0; half < kFrames; ++half) gains_[half] = of_lane(0)[half].gain(format_);
    __syncthreads();
  }

  // Row r of a column is bit 15 - r of each half.
  __device__ void load_syndromes() const {
    const Batch& batch = team_.call.batch;
    unsigned bits = 0;
    for (std::uint32_t row = 0; row < layout_.rows; ++row) {
      const std::uint32_t check =
          team_.call.tables.first_checks[row] + seat_.lane * layout_.check_stride;
      if (row % kRowsInASyndromeColumn == 0) bits = 0;
      for (unsigned half = 0; half < kFrames; ++half) {
        const std::size_t frame = min(team_.frame(seat_.stack * kFrames + half), batch.frames - 1);
        if (get_bit(batch.syndromes[frame], check))
          bits |= 0x8000U << 16 * half >> row % kRowsInASyndromeColumn;
      }
      store_value<Frames>(
          syndrome_address<Frames>(threadIdx.x * layout_.pitch + layout_.syndrome_columns, row),
          pair_of(bits));
    }
  }

  TeamState& team_;
  const TeamLayout& layout_;
  Seat seat_;
  InputFormat format_;
  std::uint32_t sent_;
  std::uint32_t lanes_;
  std::array<const std::byte*, kFrames> frames_;
  std::array<float, kFrames> gains_;
};

}  // namespace parifold::cuda
