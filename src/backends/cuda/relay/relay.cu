// Relay-BP. A thread block takes a frame, so the card refills around a slow one by itself. A few
// neighbouring threads share each check, as a quantum code's layers have few checks of high degree.
// In 16 bits, the arithmetic is the CPU's.
#include <bit>

#include "backends/cpu/sparse/fixed_point.hpp"
#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "backends/cuda/device/frame_io.cuh"
#include "backends/frame_limit.hpp"
#include "backends/host/integer_llrs.hpp"
#include "plan/ldpc/check_lists.hpp"
#include "plan/ldpc/relay.hpp"

namespace parifold::cuda {
namespace {

using common::get_local_id;
using common::get_local_size;

constexpr unsigned kMostRelayThreads = 1024;
constexpr std::size_t kRelaysOwnSharedBytes = 1024;

// How values of type T are added. Registers hold them as a Value.
template <class T>
struct RelayArithmetic {
  using Value = float;
  static constexpr Value kLargestMessage = kMessageLimitLog2;
  __device__ static Value saturated(Value sum) { return sum; }
  __device__ static Value as_added(Value message, Value /*incoming*/, Value /*sum*/) {
    return message;
  }
  __device__ static Value between(Value prior, Value posterior, int strength) {
    return prior + static_cast<float>(strength) / kWholeStrength * (posterior - prior);
  }
};

template <>
struct RelayArithmetic<std::int16_t> {
  using Value = int;
  static constexpr Value kLargestMessage = cpu::kLargestMessage;
  __device__ static Value saturated(Value sum) { return min(max(sum, INT16_MIN), INT16_MAX); }
  __device__ static Value as_added(Value /*message*/, Value incoming, Value sum) {
    return sum - incoming;
  }
  __device__ static Value between(Value prior, Value posterior, int strength) {
    if (abs(prior) == INT16_MAX) return prior;
    return saturated(prior + ((strength * saturated(posterior - prior) + (1 << 14)) >> 15));
  }
};

struct RelayPlan {
  std::uint32_t n;
  std::uint32_t m;
  std::uint32_t edges;
  std::uint32_t layers;
  std::uint32_t iterations;
  // A check has 2^this threads.
  std::uint32_t threads_log2;
  // As in CheckLists. The variables have 16 bits if the frame is on the chip, and otherwise 32.
  const std::uint32_t* rows;
  const std::uint32_t* first_edges;
  const std::uint32_t* layer_starts;
  const void* variables;
  const std::int32_t* sources;
  const std::int16_t* strengths;
  // For a frame that is too large for the chip. Launches may overlap, so each block claims a room.
  std::byte* rooms;
  std::uint32_t* rooms_taken;
  std::uint32_t room_count;
  bool has_posteriors_on_chip;

  __host__ __device__ std::size_t values() const { return std::size_t{3} * n + edges; }
};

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
        variables_(static_cast<const Link*>(plan.variables)),
        syndrome_(batch.syndromes ? batch.syndromes[blockIdx.x] : nullptr),
        posteriors_(posteriors),
        priors_(room + plan.n),
        biases_(priors_ + plan.n),
        messages_(biases_ + plan.n),
        scale_(scale_of_frame(batch, blockIdx.x)) {}

