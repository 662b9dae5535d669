#include "backends/cuda/check_rules.cuh"
#include "backends/cuda/frame_io.cuh"
#include "backends/cuda/on_chip.hpp"

namespace parifold::cuda {
namespace {

// One frame in shared memory. A warp works on a group, and each of its lanes on one member.
template <class Rule, bool kLayered>
class FrameOnChip {
 public:
  __device__ FrameOnChip(const OnChipPlan& plan, float* shared)
      : plan_(plan),
        posteriors_(shared),
        messages_(posteriors_ + plan.n),
        priors_(messages_ + plan.edges),
        syndromes_(reinterpret_cast<std::uint32_t*>(priors_ + (kLayered ? 0 : plan.n))) {}

  // Returns this thread's count of NaNs.
  __device__ std::uint32_t load(const Batch& batch, std::size_t frame, float gain) {
    std::uint32_t nans = 0;
#pragma unroll 4
    for (std::uint32_t variable = threadIdx.x; variable < plan_.n; variable += blockDim.x) {
      const Prior prior =
          read_prior(batch.format, batch.input[frame], plan_.sources[variable], gain);
      posteriors_[variable] = prior.llr;
      if (!kLayered) priors_[variable] = prior.llr;
      nans += prior.was_nan ? 1 : 0;
    }
    for (std::uint32_t edge = threadIdx.x; edge < plan_.edges; edge += blockDim.x) {
      messages_[edge] = 0;
    }
    for (std::uint32_t index = warp(); index < plan_.checks.group_count; index += warps()) {
      const NodeGroup group = plan_.checks.groups[index];
      const bool odd =
          batch.syndromes && lane() < group.count &&
          get_bit(batch.syndromes[frame], plan_.checks.nodes[group.first_node + lane()]);
      const std::uint32_t mask = __ballot_sync(kWholeWarp, odd);
      if (lane() == 0) syndromes_[index] = mask;
    }
    __syncthreads();
    return nans;
  }

  __device__ void iterate() {
    for (std::uint32_t number = 0; number < plan_.layer_count; ++number) {
      const Layer layer = plan_.layers[number];
      for (std::uint32_t index = warp(); index < layer.groups; index += warps()) {
        update_check(layer.first_group + index);
      }
      __syncthreads();
    }
    if (!kLayered) {
      for (std::uint32_t index = warp(); index < plan_.variables.group_count; index += warps()) {
        update_variable(index);
      }
      __syncthreads();
    }
  }

  // Unless `exact`, it stops at the first checks that fail.
  __device__ std::uint32_t count_unsatisfied(bool exact) const {
    std::uint32_t count = 0;
    for (std::uint32_t first = 0; first < plan_.checks.group_count; first += warps()) {
      const std::uint32_t index = first + warp();
      count += __syncthreads_count(index < plan_.checks.group_count && fails(index));
      if (count != 0 && !exact) break;
    }
    return count;
  }

  // Returns whether any variable is undecided.
  __device__ bool store(const Batch& batch, std::size_t frame, float gain) const {
    const BitSelection& selection = batch.selection;
    if (batch.bits) {
      for (std::uint32_t first = warp() * kWarpSize; first < selection.count; first += blockDim.x) {
        const std::uint32_t index = first + lane();
        const bool one = index < selection.count && posteriors_[selection[index]] < 0;
        const std::uint32_t word = __brev(__ballot_sync(kWholeWarp, one));
        if (lane() % 8 == 0 && index < selection.count) {
          batch.bits[frame][index / 8] = static_cast<std::uint8_t>(word >> (24 - lane()));
        }
      }
    }
    bool undecided = false;
    for (std::uint32_t variable = threadIdx.x; variable < plan_.n; variable += blockDim.x) {
      const float posterior = posteriors_[variable];
      undecided |= posterior == 0;
      if (batch.soft) batch.soft[frame][variable] = posterior * kLn2;
      if (!batch.extrinsic) continue;
      const std::int32_t source = plan_.sources[variable];
      if (source < 0) continue;
      const float prior = read_prior(batch.format, batch.input[frame], source, gain).llr;
      batch.extrinsic[frame][source] = (posterior - prior) * kLn2;
    }
    return __syncthreads_or(undecided) != 0;
  }

 private:
  static __device__ std::uint32_t lane() { return threadIdx.x % kWarpSize; }
  static __device__ std::uint32_t warp() { return threadIdx.x / kWarpSize; }
  static __device__ std::uint32_t warps() { return blockDim.x / kWarpSize; }

  __device__ std::uint32_t syndrome_sign(std::uint32_t index) const {
    return syndromes_[index] << (31 - lane());
  }

  __device__ void send(std::uint32_t edge, std::uint32_t variable, float incoming, float message) {
    messages_[edge] = message;
    if (kLayered) posteriors_[variable] = incoming + message;
  }

