// OpenCL 1.2 keeps no pointers in memory, so a kernel cannot follow a round's tables. Instead the
// host goes through them, and launches each stage for each segment.
#include <fmt/format.h>

#include "backends/opencl/device/function.hpp"
#include "backends/opencl/opencl.hpp"
#include "stages/pipeline.h"

namespace parifold::opencl {
namespace {

class OpenClStages : public StageRunner {
 public:
  OpenClStages(const OpenClDevice& device, int kind) {
    cl_program program = build_program(device, "backends/opencl/device/stages.cl",
                                       fmt::format("-DCODE_KIND={}", kind));
#define LOAD_STAGE(name, Room) functions_.emplace_back(device, program, "run_" #name);
    ALL_STAGES(LOAD_STAGE)
  }

  void run(Queue queue, const Round& round, std::uint32_t stages) override {
    constexpr std::size_t kItems = 128;
    for (std::size_t stage = 0; stage < functions_.size(); ++stage) {
      const bool is_for_frames = 1U << stage == STAGE(end_frame);
      for (const DeviceSegment& segment : round.segments) {
        const common::Segment& facts = segment.facts;
        if (((stages & facts.stages) >> stage & 1) == 0 ||
            (is_for_frames && facts.first_index != 0))
          continue;
        const DeviceJob& job = round.jobs[segment.job];
        const uint step = is_for_frames ? facts.blocks : 1;
        functions_[stage].launch(queue, facts.workspaces.count / step, kItems, job.batch, job.facts,
                                 facts, step, round.memory, job.harq, segment.places, segment.code,
                                 round.crcs);
      }
    }
  }

 private:
  std::vector<Function> functions_;
};

}  // namespace

std::unique_ptr<StageRunner> make_stages(const KernelRequest& request) {
  return std::make_unique<OpenClStages>(device_of(request),
                                        is_turbo(request.plan.kind) ? TURBO_BLOCK : LDPC_BLOCK);
}

}  // namespace parifold::opencl
