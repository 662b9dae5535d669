#include "backends/cuda/streamed/streamed.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/device/device.hpp"
#include "backends/cuda/rules/degrees.hpp"
#include "plan/ldpc/chains.hpp"
#include "plan/ldpc/revisits.hpp"
#include "plan/ldpc/tie_break.hpp"

namespace parifold::cuda {
namespace {

static_assert(StreamedKernel::kMostLanes == std::size_t{kMostVectors} * kVectorLanes);

// With more, a multiprocessor holds too few checks to keep the memory busy.
std::uint32_t widest_degree() {
  constexpr std::uint32_t kMost = 32 * kWideWarps;
  const auto bytes = static_cast<std::uint32_t>(shared_bytes_for_a_block());
  return std::min(kMost, bytes / kWideRowBytes);
}

// Each launch takes a while to fill the card, and to drain it. Where there are many, or they
// are of chains, the lanes go through them in two halves, each of which fills the other's gaps.
bool suits_halves(const LdpcPlan& plan, const Chains& chains) {
  return !chains.layers.empty() || plan.layers.size() >= 24;
}

std::vector<std::uint32_t> places_of_checks(const LdpcPlan& plan) {
  std::vector<std::uint32_t> places(plan.m);
  for (std::uint32_t place = 0; place < plan.m; ++place) places[plan.checks.nodes[place]] = place;
  return places;
}

class CudaStreamedKernel : public StreamedKernel {
 public:
  CudaStreamedKernel(Device& device, const LdpcPlan& plan, const Chains& chains,
                     const DecoderOptions& options)
      : StreamedKernel(device, plan, options,
                       (2 * std::size_t{plan.n} + plan.m) / 8 + sizeof(LaneRecord),
                       suits_halves(plan, chains) ? 2 : 1),
        device_(device),
        has_halves_(suits_halves(plan, chains)),
        plan_{.rules = plan.rules,
              .compact = is_compact_,
              .n = plan.n,
              .m = plan.m,
              .edges = plan.edges,
              .sent = plan.sent,
              .multiprocessors =
                  static_cast<std::uint32_t>(attribute(cudaDevAttrMultiProcessorCount)),
              .checks = checks_,
              .variables = variables_,
              .check_places = tables_.upload(places_of_checks(plan)),
              .chains = tables_.upload(chains.groups),
              .sources = sources_,
              .ends_in_leaf = nullptr,
              .leaf_edges = nullptr,
              .widest_degree = widest_degree(),
              .wide_edges = nullptr,
              .tests_signs = false} {
    list_launches(plan, chains);
    upload_leaves(plan, chains);
    upload_wide_edges(plan);
    check(prepare_wide_checks(plan_), "load the kernel");
  }

 private:
  const std::uint64_t* progress() const override { return &state_.counters->first_unfinished; }

  void empty_lanes(Queue queue, std::uint32_t lanes, std::uint32_t open_lanes) override {
    state_.open_lanes = open_lanes;
    state_.vectors = lanes / kVectorLanes;
    device_.clear(queue, state_.flags, state_.vectors * sizeof(VectorFlags));
    device_.clear(queue, state_.counters, sizeof(Counters));
    // A batch without syndromes loads none, and needs them all to be zero.
    device_.clear(queue, state_.syndromes, std::size_t{state_.vectors} * plan_.m);
  }

  void iterate(Queue queue, const Batch& batch, const StreamedStep& step) override {
    // A short code's steps are too brief for two more launches.
    if (std::exchange(has_refilled_, false) && step.available == batch.frames &&
        plan_.n > kLongestShortCode)
      launch_compaction(plan_, state_, batch.frames, splits(), stream_of(queue));
    update_checks(queue, step.is_open);
    if (rules_.flooding) launch_variable_updates(plan_, state_, stream_of(queue));
    if (!step.may_end_frames) return;
    if (plan_.tests_signs) launch_sign_test(plan_, state_, step.is_open, stream_of(queue));
    launch_final_count(plan_, state_, stream_of(queue));
  }

  void refill(Queue queue, const Batch& batch, const StreamedStep& step) override {
    has_refilled_ = step.is_open;
    launch_refill(plan_, state_, batch, step, stream_of(queue));
    check(cudaGetLastError(), "launch the kernel");
  }

  void break_ties(Queue queue, const Batch& /*batch*/) override {
    launch_tie_breaks(plan_, state_, stream_of(queue));
  }

  // Where a check's edges are while it is updated.
  enum class Hold : std::uint8_t { registers, shared_memory, device_memory };

  Hold hold_of(std::uint32_t degree) const {
    if (!plan_.compact || degree > plan_.widest_degree) return Hold::device_memory;
    return degree > kMostInRegisters ? Hold::shared_memory : Hold::registers;
  }

  struct Launch {
    decltype(&launch_check_updates) start;
    Layer layer;
  };

  void list_launches(const LdpcPlan& plan, const Chains& chains) {
    for (const Layer& layer : chains.layers)
      launches_.push_back({chains.are_stars ? launch_stars : launch_chains, layer});
    const auto degree_of = [&](std::uint32_t group) { return plan.checks.groups[group].degree; };
    const auto kind_of = [&](std::uint32_t degree) { return hold_of(degree); };
    for (const Layer& layer : plan.layers) {
      for (const Layer& run : cut_into_launches(layer, degree_of, kind_of)) {
        const bool is_wide = hold_of(run.largest_degree) == Hold::shared_memory;
        launches_.push_back({is_wide ? launch_wide_checks : launch_check_updates, run});
      }
    }
  }

