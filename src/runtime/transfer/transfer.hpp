#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backends/gpu/frames/frame_kernels.hpp"
#include "runtime/calls/checked_job.hpp"

namespace parifold {

// Waits until `queue` has stopped, as nothing may touch the caller's arrays once a call has failed.
// A second failure is dropped, so that the other queues are waited for and the first is reported.
void drain(Device& device, Queue queue) noexcept;

// A queue, the device memory of one round at a time, and the copies between that and the caller's
// arrays. A copy costs microseconds however little it moves, and is slow from pageable memory. So
// arrays travel together through pinned memory, unless they are large and pinned themselves.
// Kernels write the smallest outputs straight to it.
class Transfer {
 public:
  // An array whose frames pass through a ring in device memory. `array` has one frame's bytes.
  struct RingArray {
    StagedArray array;
    bool is_staged;
  };

  // `frame_kernels` are made when they are first needed.
  Transfer(Device& device, ThreadPool& threads, std::unique_ptr<FrameKernels>& frame_kernels)
      : device_(device), threads_(threads), frame_kernels_(frame_kernels) {}

  // The number of the call that its round is of.
  std::uint64_t call = 0;

  Queue queue() const { return *queue_; }

  // Calls `lay_out`, which asks for a round's memory. The last round must be finished. If there is
  // too little, the addresses that it got are void, and it is called again with more.
  template <class LayOut>
  void prepare(LayOut lay_out) {
    do {
      clear();
      lay_out();
    } while (!make_room());
  }

  // Some of a job's frames as kernels see them. With `ring_frames`, a power of two, its host arrays
  // become rings, which a FrameRing moves.
  Batch stage(const CheckedJob& job, std::size_t first, std::size_t count,
              std::size_t ring_frames = 0);
  template <class T>
  std::span<const T> input(std::span<const T> table) {
    auto* const bytes = const_cast<std::byte*>(std::as_bytes(table).data());
    return {static_cast<const T*>(add({bytes, nullptr, 0, table.size_bytes()}, false, inputs_)),
            table.size()};
  }
  std::span<const RingArray> input_rings() const { return inputs_.rings; }
  std::span<const RingArray> output_rings() const { return outputs_.rings; }
  // Returns an offset into `memory`.
  std::size_t scratch(std::size_t bytes) { return room_.take(bytes); }
  template <class T>
  T* scratch_array(std::size_t count) {
    return static_cast<T*>(room_.at(scratch(count * sizeof(T))));
  }
  std::uint8_t* memory() const { return static_cast<std::uint8_t*>(room_.memory.get()); }

  // Makes room ahead for up to `arrays` arrays each way, of these sizes in all.
  void reserve(std::size_t arrays, std::size_t input_bytes, std::size_t output_bytes,
               std::size_t scratch_bytes);
  void release();

  // While the threads stage a large input, they also collect the round of `earlier`, if it has one.
  void upload(Queue queue, Transfer* earlier = nullptr);
  // Follows the kernels, in its own queue or in a stream of the caller's. Only a round that
  // `is_polled` may be asked whether it `has_ended`.
  void start_download(Queue queue, bool is_polled);

  bool is_under_way() const { return state_ == RoundState::in_own_queue; }
  bool has_ended() const { return device_.reached(*done_); }
  // Returns when the outputs are in the host's arrays. It does not wait for the caller's stream.
  void collect();
  // The same, but it does.
  void finish();
  // Stops the round after a failure.
  void abandon() noexcept;

 private:
  struct Arena {
    std::shared_ptr<void> memory;
    std::size_t size = 0;
    std::size_t used = 0;

    std::size_t take(std::size_t bytes);
    void* at(std::size_t offset) const;
  };

  // The arrays that go one way.
  struct Direction {
    // These are pinned, and travel alone.
    std::vector<StagedArray> large;
    std::vector<StagedArray> staged;
    std::vector<RingArray> rings;
    // These have a byte for each bit, in device memory.
    std::vector<StagedArray> unpacked;
    // The staged ones in pinned memory, and on a GPU. The CPU's kernels use the first.
    Arena pinned;
    Arena gathered;
    // A smaller call must not allocate, and in that any of the arrays may be staged.
    std::size_t arrays = 0;
    std::size_t most_gathered = 0;
  };

  enum class RoundState : std::uint8_t { idle, in_own_queue, in_callers_stream };

  void clear();
  void* add(StagedArray array, bool is_pinned, Direction& direction);
  void* add_output(StagedArray array, bool is_pinned, bool is_scattered);
  void convert_on_device(Queue queue, FrameStep step, std::span<const StagedArray> arrays);
  void collect_while_staging(StagedArrays inputs);
  // Both return whether the addresses hold.
  bool make_room();
  bool fit(Arena& arena, std::size_t needed, Memory memory);

  Device& device_;
  ThreadPool& threads_;
  std::unique_ptr<FrameKernels>& frame_kernels_;
  bool is_gpu_ = device_.is_gpu();
  std::shared_ptr<Queue> queue_ = device_.make_queue();
  std::shared_ptr<Event> done_ = device_.make_event();
  bool kernels_reach_pinned_ = device_.kernels_reach_pinned();
  RoundState state_ = RoundState::idle;
  Direction inputs_;
  Direction outputs_;
  // The outputs that kernels write to pinned memory themselves.
  std::vector<StagedArray> direct_outputs_;
  Arena direct_;
  Arena room_;
};

}  // namespace parifold
