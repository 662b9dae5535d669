#include <thread>

#include "backends/host/workers.hpp"
#include "backends/osd/host_copies.hpp"
#include "backends/osd/host_osd.hpp"
#include "backends/osd/osd.hpp"

namespace parifold {
namespace {

class KernelWithOsd : public MatrixKernel {
 public:
  KernelWithOsd(std::unique_ptr<MatrixKernel> kernel, std::unique_ptr<MatrixKernel> on_device,
                const KernelRequest& request)
      : kernel_(std::move(kernel)),
        on_device_(std::move(on_device)),
        device_(request.device),
        threads_(request.threads),
        plan_(request.plan.matrix()),
        tables_(*plan_, request.plan.osd_order()) {}

  std::size_t frames_in_flight() const override { return kernel_->frames_in_flight(); }
  std::string_view stand_in(std::size_t frames) const override { return kernel_->stand_in(frames); }

  // A round should have several parts.
  RoundLoad round_limit() const override {
    return on_device_ || !device_.is_gpu() ? RoundLoad()
                                           : RoundLoad{.host_bytes = 2 * kMostPartBytes};
  }

  void decode(Queue queue, const Batch& batch) override {
    if (device_.is_gpu() && !on_device_) return decode_in_parts(queue, batch);
    kernel_->decode(queue, batch);
    if (on_device_) return on_device_->decode(queue, batch);
    run_osd(batch, [] {});
  }

 private:
  static constexpr std::size_t kMostPartBytes = std::size_t{96} << 20;

  // Enough to fill the GPU. Each part ends with its slowest frame, so Relay-BP's are the largest.
  std::size_t frames_in_a_part(Batch batch) const {
    std::size_t bytes = 0;
    batch.for_each_array([&](const auto& array) { bytes += array.frame_bytes(); });
    const std::size_t most = plan_->rules.relays ? batch.frames : 8 * frames_in_flight();
    return std::clamp<std::size_t>(kMostPartBytes / bytes, 1, most);
  }

  // The host's threads take one part's failed frames while the GPU decodes the next part.
  void decode_in_parts(Queue queue, const Batch& batch) {
    const std::size_t part_frames = frames_in_a_part(batch);
    const auto part_from = [&](std::size_t first) {
      return batch.part(first, std::min(part_frames, batch.frames - first));
    };
    kernel_->decode(queue, part_from(0));
    for (std::size_t first = 0; first < batch.frames; first += part_frames) {
      run_osd(on_host(queue, part_from(first)), [&] {
        if (first + part_frames < batch.frames)
          kernel_->decode(queue, part_from(first + part_frames));
      });
      copies_.write_back(queue);
    }
  }

  Batch on_host(Queue queue, Batch batch) {
    const auto bytes_of = [&](const auto& array) {
      return array.stride == 0 ? bytes_in_a_frame(batch.format)
                               : batch.frames * array.frame_bytes();
    };
    BitSelection& selection = batch.selection;
    std::size_t bytes = selection.count * sizeof *selection.positions;
    batch.for_each_array([&](const auto& array) { bytes += array ? bytes_of(array) : 0; });
    copies_.begin(bytes);
    batch.for_each_array([&](auto& array) {
      if (array) array.data = copies_.fetch(queue, array.data, bytes_of(array));
    });
    if (selection.positions != nullptr)
      selection.positions =
          copies_.fetch(queue, selection.positions, selection.count * sizeof *selection.positions);
    device_.finish(queue);
    return batch;
  }

  // The calling thread does `first` before it joins the others.
  template <class First>
  void run_osd(const Batch& batch, First first) {
    failed_.clear();
    failed_.reserve(batch.frames);
    for (std::size_t frame = 0; frame < batch.frames; ++frame) {
      if (batch.osd) *batch.osd[frame] = 0;
      if (!batch.outcomes[frame]->ok) failed_.push_back(frame);
    }
    WorkQueue frames(failed_.size());
    const auto caller = std::this_thread::get_id();
    const auto work = [&](HostOsd& osd) {
      if (std::this_thread::get_id() == caller) first();
      while (const auto frame = frames.take()) osd.decode_and_store(batch, failed_[*frame]);
    };
    workers_.run(failed_.size() + 1, work, tables_);
  }

  std::unique_ptr<MatrixKernel> kernel_;
  std::unique_ptr<MatrixKernel> on_device_;
  Device& device_;
  ThreadPool& threads_;
  std::shared_ptr<const LdpcPlan> plan_;
  HostOsdTables tables_;
  Workers<HostOsd> workers_{threads_};
  HostCopies copies_{device_};
  std::vector<std::size_t> failed_;
};

}  // namespace

std::unique_ptr<MatrixKernel> with_osd(std::unique_ptr<MatrixKernel> kernel,
                                       std::unique_ptr<MatrixKernel> on_device,
                                       const KernelRequest& request) {
  return std::make_unique<KernelWithOsd>(std::move(kernel), std::move(on_device), request);
}

}  // namespace parifold
