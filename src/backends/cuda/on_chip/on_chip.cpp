#include "backends/cuda/on_chip/on_chip.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "backends/frame_limit.hpp"

namespace parifold::cuda {
namespace {

// For the kernel's own shared variables.
constexpr std::size_t kReservedBytes = 512;

std::size_t shared_bytes(const LdpcPlan& plan) {
  const std::size_t variable_arrays = plan.rules.flooding ? 2 : 1;
  return sizeof(float) * (variable_arrays * plan.n + plan.edges + 2 * plan.checks.groups.size());
}

std::size_t most_shared_bytes() { return shared_bytes_for_a_block() - kReservedBytes; }

class OnChipKernel : public MatrixKernel {
 public:
  OnChipKernel(Device& device, const LdpcPlan& plan, const DecoderOptions& options)
      : tables_(device),
        plan_{.rules = plan.rules,
              .n = plan.n,
              .edges = plan.edges,
              .sent = plan.sent,
              .layer_count = static_cast<std::uint32_t>(plan.layers.size()),
              .checks = upload(plan.checks),
              .variables = upload(plan.variables),
              .layers = tables_.upload(plan.layers),
              .sources = tables_.upload(plan.sources)},
        frames_in_a_word_(options.precision == Precision::automatic ? 2 : 1),
        function_(on_chip_function(plan.rules, frames_in_a_word_)),
        shared_bytes_(shared_bytes(plan)),
        limit_(options) {
    // The limit belongs to the function, which decoders of other codes share.
    check(cudaFuncSetAttribute(function_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(most_shared_bytes())),
          "load the kernel");
    threads_ = choose_threads(plan);
  }

  std::size_t frames_in_flight() const override {
    return limit_.cap(frames_in_a_word_ * resident_blocks_);
  }

  void decode(Queue queue, const Batch& batch) override {
    OnChipPlan plan = plan_;
    plan.rules = plan.rules.limited_to(batch.iterations);
    limit_.for_each_part(batch, [&](Batch part) {
      std::array<void*, 2> arguments = {&plan, &part};
      check(cudaLaunchKernel(function_,
                             static_cast<unsigned>(ceil_div(part.frames, frames_in_a_word_)),
                             threads_, arguments.data(), shared_bytes_, stream_of(queue)),
            "launch the kernel");
    });
  }

 private:
  OnChipPlan::OnChipSide upload(const NodeTable& table) {
    using Narrow = std::vector<std::uint16_t>;
    return {.groups = tables_.upload(table.groups),
            .nodes = tables_.upload(Narrow(table.nodes.begin(), table.nodes.end())),
            .links = tables_.upload(Narrow(table.links.begin(), table.links.end())),
            .group_count = static_cast<std::uint32_t>(table.groups.size())};
  }

  std::size_t blocks_per_multiprocessor(unsigned threads) const {
    int blocks = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function_,
                                                        static_cast<int>(threads), shared_bytes_),
          "size the kernel's launch");
    return static_cast<std::size_t>(std::max(blocks, 1));
  }

  // A warp takes a group. Small blocks wait least at barriers, so use the smallest that still
  // gives a multiprocessor all the threads it has registers for. Narrow layers leave some warps
  // idle, but a frame's input, test and output have work for them.
  unsigned choose_threads(const LdpcPlan& plan) {
    constexpr std::size_t kWarpsForInput = 8;
    const std::size_t widest_layer = std::ranges::max(plan.layers, {}, &Layer::groups).groups;
    const std::size_t to_fill =
        kMostOnChipThreads / kGroupSize / blocks_per_multiprocessor(kGroupSize);
    const auto threads = static_cast<unsigned>(
        std::clamp<std::size_t>(to_fill, 1, std::max(widest_layer, kWarpsForInput)) * kGroupSize);
    resident_blocks_ =
        blocks_per_multiprocessor(threads) * attribute(cudaDevAttrMultiProcessorCount);
    return threads;
  }

  Allocations tables_;
  OnChipPlan plan_;
  unsigned frames_in_a_word_;
  const void* function_;
  std::size_t shared_bytes_;
  FrameLimit limit_;
  std::size_t resident_blocks_ = 0;
  unsigned threads_ = 0;
};

}  // namespace

Objection objection_to_on_chip(const KernelRequest& request) {
  const LdpcPlan& plan = *request.plan.matrix();
  if (std::max({plan.n, plan.m, plan.edges}) <= 65536 && shared_bytes(plan) <= most_shared_bytes())
    return {};
  return {fmt::format("{} variables and {} edges are too many for its shared memory", plan.n,
                      plan.edges)};
}

std::unique_ptr<MatrixKernel> make_on_chip_kernel(const KernelRequest& request) {
  return std::make_unique<OnChipKernel>(request.device, *request.plan.matrix(),
                                        request.plan.options);
}

}  // namespace parifold::cuda
