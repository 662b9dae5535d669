// Relay-BP's checks. A few neighbouring threads share each one, as a quantum code's layers have few
// checks of high degree. In 16 bits, the arithmetic is the CPU's.
#pragma once

#include "backends/cpu/sparse/fixed_point.hpp"
#include "backends/cuda/device/frame_io.cuh"
#include "core/bits.hpp"
#include "plan/relay/relay.hpp"

namespace parifold::cuda {

// A thread keeps so many of a check's edges in registers. It reads any further ones twice.
constexpr std::uint32_t kEdgesOfAThread = 5;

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
  std::uint32_t iterations;
  std::uint32_t threads_of_a_check;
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

  // The posteriors, priors and biases, the messages, and the packed syndrome.
  __host__ __device__ std::size_t values() const {
    return std::size_t{3} * n + edges + ceil_div(m, 16);
  }
};

// The whole block calls each member. kThreads is the plan's `threads_of_a_check`.
template <class T, class Link, std::uint32_t kThreads>
class RelayChecks {
  using Arithmetic = RelayArithmetic<T>;
  using Value = typename Arithmetic::Value;

 public:
  // The syndrome is packed, in the order of the checks.
  __device__ RelayChecks(const RelayPlan& plan, T* posteriors, T* messages,
                         const std::uint8_t* syndrome)
      : plan_(plan),
        variables_(static_cast<const Link*>(plan.variables)),
        posteriors_(posteriors),
        messages_(messages),
        syndrome_(syndrome) {}

  // The tables are not on the chip, so each step fetches the next one's before its own work.
  __device__ void iterate() const {
    std::uint32_t layer = 1;
    std::uint32_t end = __ldg(plan_.layer_starts + 1);
    EdgeShare share = share_of(0, end);
    for (std::uint32_t first = 0; first < plan_.m;) {
      const bool warp_has_checks = first + threadIdx.x / kWarpSize * (kWarpSize / kThreads) < end;
      first = min(first + checks_at_once(), end);
      const bool ends_layer = first == end;
      if (ends_layer && first < plan_.m) end = __ldg(plan_.layer_starts + ++layer);
      const EdgeShare next = share_of(first, end);
      if (warp_has_checks) update(share);
      prefetch_to_own_cache(variables_ + next.first);
      share = next;
      if (ends_layer) __syncthreads();
    }
  }

  // It starts at the checks that failed last time, as they are likely to fail again.
  __device__ bool all_hold() {
    for (std::uint32_t tested = 0; tested < plan_.m; tested += checks_at_once()) {
      if (__syncthreads_or(fails(suspect_) ? 1 : 0) != 0) return false;
      suspect_ = suspect_ + checks_at_once() < plan_.m ? suspect_ + checks_at_once() : 0;
    }
    return true;
  }

  __device__ std::uint32_t count_unsatisfied() const {
    std::uint32_t votes = 0;
    for (std::uint32_t first = 0; first < plan_.m; first += checks_at_once())
      votes += __syncthreads_count(fails(first) ? 1 : 0);
    return votes / kThreads;
  }

 private:
  static constexpr std::uint32_t kRunEdges = kEdgesOfAThread * kThreads;

  // This thread's edges of a check are every kThreads-th from `first` on.
  struct EdgeShare {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
    bool is_odd = false;
  };

  // Up to kEdgesOfAThread of them. One that does not exist brings a certain 0.
  struct EdgeRun {
    std::uint32_t first;
    int edges_left;
    std::uint32_t variables[kEdgesOfAThread];
    Value incoming[kEdgesOfAThread];

    __device__ bool has(std::uint32_t i) const {
      return static_cast<int>(i * kThreads) < edges_left;
    }
  };

  __device__ static std::uint32_t checks_at_once() { return blockDim.x / kThreads; }

  // Of the checks from `first` to `end`, the block takes as many as it has threads for.
  __device__ EdgeShare share_of(std::uint32_t first, std::uint32_t end) const {
    const std::uint32_t check = first + threadIdx.x / kThreads;
    const std::uint32_t place = threadIdx.x % kThreads;
    if (check >= end) return {};
    return {__ldg(plan_.first_edges + check) + place, __ldg(plan_.first_edges + check + 1),
            place == 0 && common::get_bit(syndrome_, check)};
  }

