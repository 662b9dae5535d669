#pragma once

#include "runtime/encoding/device_program.hpp"
#include "runtime/encoding/encoding_job.hpp"
#include "runtime/encoding/word_program.hpp"

namespace parifold {

// Does one task of one code on frames in a GPU's memory. The device must be active.
class DeviceEncoder {
 public:
  // Secrets come from the operating system, and a large matrix's generator would not fit.
  static bool can_do(const EncodingJob& job);

  DeviceEncoder(Device& device, const EncodingJob& like);

  // Adds the work to the queue, after this encoder's earlier work in any queue.
  void run(Queue queue, const EncodingJob& job);

 private:
  DeviceEncoder(Device& device, const WordProgram& program, EncodingTask task);
  void load_points(const Constellation& constellation, std::size_t sent,
                   common::LaunchFacts& facts);
  void make_room(std::size_t frames, const EncodingJob& job);

  Device& device_;
  std::unique_ptr<FrameKernels> kernels_;
  DeviceProgram program_;
  std::span<const Slice> outputs_;
  std::shared_ptr<Event> done_;
  // Those of the last constellation.
  std::shared_ptr<void> points_;
  std::string name_of_points_;

  Allocations room_;
  std::size_t capacity_ = 0;
  std::uint32_t* slices_ = nullptr;
  std::uint8_t* packed_ = nullptr;
};

}  // namespace parifold
