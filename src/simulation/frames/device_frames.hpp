#pragma once

#include "runtime/encoding/device_program.hpp"
#include "runtime/encoding/word_program.hpp"
#include "simulation/frames/frame_source.hpp"
#include "simulation/results/counts.hpp"

namespace parifold {

// A source's frames, made on a GPU, and the buffers there to decode them in. The device must be
// active.
class DeviceFrames {
 public:
  DeviceFrames(Device& device, const FrameSource& source);

  // What a frame takes of the device's memory, and the most that it takes of one buffer.
  std::size_t frame_bytes() const;
  std::size_t most_bytes_in_a_buffer() const;

  std::size_t capacity() const { return capacity_; }
  void make_room(std::size_t frames);

  // Returns when the frames are there.
  void generate(const ChannelModel& channel, std::uint64_t first_frame, std::size_t count);
  DecodeInput input() const;
  DecodeOutput output() const;
  // Compares that output with the words that were sent.
  std::span<const FrameScore> score();

 private:
  DeviceFrames(Device& device, const FrameSource& source, const WordProgram& program);
  void receive_symbols(const SymbolChannel& channel);
  // As `FrameKernels::launch`.
  void launch(FrameStep step, std::size_t count, std::size_t per_item, std::size_t frames_per_item,
              std::initializer_list<const void*> buffers) {
    kernels_->launch(*queue_, step, facts_, count, per_item, frames_per_item, buffers);
  }

  Device& device_;
  const FrameSource& source_;
  std::unique_ptr<FrameKernels> kernels_;
  std::shared_ptr<Queue> queue_;
  common::LaunchFacts facts_{};

  DeviceProgram program_;
  std::size_t random_bits_;
  // These lists of slices are in the device's memory.
  std::span<const std::uint32_t> sent_;
  std::span<const std::uint32_t> syndrome_;
  std::span<const std::uint32_t> counted_;

  Allocations buffers_;
  std::size_t capacity_ = 0;
  std::uint32_t* slices_ = nullptr;
  float* llrs_ = nullptr;
  std::uint8_t* syndromes_ = nullptr;
  std::uint8_t* decided_ = nullptr;
  Outcome* outcomes_ = nullptr;
  FrameScore* scores_ = nullptr;
  std::shared_ptr<void> scores_on_host_;

  // These serve a channel that needs symbols.
  struct SymbolRoom {
    Constellation constellation;
    Allocations memory;
    const SignalPoint* points = nullptr;
    std::uint8_t* sent = nullptr;
    Demapping demapping = {};
  };
  std::optional<SymbolRoom> symbol_room_;
  std::unique_ptr<DeviceDemapper> demapper_;
};

}  // namespace parifold
