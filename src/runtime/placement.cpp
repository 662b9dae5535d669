#include "runtime/placement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "backends/frame_limit.hpp"
#include "backends/osd/osd.hpp"
#include "codes/code_access.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold {
namespace {

int worker_count(const DecoderOptions& options, std::size_t cards) {
  const std::size_t count =
      options.threads > 0 ? static_cast<std::size_t>(options.threads) : usable_cores();
  return static_cast<int>(FrameLimit(options).cap(std::max<std::size_t>(count / cards, 1)));
}

}  // namespace

Placement::Placement(DeviceId id, DecoderOptions options, std::size_t cards)
    : id(id),
      options(std::move(options)),
      device(id.backend->open_device(id.index)),
      threads_(worker_count(this->options, cards)),
      engine_(device, threads_, this->options.frames_in_flight) {}

Objection Placement::objection_of(const KernelType& type, const Plan& plan) {
  const ActiveDevice active(*device);
  return type.objection_to({plan, *device, threads_});
}

const KernelType& Placement::choose_type(const Plan& plan) {
  const bool is_named = options.kernel != "auto";
  std::vector<std::string_view> names;
  for (const KernelType& type : id.backend->kernels) {
    if (type.takes(plan.kind)) names.push_back(type.name);
    if (!type.takes(plan.kind) || (is_named && type.name != options.kernel)) continue;
    const Objection objection = objection_of(type, plan);
    if (objection.reason.empty() || (is_named && objection.is_advice)) return type;
    if (is_named) refuse("the kernel {} cannot decode this: {}", type.name, objection.reason);
  }
  // Each back end has a kernel for every other plan.
  if (!is_named)
    fail_device("{} does not have relay; use cuda or cpu, or the algorithm sum-product with OSD",
                id.backend->name);
  refuse("{} has no kernel '{}'; it has {}", id.backend->name, options.kernel,
         fmt::join(names, " and "));
}

const ChosenKernel& Placement::choose_for_matrix(const Plan& plan) {
  const KernelType& type = choose_type(plan);
  const ActiveDevice active(*device);
  const KernelRequest request{plan, *device, threads_};
  std::unique_ptr<MatrixKernel> kernel = type.for_matrix(request);
  if (options.osd) kernel = with_osd(std::move(kernel), id.backend->make_osd(request), request);
  return for_matrix_ = {&type, std::move(kernel)};
}

const ChosenKernel& Placement::choose_for(const CodeBlock& block) {
  if (const auto known = for_blocks_.find(block.ldpc); known != for_blocks_.end())
    return known->second;
  const Plan plan(block, options);
  const KernelType& type = choose_type(plan);
  const ActiveDevice active(*device);
  const KernelRequest request{plan, *device, threads_};
  const auto make = [&]() -> std::shared_ptr<Kernel> {
    if (is_turbo(plan.kind)) return type.for_turbo_blocks(plan.kind)(request);
    if (type.for_ldpc_blocks == nullptr || plan.relays())
      return blocks_through_matrix(plan, type.for_matrix(request), id.backend->make_stages(request),
                                   make_block_osd(request));
    for (const auto& [matrix, chosen] : for_blocks_) {
      if (chosen.type == &type) return chosen.kernel;
    }
    return type.for_ldpc_blocks(request);
  };
  return for_blocks_.emplace(block.ldpc, ChosenKernel{&type, make()}).first->second;
}

void Placement::get_ready(std::span<const CodeBlock> samples, const CallLimits& limits) {
  const auto kernel_of = [&](const CodeBlock& block) -> BlockKernel& {
    return static_cast<BlockKernel&>(*choose_for(block).kernel);
  };
  for (const CodeBlock& block : samples) engine_.load_tables(block, kernel_of(block));
  if (limits.frames == 0) return;
  threads_.start();
  const CodeBlock& largest = *std::ranges::max_element(samples, {}, &CodeBlock::variables);
  kernel_of(largest).reserve(limits, samples);
  engine_.reserve(limits, kernel_of(largest), largest);
}

std::vector<std::unique_ptr<Placement>> place(const DecoderOptions& options,
                                              const std::function<void(Placement&)>& prepare) {
  if (options.threads < 0 || options.threads > ThreadPool::kMostThreads) {
    refuse("threads must be from 0 (one for each core) to {}, not {}", ThreadPool::kMostThreads,
           options.threads);
  }
  const auto ready_on = [&](const std::vector<DeviceId>& ids) {
    std::vector<std::unique_ptr<Placement>> cards;
    cards.reserve(ids.size());
    for (const DeviceId id : ids)
      cards.push_back(std::make_unique<Placement>(id, options, ids.size()));
    require_alike(ids);
    for (const auto& card : cards) prepare(*card);
    return cards;
  };
  if (options.device != "auto") return ready_on(devices_named(options.device));

  PassedOver passed_over;
  // A back end is not even loaded if an earlier one serves.
  for (const Backend* const backend : backends()) {
    passed_over.add_if_faulty(*backend);
    for (const int index : backend->automatic_devices()) {
      const DeviceId id{backend, index};
      try {
        auto cards = ready_on({id});
        cards.front()->warning = passed_over.warning(id.name());
        return cards;
      } catch (const DeviceError& error) {
        passed_over.add(id.name(), error.what());
      }
    }
  }
  fail_device("no device can decode this, as {}", passed_over.reasons());
}

std::vector<KernelInfo> list_kernels(const Code& code, const DecoderOptions& options) {
  const CodeModel& model = model_of(code);
  const Plan plan = model.kind() == CodeKind::matrix
                        ? Plan(model.ldpc(), options)
                        : Plan(model.layout()->blocks.front(), options);
  std::vector<DeviceInfo> listed = {{.name = options.device, .description = {}}};
  if (options.device == "auto") listed = devices();
  DecoderOptions unforced = options;
  unforced.kernel = "auto";
  std::vector<KernelInfo> kernels;
  for (const DeviceInfo& device : listed) {
    if (!device.available) continue;
    Placement placement(devices_named(device.name).front(), unforced);
    bool has_chosen = false;
    for (const KernelType& type : placement.id.backend->kernels) {
      const Objection objection = placement.objection_of(type, plan);
      const bool is_chosen = objection.reason.empty() && !std::exchange(has_chosen, true);
      kernels.push_back({placement.id.name(), std::string(type.name),
                         objection.is_advice ? "" : objection.reason, is_chosen});
    }
  }
  return kernels;
}

}  // namespace parifold
