// Relay-BP. A thread block takes a frame, so the card refills around a slow one by itself.
#include <bit>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "backends/cuda/relay/checks.cuh"
#include "backends/frame_limit.hpp"
#include "backends/host/integer_llrs.hpp"
#include "plan/relay/check_lists.hpp"

namespace parifold::cuda {
namespace {

using common::get_local_id;
using common::get_local_size;

constexpr unsigned kMostRelayThreads = 1024;
constexpr std::size_t kRelaysOwnSharedBytes = 1024;

template <class T, bool kOnChip>
class RelayFrame {
  using Arithmetic = RelayArithmetic<T>;
  using Value = typename Arithmetic::Value;
  using Link = std::conditional_t<kOnChip, std::uint16_t, std::uint32_t>;

 public:
  // `room` has the plan's `values`, and `posteriors` may take the place of its first.
  __device__ RelayFrame(const RelayPlan& plan, const Batch& batch, T* room, T* posteriors)
      : plan_(plan),
        batch_(batch),
        posteriors_(posteriors),
        priors_(room + plan.n),
        biases_(priors_ + plan.n),
        messages_(biases_ + plan.n),
        syndrome_(reinterpret_cast<std::uint8_t*>(messages_ + plan.edges)),
        scale_(scale_of_frame(batch, blockIdx.x)) {}

  template <std::uint32_t kThreadsOfACheck>
  __device__ void decode() {
    RelayChecks<T, Link, kThreadsOfACheck> checks(plan_, posteriors_, messages_, syndrome_);
    Outcome outcome{.nans = load()};
    RelayProgress progress;
    do {
      remember(progress);
      checks.iterate();
      if (!checks.all_hold()) continue;
      const WordWeight word = weigh();
      if (word.faults == 0 && progress.add_solution(word.weight)) store();
    } while (progress.goes_on(plan_.iterations, plan_.edges));
    outcome.ok = progress.has_a_solution();
    outcome.iterations = progress.iterations();
    if (!outcome.ok) {
      outcome.unsatisfied = checks.count_unsatisfied();
      store();
    }
    if (threadIdx.x == 0 && batch_.outcomes) store_outcome(batch_.outcomes[blockIdx.x], outcome);
  }

 private:
  __device__ static HeldLlrs<T> units() { return {cpu::kUnitsPerNat<T>}; }

  // It may be NaN.
  __device__ float input_of(std::int32_t source) const {
    const common::FrameInput input = batch_.input_of(blockIdx.x);
    return source < 0 ? llr_without_input(source) : input_llr(&input, source) * scale_.gain;
  }

  template <class Number>
  __device__ static Number total_over_block(Number own) {
    __shared__ Number of_warps[kWarpSize];
    const unsigned lane = threadIdx.x % kWarpSize;
    own = total_over_warp(own);
    __syncthreads();
    if (lane == 0) of_warps[threadIdx.x / kWarpSize] = own;
    __syncthreads();
    return total_over_warp(lane < blockDim.x / kWarpSize ? of_warps[lane] : Number{0});
  }

  // Returns the number of NaNs.
  __device__ std::uint32_t load() {
    std::uint32_t nans = 0;
    FOR_EACH_BELOW(i, plan_.n) {
      const float llr = input_of(plan_.sources[i]);
      nans += std::isnan(llr) ? 1 : 0;
      posteriors_[i] = priors_[i] = units().held(bounded_llr(llr));
    }
    FOR_EACH_BELOW(byte, (plan_.m + 7) / 8) {
      unsigned value = 0;
      for (unsigned check = 8 * byte; batch_.syndromes && check < min(8 * byte + 8, plan_.m);
           ++check)
        value |= (common::get_bit(batch_.syndromes[blockIdx.x], plan_.rows[check]) ? 0x80U : 0) >>
                 check % 8;
      syndrome_[byte] = static_cast<std::uint8_t>(value);
    }
    return total_over_block(nans);
  }

