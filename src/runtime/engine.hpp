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
  Engine(std::shared_ptr<Device> device, ThreadPool& threads, std::size_t most_frames);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // If one of the next four throws, nothing touches the arrays of the calls that it ends. An
  // InputError ends only the call that was begun last, and any other error ends all.

  // A call is begun, and then launched round by round. Its jobs must stay until it has ended. A
  // call with a number, from 1 on, may follow others that have not ended yet.
  void begin(std::span<CheckedJob> jobs, std::uint64_t number = 0);
  bool has_rounds_to_launch() const { return next_.job < jobs_.size(); }
  // `may_stop` is called before the round, and between a streamed kernel's steps. It may throw.
  void launch_next(const std::function<void()>& may_stop = {});

  // Returns when the outputs of all calls are written, except those on the caller's stream.
  void wait();
  // Writes the outputs of the rounds that have ended, without waiting for the others. Returns the
  // number of the first call that has not ended, if any.
  std::optional<std::uint64_t> poll();

  // Ends all calls, as an error does.
  void stop() noexcept;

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

  template <class Step>
  void guarded(Step step);
  void locate_arrays(CheckedJob& job);
  template <class T>
  const T* on_device(const T* table, std::size_t count);
  void bring_harq_buffers();
  Queue queue_of(const Transfer& transfer) const { return stream_.value_or(transfer.queue()); }

  // The two drivers.
  void launch_round();
  void run_streamed(const CheckedJob& job, StreamedKernel& kernel,
                    const std::function<void()>& may_stop);

  void demap(Queue queue);
  void project(Queue queue, const Projection& projection, std::size_t frames);
  RoundLoad room_for(const CheckedJob& job) const;
  NextFrame fill_round(Transfer& transfer);
  Transfer& free_transfer();
  // `lay_out` returns how many frames it took. It is called again if memory is short for those.
  template <class LayOut>
  Transfer& prepare_transfer(LayOut lay_out);
  void abandon(bool all_calls) noexcept;

  std::shared_ptr<Device> device_;
  ThreadPool& threads_;
  std::size_t most_frames_;
  std::unique_ptr<FrameKernels> frame_kernels_;
  std::unique_ptr<DeviceDemapper> demapper_;
  RoundBuilder builder_;
  std::vector<Transfer> transfers_;
  std::optional<FrameRing> ring_;
  std::shared_ptr<Event> harq_copied_;
  // Copies of the codes' lists of positions, priors and observables, which never change or move.
  std::map<const void*, std::shared_ptr<void>> code_tables_;

  // These describe the call that was begun last.
  std::span<const CheckedJob> jobs_;
  std::uint64_t number_ = 0;
  NextFrame next_;
  // The caller's stream, if it runs there.
  std::optional<Queue> stream_;
  // Where its HARQ buffers are copied, if any are.
  std::optional<Queue> harq_queue_;

  std::size_t turn_ = 0;
  // While memory is short, one transfer serves all rounds, which have at most so many frames.
  std::optional<std::size_t> frames_that_fit_;
};

}  // namespace parifold
