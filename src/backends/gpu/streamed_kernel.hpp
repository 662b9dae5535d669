// The host's part of a streamed kernel, on any GPU. Frames lie interleaved in device memory, one in
// each lane. Between iterations, the frames that are done give their lanes to waiting ones.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "backends/allocations.hpp"
#include "backends/kernel.hpp"

namespace parifold {

// Moves frames between the host and a ring in device memory while the kernel runs.
class FrameFeed {
 public:
  virtual ~FrameFeed() = default;

  // How many frames have arrived. It waits if all of them have been released.
  virtual std::size_t arrived() = 0;
  // Starts uploads for as long as the device is busy with `step`.
  virtual void upload_during(Event step) = 0;
  // Says that the frames before this one are done.
  virtual void release_up_to(std::size_t frame) = 0;
};

// A NodeTable in device memory.
struct DeviceNodeTable {
  const NodeGroup* groups;
  const std::uint32_t* nodes;
  const std::uint32_t* links;
  std::uint32_t group_count;
};

// Cuts a layer into runs that one launch each can take: those whose degrees have the same
// `kind_of`. `degree_of` takes a group's number. A layer's degrees fall.
template <class DegreeOf, class KindOf>
std::vector<Layer> cut_into_launches(const Layer& layer, DegreeOf degree_of, KindOf kind_of) {
  std::vector<Layer> runs;
  for (std::uint32_t group = layer.first_group; group < layer.first_group + layer.groups; ++group) {
    const std::uint32_t degree = degree_of(group);
    if (runs.empty() || kind_of(degree) != kind_of(runs.back().largest_degree))
      runs.push_back({group, 0, degree});
    ++runs.back().groups;
  }
  return runs;
}

// An iteration, and the refill after it.
struct StreamedStep {
  // The frames with lower numbers have arrived.
  std::size_t available;
  // Frames start and settle only in an open step, so when one may stop depends on its own
  // iterations alone. In another, one can at most run out of iterations.
  bool is_open;
  bool may_end_frames;
};

class StreamedKernel : public MatrixKernel {
 public:
  static constexpr std::size_t kMostLanes = 8192;

  std::size_t frames_in_flight() const final { return most_lanes_; }
  StreamedKernel* as_streamed() final { return this; }

  // Returns when the batch is done.
  void decode(Queue queue, const Batch& batch) final;

  // The two halves of `decode`. The first empties the lanes, and returns how many it will use.
  std::size_t begin(Queue queue, std::size_t frames);
  void run(Queue queue, const Batch& batch, FrameFeed* feed);

 protected:
  // A lane has `other_bytes` besides its posteriors, priors and messages. Each of `parts` is to
  // have a whole row of lanes.
  StreamedKernel(Device& device, const LdpcPlan& plan, const DecoderOptions& options,
                 std::size_t other_bytes, std::size_t parts = 1);

  // Takes from `memory_` what the lanes need besides the three arrays below.
  virtual void allocate(Queue queue, std::size_t lanes) = 0;
  // Only the first `open_lanes` of a row of `lanes` will get frames.
  virtual void empty_lanes(Queue queue, std::uint32_t lanes, std::uint32_t open_lanes) = 0;
  virtual void iterate(Queue queue, const Batch& batch, const StreamedStep& step) = 0;
  // Writes out the frames that are done, and lets in waiting ones.
  virtual void refill(Queue queue, const Batch& batch, const StreamedStep& step) = 0;
  virtual void break_ties(Queue queue, const Batch& batch) = 0;
  // Where `refill` leaves the number of the first frame that is not done, in device memory.
  virtual const std::uint64_t* progress() const = 0;

  Allocations tables_;
  Allocations memory_;
  LdpcRules rules_;
  // Halves and 8-bit messages, or else floats.
  bool is_compact_;
  DeviceNodeTable checks_;
  DeviceNodeTable variables_;
  const std::int32_t* sources_;
  // These are [node][lane] and [edge][lane]. Only flooding has priors.
  std::byte* posteriors_ = nullptr;
  std::byte* priors_ = nullptr;
  std::byte* messages_ = nullptr;

 private:
  DeviceNodeTable upload(const NodeTable& table);
  std::size_t fitted_to_memory(std::size_t lanes) const;

  Device& device_;
  // These are the sizes of one lane.
  std::size_t posterior_bytes_;
  std::size_t message_bytes_;
  std::size_t lane_bytes_;
  // Frames from the host also need a place to wait.
  std::size_t waiting_bytes_;
  // With early stop, a step is open every this many iterations.
  std::uint32_t period_;
  std::size_t most_lanes_;
  std::size_t allocated_lanes_ = 0;
  // The progress of two open steps in a row, in pinned memory, and the events that follow them.
  std::shared_ptr<void> reports_ = device_.allocate(2 * sizeof(std::uint64_t), Memory::pinned);
  std::array<std::shared_ptr<Event>, 2> step_done_ = {device_.make_event(), device_.make_event()};
};

}  // namespace parifold