  __device__ void update_check(std::uint32_t index) {
    const NodeGroup group = plan_.checks.groups[index];
    if (lane() >= group.count) return;
    const std::uint32_t first_edge = group.first_link + lane();
    Rule rule;
    rule.start(syndrome_sign(index));

    const auto in_registers = [&](auto degree) {
      constexpr int kDegree = decltype(degree)::kDegree;
      std::uint32_t variables[kDegree];
      float incoming[kDegree];
#pragma unroll
      for (int j = 0; j < kDegree; ++j) {
        const std::uint32_t edge = first_edge + j * group.count;
        variables[j] = __ldg(&plan_.checks.links[edge]);
        incoming[j] = posteriors_[variables[j]] - messages_[edge];
        rule.absorb(incoming[j]);
      }
      rule.finish(plan_.rules);
#pragma unroll
      for (int j = 0; j < kDegree; ++j) {
        send(first_edge + j * group.count, variables[j], incoming[j], rule.emit(incoming[j]));
      }
    };

    // Between the passes, an edge's message gives way to its incoming one.
    const auto in_two_passes = [&] {
      for (std::uint32_t start = 0; start < group.degree; start += 64) {
        if (start != 0) rule.keep_in_range();
        const std::uint32_t end = min(start + 64, group.degree);
#pragma unroll 4
        for (std::uint32_t j = start; j < end; ++j) {
          const std::uint32_t edge = first_edge + j * group.count;
          const float incoming = posteriors_[__ldg(&plan_.checks.links[edge])] - messages_[edge];
          messages_[edge] = incoming;
          rule.absorb(incoming);
        }
      }
      rule.finish(plan_.rules);
#pragma unroll 4
      for (std::uint32_t j = 0; j < group.degree; ++j) {
        const std::uint32_t edge = first_edge + j * group.count;
        const float incoming = messages_[edge];
        send(edge, __ldg(&plan_.checks.links[edge]), incoming, rule.emit(incoming));
      }
    };
    with_degree(group.degree, in_registers, in_two_passes);
  }

  __device__ void update_variable(std::uint32_t index) {
    const NodeGroup group = plan_.variables.groups[index];
    if (lane() >= group.count) return;
    const std::uint32_t variable = __ldg(&plan_.variables.nodes[group.first_node + lane()]);
    const std::uint16_t* const edges = plan_.variables.links + group.first_link + lane();
    float sum = priors_[variable];
    const auto add = [&](std::uint32_t j) { sum += messages_[__ldg(&edges[j * group.count])]; };
    with_degree<6>(
        group.degree,
        [&](auto degree) {
#pragma unroll
          for (int j = 0; j < decltype(degree)::kDegree; ++j) add(j);
        },
        [&] {
          for (std::uint32_t j = 0; j < group.degree; ++j) add(j);
        });
    posteriors_[variable] = sum;
  }

  __device__ bool fails(std::uint32_t index) const {
    const NodeGroup group = plan_.checks.groups[index];
    if (lane() >= group.count) return false;
    const std::uint16_t* const variables = plan_.checks.links + group.first_link + lane();
    std::uint32_t sign = syndrome_sign(index);
    bool undecided = false;
#pragma unroll 4
    for (std::uint32_t j = 0; j < group.degree; ++j) {
      const float posterior = posteriors_[__ldg(&variables[j * group.count])];
      sign ^= __float_as_uint(posterior);
      undecided |= posterior == 0;
    }
    return undecided || (sign & kSignBit) != 0;
  }

  const OnChipPlan& plan_;
  float* posteriors_;
  float* messages_;
  // For flooding only.
  float* priors_;
  // A mask of members for each group.
  std::uint32_t* syndromes_;
};

// When a block ends, the hardware starts the next: that is this kernel's refill.
template <class Rule, bool kLayered>
__global__ void __launch_bounds__(kMostOnChipThreads, 1)
    decode_on_chip(const __grid_constant__ OnChipPlan plan, const __grid_constant__ Batch batch) {
  extern __shared__ float shared[];
  __shared__ std::uint32_t nans;
  FrameOnChip<Rule, kLayered> chip(plan, shared);

  for (std::size_t frame = blockIdx.x; frame < batch.frames; frame += gridDim.x) {
    if (threadIdx.x == 0) nans = 0;
    const float gain = batch.format.auto_scale
                           ? automatic_gain(batch.format, batch.input[frame], plan.sent)
                           : batch.format.gain;
    if (const std::uint32_t own = chip.load(batch, frame, gain); own != 0) atomicAdd(&nans, own);

    Outcome outcome;
    while (true) {
      chip.iterate();
      const bool last = ++outcome.iterations == plan.rules.iterations;
      if (!last && !plan.rules.early_stop) continue;
      outcome.unsatisfied = chip.count_unsatisfied(last);
      if (last || outcome.unsatisfied == 0) break;
    }

    const bool undecided = chip.store(batch, frame, gain);
    if (threadIdx.x == 0 && batch.outcomes) {
      outcome.ok = outcome.unsatisfied == 0 && !undecided;
      outcome.nans = nans;
      store_outcome(batch.outcomes[frame], outcome);
    }
  }
}

template <class Rule>
const void* function_for(bool flooding) {
  return reinterpret_cast<const void*>(flooding ? decode_on_chip<Rule, false>
                                                : decode_on_chip<Rule, true>);
}

}  // namespace

const void* on_chip_function(const LdpcRules& rules) {
  return rules.min_sum ? function_for<MinSum>(rules.flooding)
                       : function_for<SumProduct>(rules.flooding);
}

}  // namespace parifold::cuda
