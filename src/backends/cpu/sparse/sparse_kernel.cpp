#include "backends/cpu/cpu.hpp"
#include "backends/cpu/qc/qc_kernel.hpp"
#include "backends/cpu/sparse/sparse_workers.hpp"
#include "backends/host/workers.hpp"
#include "core/errors.hpp"

namespace parifold::cpu {
namespace {

// Past this for each thread, a vector of frames has left the caches, and one frame has not.
constexpr std::size_t kMostBytesForFramesInLanes = std::size_t{32} << 20;

template <class T>
class LdpcEngine : public Engine {
 public:
  LdpcEngine(LdpcPlan plan, const LdpcKernels<T>& kernels, const DecoderOptions& options)
      : plan_(std::move(plan)),
        kernels_(kernels),
        pool_(worker_count(options)),
        forced_(options.kernel != "auto"),
        frames_in_lanes_(forced_ ? options.kernel == kFramesInLanes
                                 : suits_frames_in_lanes(options)) {}

  void decode(const Batch& batch) override {
    if (puts_frames_in_lanes(batch.frames)) {
      WorkQueue frames(batch.frames);
      const auto work = [&](FramesInLanesWorker<T>& worker) { worker.decode(batch, frames); };
      frame_workers_.run(ceil_div(batch.frames, kernels_.lanes), work, plan_, kernels_);
    } else {
      check_workers_.decode_frame_by_frame(batch, plan_, kernels_);
    }
  }

  std::string kernel() const override { return frames_in_lanes_ ? kFramesInLanes : kChecksInLanes; }

  std::string kernel_for(std::size_t frames) const override {
    return puts_frames_in_lanes(frames) ? kFramesInLanes : kChecksInLanes;
  }

  std::size_t frames_in_flight() const override {
    return pool_.size() * (frames_in_lanes_ ? kernels_.lanes : 1);
  }

 private:
  bool puts_frames_in_lanes(std::size_t frames) const {
    // Idle lanes cost as much as busy ones.
    const bool fills_lanes = 4 * frames >= 3 * frames_in_flight();
    return frames_in_lanes_ && (forced_ || fills_lanes);
  }

  bool suits_frames_in_lanes(const DecoderOptions& options) const {
    const std::size_t limit = options.frames_in_flight;
    return LaneMemory<T>::bytes(plan_, kernels_.lanes) <= kMostBytesForFramesInLanes &&
           (limit == 0 || limit >= pool_.size() * kernels_.lanes);
  }

  LdpcPlan plan_;
  LdpcKernels<T> kernels_;
  ThreadPool pool_;
  bool forced_;
  bool frames_in_lanes_;
  Workers<FramesInLanesWorker<T>> frame_workers_{pool_};
  Workers<ChecksInLanesWorker<T>> check_workers_{pool_};
};

}  // namespace

std::string instruction_set() { return ldpc_kernels().instruction_set; }

std::unique_ptr<Engine> make_engine(LdpcPlan plan, const DecoderOptions& options) {
  const bool qc = plan.quasi_cyclic != nullptr && options.precision != Precision::f32;
  if (options.kernel == kCirculantsInLanes && !qc)
    refuse("{} needs a quasi-qc matrix, the layered schedule and automatic precision",
           options.kernel);
  if (qc && (options.kernel == "auto" || options.kernel == kCirculantsInLanes))
    return make_qc_engine(std::move(plan), options);
  const TargetKernels kernels = ldpc_kernels();
  if (options.precision == Precision::f32) {
    return std::make_unique<LdpcEngine<float>>(std::move(plan), kernels.floating_point, options);
  }
  return std::make_unique<LdpcEngine<std::int16_t>>(std::move(plan), kernels.fixed_point, options);
}

}  // namespace parifold::cpu
