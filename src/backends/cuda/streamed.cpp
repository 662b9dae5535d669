#include "backends/cuda/streamed.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device.hpp"
#include "core/errors.hpp"

namespace parifold::cuda {
namespace {

// A warp reads this many slots of one node at once, which is what brings the memory to its limit.
constexpr std::size_t kWarpSlots = 256;
// With fewer edges than this in a step, the gaps between launches show.
constexpr std::size_t kEdgesForAStep = std::size_t{1} << 28;

// Rows start on the boundaries of sectors and, if they are long, of cache lines.
std::size_t padded(std::size_t slots) {
  return slots <= 64 ? std::bit_ceil(std::max<std::size_t>(slots, kBundleSlots))
                     : round_up(slots, 64);
}

class StreamedKernel : public SlotKernel {
 public:
  StreamedKernel(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options)
      : device_(device),
        tables_(device),
        memory_(device),
        plan_{.rules = plan.rules,
              .compact = options.precision == Precision::automatic,
              .n = plan.n,
              .m = plan.m,
              .sent = plan.sent,
              .multiprocessors =
                  static_cast<std::uint32_t>(attribute(cudaDevAttrMultiProcessorCount)),
              .checks = upload(plan.checks),
              .variables = upload(plan.variables),
              .sources = tables_.upload(plan.sources)},
        layers_(plan.layers),
        edges_(plan.edges),
        most_slots_(std::min<std::size_t>(
            round_up(std::max<std::size_t>(kEdgesForAStep / (edges_ + plan.n), 1), kWarpSlots),
            std::size_t{kMostBundles} * kBundleSlots)) {
    if (options.frames_in_flight > 0) most_slots_ = std::min(most_slots_, options.frames_in_flight);
    most_slots_ = fitted_to_memory(most_slots_);
    check(probe_streamed_kernels(), "load the kernel");
  }

  std::string name() const override { return kStreamed; }
  std::size_t frames_in_flight() const override { return most_slots_; }
  const std::uint64_t* progress() const override { return &state_.counters->first_unfinished; }

  std::size_t begin(Queue queue, std::size_t frames) override {
    std::size_t slots = std::min(frames, most_slots_);
    if (padded(slots) > allocated_slots_) {
      memory_.release();
      allocated_slots_ = 0;
      // Others may have taken memory since the decoder was built.
      if (const std::size_t fitted = fitted_to_memory(slots); fitted < slots) {
        most_slots_ = slots = fitted;
      }
      allocate(padded(slots), queue);
    }
    state_.open_slots = static_cast<std::uint32_t>(slots);
    state_.bundles = static_cast<std::uint32_t>(padded(slots) / kBundleSlots);
    check(cudaMemsetAsync(state_.flags, 0, state_.bundles * sizeof(BundleFlags), stream_of(queue)),
          "empty the slots");
    check(cudaMemsetAsync(state_.counters, 0, sizeof(Counters), stream_of(queue)),
          "empty the slots");
    // A batch without syndromes loads none, and needs them all to be zero.
    check(cudaMemsetAsync(state_.syndromes, 0, std::size_t{state_.bundles} * plan_.m,
                          stream_of(queue)),
          "empty the slots");
    started_ = false;
    return slots;
  }

  void step(Queue queue, const Batch& batch, std::size_t available) override {
    cudaStream_t stream = stream_of(queue);
    if (std::exchange(started_, true)) {
      for (const Layer& layer : layers_) launch_check_updates(plan_, state_, layer, stream);
      if (plan_.rules.flooding) launch_variable_updates(plan_, state_, stream);
      launch_final_count(plan_, state_, stream);
    }
    launch_refill(plan_, state_, batch, available, stream);
    check(cudaGetLastError(), "launch the kernel");
  }

 private:
  StreamedPlan::Side upload(const NodeTable& table) {
    return {.groups = tables_.upload(table.groups),
            .nodes = tables_.upload(table.nodes),
            .links = tables_.upload(table.links),
            .group_count = static_cast<std::uint32_t>(table.groups.size())};
  }

  std::size_t posterior_bytes() const { return std::size_t{plan_.n} * (plan_.compact ? 2 : 4); }
  std::size_t message_bytes() const { return edges_ * (plan_.compact ? 1 : 4); }

  std::size_t fitted_to_memory(std::size_t slots) const {
    const std::size_t slot_bytes = (plan_.rules.flooding ? 2 : 1) * posterior_bytes() +
                                   message_bytes() + (plan_.n + plan_.m) / 8 + sizeof(Slot);
    // Frames from the host also need a place to wait.
    const std::size_t waiting_bytes = 2 * sizeof(float) * plan_.n;
    const std::size_t free = device_.free_bytes() / 8 * 7;
    const auto needed = [&] { return padded(slots) * slot_bytes + slots * waiting_bytes; };
    while (slots > 1 && needed() > free)
      slots = padded(slots) > 64 ? padded(slots) - 64 : slots / 2;
    if (needed() > free) {
      fail_device("cuda: this code needs {} MB of device memory, and {} MB is free", needed() >> 20,
                  free >> 20);
    }
    return slots;
  }

  void allocate(std::size_t slots, Queue queue) {
    const std::size_t bundles = slots / kBundleSlots;
    state_.posteriors = memory_.zeros<std::byte>(slots * posterior_bytes(), queue);
    state_.priors =
        plan_.rules.flooding ? memory_.zeros<std::byte>(slots * posterior_bytes(), queue) : nullptr;
    state_.messages = memory_.zeros<std::byte>(slots * message_bytes(), queue);
    state_.syndromes = memory_.zeros<std::uint8_t>(bundles * plan_.m, queue);
    state_.flags = memory_.zeros<BundleFlags>(bundles, queue);
    state_.leaving = memory_.zeros<std::uint8_t>(bundles, queue);
    state_.slots = memory_.zeros<Slot>(slots, queue);
    state_.decisions = memory_.zeros<std::uint32_t>(slots * ceil_div(plan_.n, 32), queue);
    state_.counters = memory_.zeros<Counters>(1, queue);
    allocated_slots_ = slots;
  }

  Accelerator& device_;
  Allocations tables_;
  Allocations memory_;
  StreamedPlan plan_;
  std::vector<Layer> layers_;
  std::size_t edges_;
  std::size_t most_slots_;
  std::size_t allocated_slots_ = 0;
  SlotState state_{};
  bool started_ = false;
};

}  // namespace

std::unique_ptr<SlotKernel> make_streamed_kernel(Accelerator& device, const LdpcPlan& plan,
                                                 const DecoderOptions& options) {
  return std::make_unique<StreamedKernel>(device, plan, options);
}

}  // namespace parifold::cuda