  __device__ void decode() {
    Outcome outcome{.nans = load()};
    RelayProgress progress;
    do {
      remember(progress);
      iterate(progress.starts_a_leg());
      if (!all_checks_hold()) continue;
      const WordWeight word = weigh();
      if (word.faults == 0 && progress.add_solution(word.weight)) store();
    } while (progress.goes_on(plan_.iterations));
    outcome.ok = progress.has_a_solution();
    outcome.iterations = progress.iterations();
    if (!outcome.ok) {
      outcome.unsatisfied = count_unsatisfied();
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
    return total_over_block(nans);
  }

  __device__ void remember(const RelayProgress& progress) {
    const std::int16_t* const strengths = plan_.strengths + progress.strength_offset();
#pragma unroll 4
    FOR_EACH_BELOW(i, plan_.n) {
      const Value posterior = posteriors_[i];
      const Value bias =
          priors_[i] == 0 ? 0
                          : Arithmetic::between(priors_[i], posterior,
                                                progress.is_in_first_leg() ? int{kFirstLegsStrength}
                                                                           : __ldg(strengths + i));
      posteriors_[i] = static_cast<T>(
          progress.starts_a_leg()
              ? bias
              : Arithmetic::saturated(posterior + Arithmetic::saturated(bias - biases_[i])));
      biases_[i] = static_cast<T>(bias);
    }
    __syncthreads();
  }

  // This thread's share of a check's edges, which is none if there is no such check.
  struct EdgeShare {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    bool is_odd = false;
  };

  __device__ std::uint32_t threads_of_a_check() const { return 1U << plan_.threads_log2; }
  __device__ std::uint32_t checks_at_once() const { return blockDim.x >> plan_.threads_log2; }

  // Of the checks from `first` to `end`, the block takes as many as it has threads for.
  __device__ EdgeShare share_of(std::uint32_t first, std::uint32_t end) const {
    const std::uint32_t check = first + (threadIdx.x >> plan_.threads_log2);
    const std::uint32_t place = threadIdx.x & (threads_of_a_check() - 1);
    if (check >= end) return {};
    return {__ldg(plan_.first_edges + check) + place, __ldg(plan_.first_edges + check + 1),
            place == 0 && syndrome_ != nullptr &&
                common::get_bit(syndrome_, __ldg(plan_.rows + check))};
  }

  // A bit for each of this check's threads.
  __device__ std::uint32_t votes_of_check(bool vote) const {
    const std::uint32_t first_lane = threadIdx.x % kWarpSize & ~(threads_of_a_check() - 1);
    return __ballot_sync(kWholeWarp, vote) >> first_lane &
           kWholeWarp >> (kWarpSize - threads_of_a_check());
  }

  __device__ void update(EdgeShare share, bool has_no_messages) {
    Value least = Arithmetic::kLargestMessage;
    Value second = least;
    const std::uint32_t step = threads_of_a_check();
#pragma unroll 4
    for (std::uint32_t edge = share.first; edge < share.end; edge += step) {
      const Value old = has_no_messages ? 0 : messages_[edge];
      const Value incoming = Arithmetic::saturated(posteriors_[__ldg(variables_ + edge)] - old);
      share.is_odd ^= incoming < 0;
      second = min(second, max(least, abs(incoming)));
      least = min(least, abs(incoming));
    }
    for (std::uint32_t distance = 1; distance < step; distance *= 2) {
      const Value other = __shfl_xor_sync(kWholeWarp, least, distance);
      second = min(min(second, __shfl_xor_sync(kWholeWarp, second, distance)), max(least, other));
      least = min(least, other);
    }
    const bool is_odd = __popc(votes_of_check(share.is_odd)) % 2 != 0;
#pragma unroll 4
    for (std::uint32_t edge = share.first; edge < share.end; edge += step) {
      T& posterior = posteriors_[__ldg(variables_ + edge)];
      const Value incoming =
          Arithmetic::saturated(posterior - (has_no_messages ? 0 : messages_[edge]));
      const Value size = abs(incoming) == least ? second : least;
      const Value message = is_odd != (incoming < 0) ? -size : size;
      const Value sum = Arithmetic::saturated(incoming + message);
      posterior = static_cast<T>(sum);
      messages_[edge] = static_cast<T>(Arithmetic::as_added(message, incoming, sum));
    }
  }

  // The tables are not on the chip, so each step fetches the next one's before its own work.
  __device__ void iterate(bool has_no_messages) {
    std::uint32_t layer = 1;
    std::uint32_t end = __ldg(plan_.layer_starts + 1);
    EdgeShare share = share_of(0, end);
    for (std::uint32_t first = 0; first < plan_.m;) {
      first = min(first + checks_at_once(), end);
      const bool ends_layer = first == end;
      if (ends_layer && first < plan_.m) end = __ldg(plan_.layer_starts + ++layer);
      const EdgeShare next = share_of(first, end);
      update(share, has_no_messages);
      prefetch_to_own_cache(variables_ + next.first);
      share = next;
      if (ends_layer) __syncthreads();
    }
  }

  // All the threads of a check get the answer.
  __device__ bool fails(std::uint32_t first_check) const {
    EdgeShare share = share_of(first_check, plan_.m);
    bool is_undecided = false;
#pragma unroll 4
    for (std::uint32_t edge = share.first; edge < share.end; edge += threads_of_a_check()) {
      const Value posterior = posteriors_[__ldg(variables_ + edge)];
      share.is_odd ^= posterior < 0;
      is_undecided |= posterior == 0;
    }
    return (__popc(votes_of_check(share.is_odd)) % 2 | votes_of_check(is_undecided)) != 0;
  }

  // It starts where a check failed last time, as that one is likely to fail again.
  __device__ bool all_checks_hold() {
    for (std::uint32_t tested = 0; tested < plan_.m; tested += checks_at_once()) {
      if (__syncthreads_or(fails(suspect_) ? 1 : 0) != 0) return false;
      suspect_ = suspect_ + checks_at_once() < plan_.m ? suspect_ + checks_at_once() : 0;
    }
    return true;
  }

  __device__ std::uint32_t count_unsatisfied() const {
    std::uint32_t votes = 0;
    for (std::uint32_t first = 0; first < plan_.m; first += checks_at_once())
      votes += fails(first) ? 1 : 0;
    return total_over_block(votes) >> plan_.threads_log2;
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
  const Link* variables_;
  const std::uint8_t* syndrome_;
  T* posteriors_;
  T* priors_;
  T* biases_;
  T* messages_;
  FrameScale scale_;
  std::uint32_t suspect_ = 0;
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

template <class T, bool kOnChip>
__global__ void __launch_bounds__(kMostRelayThreads)
    relay(const RelayPlan plan, const Batch batch) {
  extern __shared__ std::uint32_t relay_memory[];
  T* const on_chip = reinterpret_cast<T*>(relay_memory);
  if constexpr (kOnChip) {
    RelayFrame<T, true>(plan, batch, on_chip, on_chip).decode();
  } else {
    const std::uint32_t claimed = claim_a_room(plan);
    T* const room = reinterpret_cast<T*>(plan.rooms) + claimed * plan.values();
    RelayFrame<T, false>(plan, batch, room, plan.has_posteriors_on_chip ? on_chip : room).decode();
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
             .layers = static_cast<std::uint32_t>(plan.layers.size()),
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
    function_ = is_on_chip ? relay<T, true> : relay<T, false>;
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
    choose_threads();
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
  // A thread gets about five edges of a check, and the block an average layer at a time.
  void choose_threads() {
    plan_.threads_log2 = std::min<std::uint32_t>(std::bit_width(plan_.edges / plan_.m / 6), 5);
    const std::size_t checks = ceil_div(plan_.m, plan_.layers);
    threads_ = static_cast<unsigned>(std::min<std::size_t>(
        round_up((checks + checks / 4) << plan_.threads_log2, 2 * kWarpSize), kMostRelayThreads));
    if (const char* e = getenv("XT")) threads_ = atoi(e);
    if (const char* e = getenv("XL")) plan_.threads_log2 = atoi(e);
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
