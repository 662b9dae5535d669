#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "backends/gpu/streamed_kernel.hpp"
#include "backends/opencl/device/function.hpp"
#include "backends/opencl/opencl.hpp"
#include "plan/ldpc/chains.hpp"

namespace parifold::opencl {
namespace {

constexpr std::size_t kScheduleItems = 256;
constexpr std::size_t kFitItems = 256;

bool has_unchecked_variables(const LdpcPlan& plan) {
  std::vector<bool> checked(plan.n);
  for (const std::uint32_t variable : std::span(plan.checks.links).first(plan.edges))
    checked[variable] = true;
  return std::ranges::count(checked, false) != 0;
}

class OpenClStreamedKernel : public StreamedKernel {
 public:
  OpenClStreamedKernel(OpenClDevice& device, const LdpcPlan& plan, const Chains& chains,
                       const DecoderOptions& options)
      : StreamedKernel(device, plan, options, plan.m + sizeof(StreamedLane) + UNSETTLED_COPIES),
        device_(device),
        facts_{.rules = rules_of(plan.rules),
               .n = plan.n,
               .m = plan.m,
               .sent = plan.sent,
               .lanes = 0,
               .open_lanes = 0},
        layers_(plan.layers),
        chains_(tables_.upload(chains.groups)),
        has_unchecked_variables_(has_unchecked_variables(plan)),
        iteration_(build_program(device, "backends/opencl/streamed/streamed_iteration.cl",
                                 fmt::format("-DWIDTH=4 -DCOMPACT={:d} {}", is_compact_,
                                             options_for(rules_.check_rule)))),
        refill_(build_program(device, "backends/opencl/streamed/streamed_refill.cl",
                              fmt::format("-DCOMPACT={:d}", is_compact_))) {
    list_chain_launches(chains);
  }

 private:
  // Each degree has its own kernel.
  void list_chain_launches(const Chains& chains) {
    const auto degree_of = [&](std::uint32_t group) { return chains.groups[group].first.degree; };
    for (const Layer& layer : chains.layers) {
      for (const Layer& run : cut_into_launches(layer, degree_of, std::identity())) {
        chain_launches_.push_back(run);
        const std::uint32_t degree = run.largest_degree;
        if (update_chains_.contains(degree)) continue;
        const std::string options =
            fmt::format("-DWIDTH=2 -DCOMPACT=1 {} -DDEGREE={} -DLONGEST={}",
                        options_for(rules_.check_rule), degree, longest_chain_of(degree));
        update_chains_.try_emplace(
            degree, device_,
            build_program(device_, "backends/opencl/streamed/streamed_chains.cl", options),
            "update_chains");
      }
    }
  }

  const std::uint64_t* progress() const override { return &counters_->first_unfinished; }

  void empty_lanes(Queue queue, std::uint32_t lanes, std::uint32_t open_lanes) override {
    facts_.lanes = lanes;
    facts_.open_lanes = open_lanes;
    device_.clear(queue, flags_, lanes);
    device_.clear(queue, counters_, sizeof *counters_);
  }

  void allocate(Queue queue, std::size_t lanes) override {
    syndromes_ = memory_.zeros<std::uint8_t>(lanes * facts_.m, queue);
    flags_ = memory_.zeros<std::uint8_t>(lanes, queue);
    unsettled_ = memory_.zeros<std::uint8_t>(lanes * UNSETTLED_COPIES, queue);
    lists_ = memory_.zeros<std::uint32_t>(2 * lanes, queue);
    lanes_ = memory_.zeros<StreamedLane>(lanes, queue);
    counters_ = memory_.zeros<StreamedCounters>(1, queue);
  }

  std::size_t items_for(std::size_t groups) const {
    return groups * GROUP_WORKERS * facts_.lanes / VECTOR_LANES;
  }
  // For kernels that mostly find little to do, and otherwise loop.
  std::size_t items_to_fill() const {
    return device_.limits().compute_units * (device_.limits().is_gpu ? 2048 : 128);
  }

  void iterate(Queue queue, const Batch& batch, const StreamedStep& step) override {
    const std::uint8_t* const syndromes = batch.syndromes ? syndromes_ : nullptr;
    std::uint8_t* const unsettled = step.is_open && rules_.early_stop ? unsettled_ : nullptr;
    for (const auto& [first_group, groups, degree] : chain_launches_) {
      update_chains_.at(degree).launch_items(
          queue, std::size_t{groups} * kGroupSize * facts_.lanes / 2, facts_, chains_, first_group,
          groups, checks_.links, posteriors_, messages_, syndromes, flags_, unsettled);
    }
    for (const Layer& layer : layers_) {
      Function& update =
          is_compact_ && layer.largest_degree <= 6 ? update_checks_up_to_6_ : update_any_checks_;
      update.launch_items(queue, items_for(layer.groups), facts_, checks_.groups, layer.first_group,
                          layer.groups, checks_.links, posteriors_, messages_, syndromes, flags_,
                          unsettled);
    }
    update_variables_.launch_items(
        queue, items_for(variables_.group_count), facts_, variables_.groups, variables_.group_count,
        variables_.nodes, variables_.links, posteriors_, priors_, messages_, flags_, unsettled);
    if (!step.may_end_frames) return;
    count_unsatisfied_.launch_items(
        queue, std::min(items_for(checks_.group_count), std::max(items_for(1), items_to_fill())),
        facts_, checks_.groups, checks_.group_count, checks_.links, posteriors_, syndromes, flags_,
        lanes_);
  }

