// The kernels for a plain matrix.
#include "backends/frame_limit.hpp"
#include "backends/gpu/kernel_names.hpp"
#include "backends/opencl/opencl.hpp"
#include "backends/opencl/qc/launcher.hpp"
#include "backends/opencl/streamed/streamed.hpp"
#include "core/errors.hpp"

namespace parifold::opencl {
namespace {

class OpenClQcKernel : public OneShotKernel {
 public:
  OpenClQcKernel(Device& device, const LdpcPlan& plan, const DecoderOptions& options)
      : launcher_(device, plan.rules.check_rule),
        memory_(device),
        tables_(launcher_.upload(*plan.quasi_cyclic, plan.rules, plan.sent)),
        sources_(memory_.upload(plan.sources)),
        core_rows_(plan.core_checks / plan.quasi_cyclic->z),
        limit_(options),
        frames_in_flight_(limit_.cap(launcher_.frames_in_flight(tables_))) {}

  std::string name() const override { return kCirculantsInThreads; }
  std::size_t frames_in_flight() const override { return frames_in_flight_; }

  void launch(Queue queue, const Batch& batch) override {
    const OpenClQcCall call{
        .tested_rows = batch.wants_only_the_message() ? core_rows_ : tables_.facts.rows,
        .sources = sources_};
    limit_.for_each_part(batch,
                         [&](const Batch& part) { launcher_.launch(queue, tables_, part, call); });
  }

 private:
  OpenClQcLauncher launcher_;
  Allocations memory_;
  OpenClQcTables tables_;
  const std::int32_t* sources_;
  std::uint32_t core_rows_;
  FrameLimit limit_;
  std::size_t frames_in_flight_;
};

// With more block columns, local memory has room for too few lanes to keep a GPU busy.
bool suits_the_chip(const Device& device, const QuasiCyclic& matrix) {
  constexpr std::uint32_t kMostColumns = 256;
  return matrix.columns <= kMostColumns && OpenClQcLauncher::fits_on_chip(device, matrix);
}

}  // namespace

// The two round differently, so the choice never depends on a batch.
AnyKernel make_kernel(Accelerator& device, const LdpcPlan& plan, const DecoderOptions& options) {
  auto& own = static_cast<Device&>(device);
  const bool may_be_qc = plan.quasi_cyclic != nullptr && options.precision == Precision::automatic;
  const bool is_named = options.kernel == kCirculantsInThreads;
  if (is_named && !may_be_qc)
    refuse("{} takes a quasi-qc matrix, with the layered schedule and automatic precision",
           kCirculantsInThreads);
  if (is_named ||
      (options.kernel == "auto" && may_be_qc && suits_the_chip(own, *plan.quasi_cyclic)))
    return std::make_unique<OpenClQcKernel>(own, plan, options);
  return make_streamed_kernel(own, plan, options);
}

}  // namespace parifold::opencl