  bool splits() const { return has_halves_ && state_.vectors >= 32; }

  void update_checks(Queue queue, bool is_open) {
    const std::uint32_t half = splits() ? state_.vectors / 16 * 8 : state_.vectors;
    if (splits()) hand_over(queue, *side_queue_);
    bool starts_early = false;
    for (const auto& [start, layer] : launches_) {
      start(plan_, state_, {layer, 0, half, starts_early, is_open}, stream_of(queue));
      if (splits())
        start(plan_, state_, {layer, half, state_.vectors - half, starts_early, is_open},
              stream_of(*side_queue_));
      starts_early = layers_may_overlap_;
    }
    if (splits()) hand_over(*side_queue_, queue);
  }

  void hand_over(Queue from, Queue to) {
    device_.record(from, *handed_over_);
    device_.hold_until(to, *handed_over_);
  }

  void upload_leaves(const LdpcPlan& plan, const Chains& chains) {
    std::vector<std::uint8_t> ends_in_leaf(plan.checks.groups.size());
    std::vector<std::uint32_t> edges(plan.n, kNoLeaf);
    for (const std::uint32_t index : plan.groups_with_leaves) {
      const NodeGroup group = plan.checks.groups[index];
      if (hold_of(group.degree) != Hold::registers) continue;
      ends_in_leaf[index] = 1;
      const std::uint32_t end = group.first_link + group.degree * group.count;
      for (std::uint32_t edge = end - group.count; edge < end; ++edge)
        edges[plan.checks.links[edge]] = edge;
    }
    for (const ChainGroup& group : chains.groups) {
      for (std::uint32_t check = 0; check + (chains.are_stars ? 0 : 1) < group.length; ++check) {
        for (std::uint32_t member = 0; member < group.first.count; ++member) {
          const std::uint32_t edge = edge_in_chain(group, check, group.first.degree - 1, member);
          edges[plan.checks.links[edge]] = edge;
        }
      }
    }
    plan_.ends_in_leaf = tables_.upload(ends_in_leaf);
    plan_.leaf_edges = tables_.upload(edges);
  }

  void upload_wide_edges(const LdpcPlan& plan) {
    const auto is_wide = [&](const NodeGroup& group) {
      return hold_of(group.degree) == Hold::shared_memory;
    };
    if (std::ranges::none_of(plan.checks.groups, is_wide)) return;
    const std::size_t cache_bytes = attribute(cudaDevAttrL2CacheSize) / 4;
    const std::vector<std::uint32_t> waits = waits_of(plan);
    const std::vector<bool> is_kept =
        soonest_revisits(waits, cache_bytes / (2 * frames_in_flight()));
    const std::vector<bool> is_last = last_visits(waits);
    std::vector<WideEdges> masks(std::size_t{plan.m} * kWideWarps);
    for (const NodeGroup& group : plan.checks.groups | std::views::filter(is_wide)) {
      for (std::uint32_t link = 0; link < group.degree * group.count; ++link) {
        const std::size_t check = group.first_node + link % group.count;
        const std::uint32_t j = link / group.count;
        WideEdges& own = masks[check * kWideWarps + j % kWideWarps];
        if (is_kept[group.first_link + link]) own.are_kept |= 1U << j / kWideWarps;
        if (is_last[group.first_link + link]) own.are_last |= 1U << j / kWideWarps;
      }
    }
    plan_.wide_edges = tables_.upload(masks);
    plan_.tests_signs = !rules_.flooding && std::ranges::all_of(plan.checks.groups, is_wide);
  }

  void allocate(Queue queue, std::size_t lanes) override {
    const std::size_t vectors = lanes / kVectorLanes;
    state_.posteriors = posteriors_;
    state_.priors = priors_;
    state_.messages = messages_;
    state_.syndromes = memory_.zeros<std::uint8_t>(vectors * plan_.m, queue);
    if (plan_.tests_signs)
      state_.signs = memory_.zeros<std::uint8_t>(round_up(vectors, kSignVectors) * plan_.n, queue);
    state_.flags = memory_.zeros<VectorFlags>(vectors, queue);
    state_.leaving = memory_.zeros<std::uint8_t>(vectors, queue);
    state_.lanes = memory_.zeros<LaneRecord>(lanes, queue);
    state_.decisions = memory_.zeros<std::uint32_t>(lanes * ceil_div(plan_.n, 32), queue);
    state_.moves_from = memory_.zeros<std::uint32_t>(lanes, queue);
    state_.ties = memory_.zeros<Tie>(lanes, queue);
    state_.counters = memory_.zeros<Counters>(1, queue);
  }

  Device& device_;
  bool has_halves_;
  bool has_refilled_ = false;
  StreamedPlan plan_;
  // The layers, cut where their checks need another kernel.
  std::vector<Launch> launches_;
  bool layers_may_overlap_ = runs_sm_90_code();
  std::shared_ptr<Queue> side_queue_ = device_.make_queue();
  std::shared_ptr<Event> handed_over_ = device_.make_event();
  StreamedState state_{};
};

}  // namespace

std::unique_ptr<MatrixKernel> make_streamed_kernel(const KernelRequest& request) {
  const LdpcPlan& plan = *request.plan.matrix();
  const DecoderOptions& options = request.plan.options;
  auto chained = with_paths(plan, options.precision);
  if (!chained) chained = with_stars(plan, options.precision);
  return std::make_unique<CudaStreamedKernel>(request.device, chained ? chained->plan : plan,
                                              chained ? chained->chains : Chains{}, options);
}

}  // namespace parifold::cuda