  // A bit for each of this check's threads.
  __device__ static std::uint32_t votes_of_check(bool vote) {
    const std::uint32_t first_lane = threadIdx.x % kWarpSize / kThreads * kThreads;
    return __ballot_sync(kWholeWarp, vote) >> first_lane & kWholeWarp >> (kWarpSize - kThreads);
  }

  // Without `kLessMessages`, the run has the posteriors themselves.
  template <bool kLessMessages = true>
  __device__ EdgeRun read_run(std::uint32_t first, std::uint32_t end) const {
    EdgeRun run{first, static_cast<int>(end - first), {}, {}};
    const Link* const links = variables_ + first;
    const T* const messages = messages_ + first;
#pragma unroll
    for (std::uint32_t i = 0; i < kEdgesOfAThread; ++i)
      run.variables[i] = run.has(i) ? __ldg(links + i * kThreads) : 0;
#pragma unroll
    for (std::uint32_t i = 0; i < kEdgesOfAThread; ++i) {
      const Value posterior =
          run.has(i) ? posteriors_[run.variables[i]] : Arithmetic::kLargestMessage;
      const Value message = kLessMessages && run.has(i) ? messages[i * kThreads] : 0;
      run.incoming[i] = kLessMessages ? Arithmetic::saturated(posterior - message) : posterior;
    }
    return run;
  }

  __device__ void update(EdgeShare share) const {
    Value least = Arithmetic::kLargestMessage;
    Value second = least;
    bool is_odd = share.is_odd;
    const auto absorb = [&](const EdgeRun& run) {
#pragma unroll
      for (const Value incoming : run.incoming) {
        is_odd ^= incoming < 0;
        second = min(second, max(least, abs(incoming)));
        least = min(least, abs(incoming));
      }
    };
    const auto emit = [&](const EdgeRun& run) {
      T* const messages = messages_ + run.first;
#pragma unroll
      for (std::uint32_t i = 0; i < kEdgesOfAThread; ++i) {
        const Value incoming = run.incoming[i];
        const Value size = abs(incoming) == least ? second : least;
        const Value message = is_odd != (incoming < 0) ? -size : size;
        const Value sum = Arithmetic::saturated(incoming + message);
        if (!run.has(i)) continue;
        posteriors_[run.variables[i]] = static_cast<T>(sum);
        messages[i * kThreads] = static_cast<T>(Arithmetic::as_added(message, incoming, sum));
      }
    };
    const auto for_further_runs = [&](auto visit) {
#pragma unroll 1
      for (std::uint32_t first = share.first + kRunEdges; first < share.end; first += kRunEdges)
        visit(read_run(first, share.end));
    };

    const EdgeRun kept = read_run(share.first, share.end);
    absorb(kept);
    for_further_runs(absorb);
#pragma unroll
    for (std::uint32_t distance = 1; distance < kThreads; distance *= 2) {
      const Value other = __shfl_xor_sync(kWholeWarp, least, distance);
      second = min(min(second, __shfl_xor_sync(kWholeWarp, second, distance)), max(least, other));
      least = min(least, other);
    }
    is_odd = __popc(votes_of_check(is_odd)) % 2 != 0;
    emit(kept);
    for_further_runs(emit);
  }

  // All the threads of a check get the answer.
  __device__ bool fails(std::uint32_t first_check) const {
    EdgeShare share = share_of(first_check, plan_.m);
    bool is_undecided = false;
#pragma unroll 1
    for (std::uint32_t first = share.first; first < share.end; first += kRunEdges) {
      const EdgeRun run = read_run<false>(first, share.end);
#pragma unroll
      for (const Value posterior : run.incoming) {
        share.is_odd ^= posterior < 0;
        is_undecided |= posterior == 0;
      }
    }
    return (__popc(votes_of_check(share.is_odd)) % 2 | votes_of_check(is_undecided)) != 0;
  }

  const RelayPlan& plan_;
  const Link* variables_;
  T* posteriors_;
  T* messages_;
  const std::uint8_t* syndrome_;
  std::uint32_t suspect_ = 0;
};

}  // namespace parifold::cuda
