#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "runtime/transfer/frame_ring.hpp"
#include "runtime/transfer/round_builder.hpp"

namespace parifold {

// Takes jobs of any code to their kernels on one device. It cuts them into rounds, which take turns
// on a few queues, so that one is decoded while the next is uploaded. A streamed kernel instead
// gets its whole job through a ring.
class Engine {
 public:
  // `most_frames` limits a round of code blocks, unless it is 0.
  Engine(std::shared_ptr<Device> device, std::size_t most_frames);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // Starts the jobs, and returns once the last round is under way. If either call throws, nothing
  // touches the jobs' arrays any more.
  void submit(std::span<CheckedJob> jobs);
  // Returns when the outputs of all jobs are written, except those of jobs on the caller's stream.
  void wait();

  // Brings the tables of such a block to the device.
  void load_tables(const CodeBlock& block, BlockKernel& kernel);
  // Takes the memory for calls within `limits`, whose largest block is `largest`.
  void reserve(const CallLimits& limits, BlockKernel& kernel, const CodeBlock& largest);

 private:
  // The first frame that no round has taken.
  struct NextFrame {
    std::size_t job = 0;
    std::size_t frame = 0;
  };

  void locate_arrays(CheckedJob& job);
  void bring_harq_buffers(std::span<const CheckedJob> jobs);
  Queue queue_of(const Transfer& transfer) const { return stream_.value_or(transfer.queue()); }

  // The two drivers. The first returns where the next round starts.
  NextFrame launch_round(std::span<const CheckedJob> jobs, NextFrame from);
  void run_streamed(const CheckedJob& job, StreamedKernel& kernel);

  NextFrame fill_round(std::span<const CheckedJob> jobs, NextFrame at, Transfer& transfer);
  // `lay_out` returns how many frames it took. It is called again if memory is short for those.
  template <class LayOut>
  Transfer& prepare_transfer(LayOut lay_out);
  void abandon() noexcept;

  std::shared_ptr<Device> device_;
  std::size_t most_frames_;
  RoundBuilder builder_;
  std::vector<Transfer> transfers_;
  std::optional<FrameRing> ring_;
  std::shared_ptr<Event> harq_copied_;
  // Copies of the codes' lists of positions, which never change or move.
  std::map<const std::uint32_t*, std::shared_ptr<void>> selections_;

  // The caller's stream, if the last jobs run there.
  std::optional<Queue> stream_;
  std::size_t turn_ = 0;
  // While memory is short, one transfer serves all rounds, which have at most so many frames.
  std::optional<std::size_t> frames_that_fit_;
};

}  // namespace parifold
