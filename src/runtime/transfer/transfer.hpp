#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/checked_job.hpp"

namespace parifold {

// Waits until `queue` has stopped, as nothing may touch the caller's arrays once a call has failed.
// A second failure is dropped, so that the other queues are waited for and the first is reported.
void drain(Device& device, Queue queue) noexcept;

// A queue, the device memory of one round at a time, and the copies between that and the host's
// arrays. A copy costs microseconds however little it moves. So small arrays travel together
// through pinned memory, and kernels write the smallest outputs straight to it.
class Transfer {
 public:
  explicit Transfer(Device& device) : device_(device) {}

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

  // The batch as kernels see it. With `ring_frames`, a power of two, its host arrays become rings,
  // which only `move_frames` moves.
  Batch stage(Batch batch, HostArrays on_host, std::size_t ring_frames = 0);
  template <class T>
  std::span<const T> input(std::span<const T> host) {
    return {static_cast<const T*>(add(host.data(), host.size_bytes(), inputs_)), host.size()};
  }
  // Returns an offset into `memory`.
  std::size_t scratch(std::size_t bytes) { return room_.take(bytes); }
  std::uint8_t* memory() const { return static_cast<std::uint8_t*>(room_.memory.get()); }

  // Makes room ahead for up to `arrays` arrays each way, of these sizes in all.
  void reserve(std::size_t arrays, std::size_t input_bytes, std::size_t output_bytes,
               std::size_t scratch_bytes);
  void release();

  void upload(Queue queue);
  enum class Way : std::uint8_t { to_device, to_host };
  void move_frames(Queue queue, Way way, std::size_t first, std::size_t count) const;
  // Follows the kernels, in its own queue or in a stream of the caller's.
  void start_download(Queue queue);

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

  // A host array, and its offset in an arena. For a ring, `bytes` are those of one frame.
  struct StagedArray {
    std::byte* host;
    std::size_t at;
    std::size_t bytes;
  };

  // The arrays that go one way.
  struct Direction {
    std::vector<StagedArray> large;
    std::vector<StagedArray> small;
    std::vector<StagedArray> rings;
    // Where the small ones are on the device, and its image in pinned memory.
    Arena gathered;
    Arena pinned;
    // A smaller call must not allocate, and in that any of the arrays may be a small one.
    std::size_t arrays = 0;
    std::size_t most_gathered = 0;

    void count(std::size_t bytes);
  };

  enum class RoundState : std::uint8_t { idle, in_own_queue, in_callers_stream };

  void clear();
  void* add(const void* host, std::size_t bytes, Direction& direction);
  void* add_output(void* host, std::size_t bytes, bool is_scattered);
  // Both return whether the addresses hold.
  bool make_room();
  bool fit(Arena& arena, std::size_t needed, Memory memory);

  Device& device_;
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
  std::size_t ring_frames_ = 0;
};

}  // namespace parifold