  // Its loads come first, as the compiler cannot tell that the stores leave them alone.
  __device__ void remember(const RelayProgress& progress) {
    constexpr std::uint32_t kAtOnce = 3;
    const std::int16_t* const strengths = plan_.strengths + progress.strength_offset();
    for (std::uint32_t first = threadIdx.x; first < plan_.n; first += kAtOnce * blockDim.x) {
      Value biases[kAtOnce];
      Value posteriors[kAtOnce];
#pragma unroll
      for (std::uint32_t j = 0; j < kAtOnce; ++j) {
        const std::uint32_t i = first + j * blockDim.x < plan_.n ? first + j * blockDim.x : first;
        const int strength =
            progress.is_in_first_leg() ? int{kFirstLegsStrength} : __ldg(strengths + i);
        biases[j] = Arithmetic::between(priors_[i], posteriors_[i], priors_[i] == 0 ? 0 : strength);
        const Value change = Arithmetic::saturated(biases[j] - biases_[i]);
        posteriors[j] =
            progress.starts_a_leg() ? biases[j] : Arithmetic::saturated(posteriors_[i] + change);
      }
#pragma unroll
      for (std::uint32_t j = 0; j < kAtOnce; ++j) {
        const std::uint32_t i = first + j * blockDim.x;
        if (i >= plan_.n) continue;
        posteriors_[i] = static_cast<T>(posteriors[j]);
        biases_[i] = static_cast<T>(biases[j]);
      }
    }
    FOR_EACH_BELOW(edge, progress.starts_a_leg() ? plan_.edges : 0) messages_[edge] = 0;
    __syncthreads();
  }

  __device__ WordWeight weigh() const {
    const T certain = units().held(CERTAIN_LLR);
    WordWeight own;
    FOR_EACH_BELOW(i, plan_.n) own.add(priors_[i], posteriors_[i], certain);
    return {total_over_block(own.weight), total_over_block(own.faults)};
  }

  __device__ void store() const {
    const BitSelection selection = batch_.selection;
    FOR_EACH_BELOW(byte, batch_.bits ? (selection.count + 7) / 8 : 0) {
      unsigned value = 0;
      for (unsigned i = 8 * byte; i < 8 * byte + 8; ++i)
        value = 2 * value + (i < selection.count && posteriors_[selection[i]] < 0 ? 1 : 0);
      batch_.bits[blockIdx.x][byte] = static_cast<std::uint8_t>(value);
    }
    FOR_EACH_BELOW(i, batch_.soft || batch_.extrinsic ? plan_.n : 0) {
      const std::int32_t source = plan_.sources[i];
      units().write(
          bounded_llr(input_of(source)), posteriors_[i], scale_.output_gain,
          batch_.soft ? &batch_.soft[blockIdx.x][i] : nullptr,
          batch_.extrinsic && source >= 0 ? &batch_.extrinsic[blockIdx.x][source] : nullptr);
    }
    __syncthreads();
  }

  const RelayPlan& plan_;
  const Batch& batch_;
  T* posteriors_;
  T* priors_;
  T* biases_;
  T* messages_;
  std::uint8_t* syndrome_;
  FrameScale scale_;
};

// Blocks that have a room are running, so one comes free in the end.
__device__ std::uint32_t claim_a_room(const RelayPlan& plan) {
  __shared__ std::uint32_t claimed;
  if (threadIdx.x == 0) {
    std::uint32_t room = blockIdx.x % plan.room_count;
    while (atomicExch(&plan.rooms_taken[room], 1) != 0) room = (room + 1) % plan.room_count;
    __threadfence();
    claimed = room;
  }
  __syncthreads();
  return claimed;
}

template <class T, bool kOnChip, std::uint32_t kThreadsOfACheck>
__global__ void __launch_bounds__(kMostRelayThreads, 1)
    relay(const RelayPlan plan, const Batch batch) {
  extern __shared__ std::uint32_t relay_memory[];
  T* const on_chip = reinterpret_cast<T*>(relay_memory);
  if constexpr (kOnChip) {
    RelayFrame<T, true>(plan, batch, on_chip, on_chip).template decode<kThreadsOfACheck>();
  } else {
    const std::uint32_t claimed = claim_a_room(plan);
    T* const room = reinterpret_cast<T*>(plan.rooms) + claimed * plan.values();
    RelayFrame<T, false>(plan, batch, room, plan.has_posteriors_on_chip ? on_chip : room)
        .template decode<kThreadsOfACheck>();
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicExch(&plan.rooms_taken[claimed], 0);
  }
}

template <class T>
class RelayKernel : public MatrixKernel {
 public:
  RelayKernel(Device& device, const LdpcPlan& plan, const DecoderOptions& options)
      : memory_(device), limit_(options) {
    const CheckLists checks(plan);
    plan_ = {.n = plan.n,
             .m = plan.m,
             .edges = plan.edges,
             .iterations = plan.rules.iterations,
             .rows = memory_.upload(checks.rows),
             .first_edges = memory_.upload(checks.first_edges),
             .layer_starts = memory_.upload(checks.layer_starts),
             .sources = memory_.upload(plan.sources),
             .strengths = memory_.upload(plan.strengths)};
    const std::size_t most_shared = shared_bytes_for_a_block() - kRelaysOwnSharedBytes;
    const bool is_on_chip = plan_.values() * sizeof(T) <= most_shared;
    plan_.has_posteriors_on_chip = plan.n * sizeof(T) <= most_shared;
    shared_bytes_ = sizeof(T) * (is_on_chip                     ? plan_.values()
                                 : plan_.has_posteriors_on_chip ? plan.n
                                                                : 0);
    choose_threads(plan);
    function_ = is_on_chip ? function_for<true>() : function_for<false>();
    if (is_on_chip) {
      plan_.variables = memory_.upload(
          std::vector<std::uint16_t>(checks.variables.begin(), checks.variables.end()));
    } else {
      plan_.variables = memory_.upload(checks.variables);
    }
    // The limit belongs to the function, which decoders of other codes share.
    check(cudaFuncSetAttribute(function_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(most_shared)),
          "load the kernel");
    count_resident_blocks();
    if (!is_on_chip) make_rooms(device);
  }

