// Between two iterations: frames that are done leave their slots, and waiting frames enter them.
#include <algorithm>

#include "backends/cuda/frame_io.cuh"
#include "backends/cuda/streamed_storage.cuh"

namespace parifold::cuda {
namespace {

constexpr unsigned kThreads = 256;
constexpr unsigned kGainThreads = 1024;
// What an overflowed half is reported as.
constexpr float kLargestPosterior = 1e30F;

template <class Visit>
__device__ void for_each_bit(std::uint32_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1)
    visit(static_cast<std::uint32_t>(__ffs(static_cast<int>(mask)) - 1));
}

// Each block looks after 32 bundles. Calls `visit` for those where `slots_in` finds any slots.
template <class SlotsIn, class Visit>
__device__ void for_each_changed_bundle(const SlotState& state, SlotsIn slots_in, Visit visit) {
  const std::uint32_t first = blockIdx.y * kWarpSize;
  const std::uint32_t own = first + threadIdx.x % kWarpSize;
  const bool changed = own < state.bundles && slots_in(own) != 0;
  for_each_bit(__ballot_sync(kWholeWarp, changed), [&](std::uint32_t i) { visit(first + i); });
}

// Returns the slots whose frames are done.
__device__ std::uint32_t retire(const LdpcRules& rules, const Batch& batch, BundleFlags flags,
                                Slot* slots) {
  const std::uint32_t settled = rules.early_stop ? flags.active & ~flags.unsettled : 0;
  const std::uint32_t leaving = flags.last | settled;
  for_each_bit(flags.active, [&](std::uint32_t i) { ++slots[i].iterations; });
  for_each_bit(leaving, [&](std::uint32_t i) {
    Slot& slot = slots[i];
    slot.leaving_frame = slot.frame;
    slot.leaving_gain = slot.gain;
    if (!batch.outcomes) return;
    store_outcome(batch.outcomes[slot.frame],
                  {slot.unsatisfied == 0, slot.iterations, slot.unsatisfied, slot.nans});
  });
  return leaving;
}

// One block, with a thread for each bundle.
__global__ void __launch_bounds__(kMostBundles)
    schedule(const LdpcRules rules, const SlotState state, const Batch batch,
             std::uint64_t available) {
  __shared__ unsigned long long next_frame;
  __shared__ unsigned long long first_unfinished;
  if (threadIdx.x == 0) {
    next_frame = state.counters->next_frame;
    first_unfinished = available;
  }
  __syncthreads();

  const std::uint32_t bundle = threadIdx.x;
  Slot* const slots = state.slots + bundle * kBundleSlots;
  const BundleFlags before = state.flags[bundle];
  const std::uint32_t leaving = retire(rules, batch, before, slots);
  const std::uint32_t staying = before.active & ~leaving;

  const std::uint32_t open =
      min(state.open_slots - min(state.open_slots, bundle * kBundleSlots), kBundleSlots);
  const std::uint32_t vacant = ((1U << open) - 1) & ~staying;
  std::uint64_t frame = atomicAdd(&next_frame, __popc(vacant));
  std::uint32_t fresh = 0;
  for_each_bit(vacant, [&](std::uint32_t i) {
    if (frame >= available) return;
    Slot& slot = slots[i];
    slot.frame = frame++;
    slot.gain = batch.format.gain;
    slot.iterations = slot.unsatisfied = slot.nans = 0;
    fresh |= 1U << i;
  });

  std::uint32_t last = 0;
  std::uint64_t oldest = available;
  for_each_bit(staying | fresh, [&](std::uint32_t i) {
    if (slots[i].iterations + 1 == rules.iterations) last |= 1U << i;
    oldest = min(oldest, slots[i].frame);
  });
  atomicMin(&first_unfinished, oldest);
  state.leaving[bundle] = static_cast<std::uint8_t>(leaving);
  state.flags[bundle] = {.unsettled = 0,
                         .active = static_cast<std::uint8_t>(staying | fresh),
                         .fresh = static_cast<std::uint8_t>(fresh),
                         .last = static_cast<std::uint8_t>(last)};
  __syncthreads();
  if (threadIdx.x == 0) {
    *state.counters = {.first_unfinished = min(first_unfinished, next_frame),
                       .next_frame = min(static_cast<std::uint64_t>(next_frame), available)};
  }
}

// A block for each slot.
__global__ void __launch_bounds__(kGainThreads)
    find_gains(const StreamedPlan plan, const SlotState state, const Batch batch) {
  if ((state.flags[blockIdx.x / kBundleSlots].fresh >> (blockIdx.x % kBundleSlots) & 1) == 0)
    return;
  Slot& slot = state.slots[blockIdx.x];
  const float gain = automatic_gain(batch.format, batch.input[slot.frame], plan.sent);
  if (threadIdx.x == 0) slot.gain = gain;
}

// One variable's part in a frame's leaving and entering. Whole warps take part.
class VariableExchange {
 public:
  __device__ VariableExchange(const StreamedPlan& plan, const SlotState& state, const Batch& batch,
                              std::uint32_t variable)
      : state_(state),
        batch_(batch),
        variable_(variable),
        words_(static_cast<std::uint32_t>(ceil_div(plan.n, 32))),
        exists_(variable < plan.n),
        source_(exists_ ? plan.sources[variable] : kNotSent) {}