  void refill(Queue queue, const Batch& batch, const StreamedStep& step) override {
    facts_.rules.iterations = rules_.limited_to(batch.iterations).iterations;
    if (!step.may_end_frames)
      return go_on_.launch_items(queue, facts_.open_lanes, facts_, lanes_, flags_);
    const auto for_each_run = [&](Function& function, std::size_t count, const auto&... arguments) {
      function.launch_items(
          queue, std::min(ceil_div(count, REFILL_RUN) * facts_.open_lanes, items_to_fill()), facts_,
          batch, lanes_, lists_, counters_, arguments...);
    };
    schedule_.launch(queue, 1, kScheduleItems, facts_, batch, std::uint64_t{step.available},
                     step.is_open ? 1U : 0U, lanes_, flags_, unsettled_, lists_, counters_);
    if (batch.bits) for_each_run(write_bits_, batch.selection.count, posteriors_);
    if (batch.soft || batch.extrinsic || has_unchecked_variables_)
      for_each_run(write_variables_, facts_.n, posteriors_, sources_);
    if (!step.is_open) return;
    fit_scales_.launch(
        queue, std::min<std::size_t>(facts_.open_lanes, ceil_div(items_to_fill(), kFitItems)),
        kFitItems, facts_, batch, lanes_, lists_, counters_);
    for_each_run(read_values_, facts_.n, posteriors_, priors_, sources_);
    if (batch.syndromes) for_each_run(read_syndromes_, facts_.m, syndromes_, checks_.nodes);
  }

  void break_ties(Queue queue, const Batch& batch) override {
    const std::uint8_t* const syndromes = batch.syndromes ? syndromes_ : nullptr;
    find_odd_checks_.launch_items(queue, round_up(items_to_fill(), facts_.open_lanes), facts_,
                                  checks_.groups, checks_.group_count, checks_.links, posteriors_,
                                  syndromes, flags_, lanes_);
    turn_decisions_.launch_items(queue, facts_.open_lanes, facts_, checks_.groups, checks_.links,
                                 posteriors_, flags_, lanes_);
  }

  OpenClDevice& device_;
  StreamedFacts facts_;
  std::vector<Layer> layers_;
  const ChainGroup* chains_;
  std::vector<Layer> chain_launches_;
  bool has_unchecked_variables_;

  cl_program iteration_;
  Function update_checks_up_to_6_{
      device_, iteration_,
      facts_.rules.flooding != 0 ? "flood_checks_up_to_6" : "update_checks_up_to_6"};
  // By degree.
  std::map<std::uint32_t, Function> update_chains_;
  Function update_any_checks_{device_, iteration_, "update_any_checks"};
  Function update_variables_{device_, iteration_, "update_variables"};
  Function count_unsatisfied_{device_, iteration_, "count_unsatisfied"};
  cl_program refill_;
  Function schedule_{device_, refill_, "schedule"};
  Function go_on_{device_, refill_, "go_on"};
  Function write_bits_{device_, refill_, "write_bits"};
  Function write_variables_{device_, refill_, "write_variables"};
  Function fit_scales_{device_, refill_, "fit_scales"};
  Function read_values_{device_, refill_, "read_values"};
  Function read_syndromes_{device_, refill_, "read_syndromes"};
  Function find_odd_checks_{device_, refill_, "find_odd_checks"};
  Function turn_decisions_{device_, refill_, "turn_decisions"};

  std::uint8_t* syndromes_ = nullptr;
  std::uint8_t* flags_ = nullptr;
  std::uint8_t* unsettled_ = nullptr;
  std::uint32_t* lists_ = nullptr;
  StreamedLane* lanes_ = nullptr;
  StreamedCounters* counters_ = nullptr;
};

}  // namespace

std::unique_ptr<MatrixKernel> make_streamed_kernel(const KernelRequest& request) {
  const LdpcPlan& plan = *request.plan.matrix();
  const DecoderOptions& options = request.plan.options;
  const auto chained = with_paths(plan, options.precision);
  return std::make_unique<OpenClStreamedKernel>(device_of(request), chained ? chained->plan : plan,
                                                chained ? chained->chains : Chains{}, options);
}

}  // namespace parifold::opencl
