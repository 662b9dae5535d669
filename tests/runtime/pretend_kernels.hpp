// Kernels for a LazyDevice, which copy where others decode.
#pragma once

#include <gtest/gtest.h>

#include <cstring>

#include "backends/gpu/streamed_kernel.hpp"
#include "codes/code_access.hpp"
#include "lazy_device.hpp"

namespace parifold::test {

constexpr std::size_t kMebibyte = 1 << 20;

// The pretend decoding: a frame's first value is copied to the start of each output.
inline void copy_frame(const Batch& batch, std::size_t frame) {
  if (batch.soft) std::memcpy(batch.soft[frame], batch.input[frame], sizeof(float));
  if (batch.bits) std::memcpy(batch.bits[frame], batch.input[frame], sizeof(float));
}

// A batch and its arrays. An output of size 0 is absent.
struct PretendCall {
  PretendCall(std::size_t frames, std::size_t input_floats, std::size_t soft_floats,
              std::size_t bit_bytes)
      : input(frames * input_floats), soft(frames * soft_floats), bits(frames * bit_bytes) {
    batch.frames = frames;
    batch.input = {std::as_bytes(std::span(input)).data(), input_floats * sizeof(float)};
    if (soft_floats != 0) batch.soft = {soft.data(), soft_floats};
    if (bit_bytes != 0) batch.bits = {bits.data(), bit_bytes};
    batch.selection.is_message = true;
    // So that what an earlier call left behind cannot pass.
    static std::size_t frames_so_far = 0;
    for (std::size_t frame = 0; frame < frames; ++frame)
      input[frame * input_floats] = static_cast<float>(++frames_so_far);
  }

  std::size_t frames_wrong() const {
    std::size_t wrong = 0;
    for (std::size_t frame = 0; frame < batch.frames; ++frame) {
      const auto differs = [&](const auto& output) {
        return output && std::memcmp(static_cast<const void*>(output[frame]), batch.input[frame],
                                     sizeof(float)) != 0;
      };
      wrong += differs(batch.soft) || differs(batch.bits) ? 1 : 0;
    }
    return wrong;
  }

  std::vector<float> input;
  std::vector<float> soft;
  std::vector<std::uint8_t> bits;
  Batch batch;
};

class CopyAtOnce : public MatrixKernel {
 public:
  std::size_t frames_in_flight() const override { return 1; }
  void decode(Queue queue, const Batch& batch) override {
    LazyDevice::post(queue, [batch] {
      for (std::size_t frame = 0; frame < batch.frames; ++frame) copy_frame(batch, frame);
    });
  }
};

inline LdpcPlan plan_of(std::uint32_t variables, std::uint32_t edges) {
  LdpcPlan plan;
  plan.n = variables;
  plan.edges = edges;
  return plan;
}

// Most frames take a step or two, and a few take longer than the ring lasts.
class CopyInLanes : public StreamedKernel {
 public:
  CopyInLanes(Device& device, const LdpcPlan& plan, std::size_t most_lanes)
      : StreamedKernel(device, plan, {.frames_in_flight = most_lanes}, 0) {}

 private:
  struct BusyLane {
    std::size_t frame;
    std::size_t steps_left;
  };

  void allocate(Queue /*queue*/, std::size_t /*lanes*/) override {}
  void iterate(Queue /*queue*/, const Batch& /*batch*/, const StreamedStep& /*step*/) override {}
  void break_ties(Queue /*queue*/, const Batch& /*batch*/) override {}
  const std::uint64_t* progress() const override { return &progress_; }

  void empty_lanes(Queue queue, std::uint32_t /*lanes*/, std::uint32_t open_lanes) override {
    LazyDevice::post(queue, [this, open_lanes] {
      busy_.clear();
      open_lanes_ = open_lanes;
      next_ = 0;
    });
  }

  void refill(Queue queue, const Batch& batch, const StreamedStep& step) override {
    const std::size_t available = step.available;
    LazyDevice::post(queue, [this, batch, available] {
      for (BusyLane& lane : busy_) {
        if (--lane.steps_left == 0) copy_frame(batch, lane.frame);
      }
      std::erase_if(busy_, [](const BusyLane& lane) { return lane.steps_left == 0; });
      for (; busy_.size() < open_lanes_ && next_ < available; ++next_)
        busy_.push_back({next_, next_ % 37 == 5 ? 60 : 1 + next_ % 2});
      progress_ = busy_.empty() ? next_ : busy_.front().frame;
    });
  }

  std::vector<BusyLane> busy_;
  std::size_t open_lanes_ = 0;
  std::size_t next_ = 0;
  std::uint64_t progress_ = 0;
};

class CopyBlocks : public BlockKernel {
 public:
  CopyBlocks(const Code& code, std::size_t frames_in_flight)
      : BlockKernel(Plan(model_of(code).layout()->blocks.front(), {})),
        frames_in_flight_(frames_in_flight) {}

  std::size_t frames_in_flight() const override { return frames_in_flight_; }
  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    return {.tables = block.interleaver.data(), .workspaces = workspaces_for(block, 1, soft)};
  }
  void launch(Queue queue, const Round& round) override {
    LazyDevice::post(queue, [tables = round.on_device, blocks = round.blocks] {
      std::size_t workspaces = 0;
      for (const BlockGroup& group : tables.groups) workspaces += group.workspaces.count;
      EXPECT_EQ(workspaces, blocks);
      for (const DeviceJob& job : tables.jobs) {
        for (std::size_t frame = 0; frame < job.batch.frames; ++frame) copy_frame(job.batch, frame);
      }
    });
  }

 private:
  std::size_t frames_in_flight_;
};

}  // namespace parifold::test