  template <class Storage>
  __device__ void write_out(std::uint32_t slot_index, float posterior) const {
    const std::uint32_t ones = __ballot_sync(kWholeWarp, exists_ && posterior < 0);
    if (!exists_) return;
    if (variable_ % 32 == 0) {
      state_.decisions[std::size_t{slot_index} * words_ + variable_ / 32] = __brev(ones);
    }
    if (posterior != 0 && !batch_.soft && !batch_.extrinsic) return;

    const Slot& slot = state_.slots[slot_index];
    const std::uint64_t frame = slot.leaving_frame;
    posterior = fminf(fmaxf(posterior, -kLargestPosterior), kLargestPosterior);
    if (posterior == 0 && batch_.outcomes) batch_.outcomes[frame]->ok = false;
    if (batch_.soft) batch_.soft[frame][variable_] = posterior * kLn2;
    if (batch_.extrinsic && source_ != kNotSent) {
      const float prior =
          read_prior(batch_.format, batch_.input[frame], source_, slot.leaving_gain).llr;
      const float as_stored = Storage::widen(Storage::narrow({prior, 0})).x;
      batch_.extrinsic[frame][source_] = (posterior - as_stored) * kLn2;
    }
  }

  __device__ float read_in(std::uint32_t slot_index) const {
    Slot& slot = state_.slots[slot_index];
    const Prior prior = read_prior(batch_.format, batch_.input[slot.frame], source_, slot.gain);
    if (prior.was_nan) atomicAdd(&slot.nans, 1);
    return prior.llr;
  }

  __device__ bool exists() const { return exists_; }

