// The two kernels for any matrix.
#include "backends/cpu/cpu.hpp"
#include "backends/cpu/sparse/relay_worker.hpp"
#include "backends/cpu/sparse/sparse_worker.hpp"
#include "backends/host/workers.hpp"

namespace parifold::cpu {
namespace {

template <class T, class Worker>
class SparseKernel : public MatrixKernel {
 public:
  SparseKernel(const KernelRequest& request, const LdpcKernels<T>& loops, bool has_frames_in_lanes)
      : plan_(request.plan.matrix()),
        loops_(loops),
        threads_(request.threads),
        is_forced_(request.plan.options.kernel != "auto"),
        has_frames_in_lanes_(has_frames_in_lanes) {}

  std::size_t frames_in_flight() const override {
    return threads_.size() * (has_frames_in_lanes_ ? loops_.lanes : 1);
  }

  // Idle lanes cost as much as busy ones, so a small call goes to checks-in-lanes.
  std::string_view stand_in(std::size_t frames) const override {
    const bool fills_lanes = frames >= ceil_div(3 * frames_in_flight(), 4);
    return has_frames_in_lanes_ && (is_forced_ || fills_lanes) ? "" : kChecksInLanes;
  }

  void decode(Queue /*queue*/, const Batch& batch) override {
    const bool in_lanes = stand_in(batch.frames).empty();
    WorkQueue frames(batch.frames);
    const auto work = [&](Worker& worker) { worker.decode(batch, frames); };
    auto& workers = in_lanes ? frame_workers_ : check_workers_;
    workers.run(ceil_div(batch.frames, in_lanes ? loops_.lanes : 1), work, *plan_, loops_,
                in_lanes);
  }

 private:
  std::shared_ptr<const LdpcPlan> plan_;
  LdpcKernels<T> loops_;
  ThreadPool& threads_;
  bool is_forced_;
  bool has_frames_in_lanes_;
  Workers<Worker> frame_workers_{threads_};
  Workers<Worker> check_workers_{threads_};
};

// Calls `visit` with the loops of the precision that the plan asks for.
template <class Visit>
auto with_loops(const Plan& plan, Visit visit) {
  const TargetKernels loops = ldpc_kernels();
  return plan.options.precision == Precision::f32 ? visit(loops.floating_point)
                                                  : visit(loops.fixed_point);
}

std::unique_ptr<MatrixKernel> make_sparse_kernel(const KernelRequest& request,
                                                 bool has_frames_in_lanes) {
  return with_loops(request.plan,
                    [&]<class T>(const LdpcKernels<T>& loops) -> std::unique_ptr<MatrixKernel> {
                      if (request.plan.relays())
                        return std::make_unique<SparseKernel<T, RelayWorker<T>>>(
                            request, loops, has_frames_in_lanes);
                      return std::make_unique<SparseKernel<T, SparseWorker<T>>>(
                          request, loops, has_frames_in_lanes);
                    });
}

}  // namespace

std::string instruction_set() { return ldpc_kernels().instruction_set; }

Objection objection_to_frames_in_lanes(const KernelRequest& request) {
  // A thread whose frames need more than this is faster with one frame, which stays in the caches.
  constexpr std::size_t kMostBytes = std::size_t{32} << 20;
  return with_loops(request.plan, [&]<class T>(const LdpcKernels<T>& loops) -> Objection {
    if (ArraySizes(*request.plan.matrix(), loops.lanes).total() * sizeof(T) > kMostBytes)
      return {"one frame for each SIMD lane would not fit in the caches", true};
    const std::size_t limit = request.plan.options.frames_in_flight;
    if (limit != 0 && limit < request.threads.size() * loops.lanes)
      return {"the limit on frames in flight is too low to fill its SIMD lanes", true};
    return {};
  });
}

std::unique_ptr<MatrixKernel> make_frames_in_lanes_kernel(const KernelRequest& request) {
  return make_sparse_kernel(request, true);
}

std::unique_ptr<MatrixKernel> make_checks_in_lanes_kernel(const KernelRequest& request) {
  return make_sparse_kernel(request, false);
}

}  // namespace parifold::cpu