  std::size_t frames_in_flight() const override { return limit_.cap(resident_blocks_); }

  void decode(Queue queue, const Batch& batch) override {
    RelayPlan plan = plan_;
    if (batch.iterations != 0) plan.iterations = batch.iterations;
    limit_.for_each_part(batch, [&](const Batch& part) {
      function_<<<static_cast<unsigned>(part.frames), threads_, shared_bytes_, stream_of(queue)>>>(
          plan, part);
    });
    check(cudaGetLastError(), "launch the kernel");
  }

 private:
  template <bool kOnChip>
  auto function_for() const {
    switch (plan_.threads_of_a_check) {
      case 2: return relay<T, kOnChip, 2>;
      case 8: return relay<T, kOnChip, 8>;
      case 16: return relay<T, kOnChip, 16>;
      default: return relay<T, kOnChip, 32>;
    }
  }

  // Most checks fit in their threads' registers, and the block takes an average layer at a time.
  void choose_threads(const LdpcPlan& plan) {
    const std::size_t wanted = std::bit_ceil(ceil_div(plan.edges / plan.m + 1, kEdgesOfAThread));
    plan_.threads_of_a_check =
        wanted <= 2 ? 2 : static_cast<std::uint32_t>(std::clamp<std::size_t>(wanted, 8, 32));
    const std::size_t checks = ceil_div(plan.m, plan.layers.size());
    threads_ = static_cast<unsigned>(std::min<std::size_t>(
        std::bit_ceil(std::max<std::size_t>(checks * plan_.threads_of_a_check, 64)),
        kMostRelayThreads));
  }

  void count_resident_blocks() {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_,
                                                        static_cast<int>(threads_), shared_bytes_),
          "size the kernel's launch");
    resident_blocks_ = std::max(blocks, 1) * attribute(cudaDevAttrMultiProcessorCount);
  }

  // Other processes may share the card, so the rooms take only a part of its free memory.
  void make_rooms(Device& device) {
    const std::size_t room_bytes = plan_.values() * sizeof(T);
    resident_blocks_ =
        std::clamp<std::size_t>(device.free_bytes() / 16 / room_bytes, 1, frames_in_flight());
    plan_.room_count = static_cast<std::uint32_t>(resident_blocks_);
    plan_.rooms = memory_.allocate<std::byte>(resident_blocks_ * room_bytes);
    plan_.rooms_taken =
        const_cast<std::uint32_t*>(memory_.upload(std::vector<std::uint32_t>(resident_blocks_)));
  }

  Allocations memory_;
  FrameLimit limit_;
  RelayPlan plan_{};
  void (*function_)(RelayPlan, Batch) = nullptr;
  std::size_t shared_bytes_ = 0;
  std::size_t resident_blocks_ = 0;
  unsigned threads_ = 0;
};

}  // namespace

std::unique_ptr<MatrixKernel> make_relay_kernel(const KernelRequest& request) {
  const Plan& plan = request.plan;
  if (plan.options.precision == Precision::f32)
    return std::make_unique<RelayKernel<float>>(request.device, *plan.matrix(), plan.options);
  return std::make_unique<RelayKernel<std::int16_t>>(request.device, *plan.matrix(), plan.options);
}

}  // namespace parifold::cuda