 private:
  const SlotState& state_;
  const Batch& batch_;
  std::uint32_t variable_;
  std::uint32_t words_;
  bool exists_;
  std::int32_t source_;
};

// Leaving and entering share one pass, as both touch the same sectors.
template <class Storage>
__global__ void __launch_bounds__(kThreads)
    exchange_posteriors(const __grid_constant__ StreamedPlan plan,
                        const __grid_constant__ SlotState state,
                        const __grid_constant__ Batch batch) {
  using Values = typename Storage::Values;
  const std::uint32_t variable = blockIdx.x * kThreads + threadIdx.x;
  const VariableExchange exchange(plan, state, batch, variable);

  const auto changes_in = [&](std::uint32_t bundle) {
    return state.leaving[bundle] | state.flags[bundle].fresh;
  };
  for_each_changed_bundle(state, changes_in, [&](std::uint32_t bundle) {
    const std::uint32_t leaving = state.leaving[bundle];
    const std::uint32_t fresh = state.flags[bundle].fresh;
    const Column<Values> posteriors(state.posteriors, state.bundles, bundle);
    const Bundle<Values> old = exchange.exists() ? posteriors[variable] : Bundle<Values>{};

    float entering[kBundleSlots] = {};
#pragma unroll
    for (std::uint32_t i = 0; i < kBundleSlots; ++i) {
      if ((fresh >> i & 1) != 0) entering[i] = exchange.read_in(bundle * kBundleSlots + i);
    }
#pragma unroll
    for (std::uint32_t i = 0; i < kBundleSlots; ++i) {
      if ((leaving >> i & 1) == 0) continue;
      const float2 pair = Storage::widen(old.pairs[i / 2]);
      exchange.write_out<Storage>(bundle * kBundleSlots + i, i % 2 == 0 ? pair.x : pair.y);
    }
    if (fresh == 0 || !exchange.exists()) return;

    const auto merged = [&](Bundle<Values> values) {
#pragma unroll
      for (int pair = 0; pair < kPairs; ++pair) {
        const Values added = Storage::narrow({entering[2 * pair], entering[2 * pair + 1]});
        values.pairs[pair] = Storage::merge(values.pairs[pair], added, marks_of(fresh, pair));
      }
      return values;
    };
    posteriors[variable] = merged(old);
    if (!plan.rules.flooding) return;
    const Column<Values> priors(state.priors, state.bundles, bundle);
    priors[variable] = merged(priors[variable]);
  });
}

__global__ void __launch_bounds__(kThreads)
    load_syndromes(const StreamedPlan plan, const SlotState state, const Batch batch) {
  const std::size_t check = blockIdx.x * kThreads + threadIdx.x;
  const std::uint32_t row = check < plan.m ? plan.checks.nodes[check] : 0;
  const auto fresh_in = [&](std::uint32_t bundle) { return state.flags[bundle].fresh; };
  for_each_changed_bundle(state, fresh_in, [&](std::uint32_t bundle) {
    if (check >= plan.m) return;
    std::uint8_t& stored = state.syndromes[check * state.bundles + bundle];
    std::uint32_t bits = stored & ~fresh_in(bundle);
    for_each_bit(fresh_in(bundle), [&](std::uint32_t i) {
      const std::uint64_t frame = state.slots[bundle * kBundleSlots + i].frame;
      bits |= (get_bit(batch.syndromes[frame], row) ? 1U : 0U) << i;
    });
    stored = static_cast<std::uint8_t>(bits);
  });
}

// A thread for each byte of output.
__global__ void __launch_bounds__(kThreads)
    write_bits(const StreamedPlan plan, const SlotState state, const Batch batch) {
  const std::size_t byte = blockIdx.x * kThreads + threadIdx.x;
  const BitSelection selection = batch.selection;
  const auto leaving_in = [&](std::uint32_t bundle) { return state.leaving[bundle]; };
  for_each_changed_bundle(state, leaving_in, [&](std::uint32_t bundle) {
    if (byte >= batch.bits.stride) return;
    for_each_bit(leaving_in(bundle), [&](std::uint32_t i) {
      const std::uint32_t slot = bundle * kBundleSlots + i;
      const std::uint32_t* const words = state.decisions + slot * ceil_div(plan.n, 32);
      batch.bits[state.slots[slot].leaving_frame][byte] =
          pack_byte(byte, selection.count, [&](std::size_t index) {
            const std::size_t variable = selection[index];
            return (words[variable / 32] >> (31 - variable % 32) & 1) != 0;
          });
    });
  });
}

}  // namespace

void launch_refill(const StreamedPlan& plan, const SlotState& state, const Batch& batch,
                   std::uint64_t available, cudaStream_t stream) {
  const auto launch = [&](auto kernel, std::size_t items) {
    const dim3 grid(static_cast<unsigned>(ceil_div(items, kThreads)),
                    static_cast<unsigned>(ceil_div(state.bundles, kWarpSize)));
    kernel<<<grid, kThreads, 0, stream>>>(plan, state, batch);
  };
  schedule<<<1, state.bundles, 0, stream>>>(plan.rules, state, batch, available);
  if (batch.format.auto_scale) {
    find_gains<<<state.open_slots, kGainThreads, 0, stream>>>(plan, state, batch);
  }
  launch(plan.compact ? exchange_posteriors<CompactStorage> : exchange_posteriors<FloatStorage>,
         plan.n);
  if (batch.syndromes) launch(load_syndromes, plan.m);
  if (batch.bits) launch(write_bits, batch.bits.stride);
}

}  // namespace parifold::cuda
