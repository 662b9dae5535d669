// What a HarqBuffer holds.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/os/permissions.hpp"
#include "parifold/harq_buffer.hpp"
#include "parifold/ticket.hpp"
#include "runtime/calls/checked_job.hpp"

namespace parifold {

// The arrays lie frame after frame.
struct HarqValues {
  // For each variable, the sum of its values, each times its given scale.
  std::vector<float> soft;
  // For each block, whether it has passed, and if so its bits.
  std::vector<std::uint8_t> passed;
  std::vector<std::uint8_t> bits;
};

// Room for those arrays in a device's memory, where they stay from one transmission to the next.
struct ResidentHarq {
  std::shared_ptr<Device> device;
  // A call works on a copy, so that it can be undone.
  std::array<std::shared_ptr<void>, 2> copies = {};
  std::size_t capacity = 0;
  // Null unless a call has run on the caller's stream.
  std::shared_ptr<Event> written = {};

  void wait() const {
    if (written) device->wait(*written);
  }
};

// All of a buffer that a failed call must bring back.
struct HarqFacts {
  // CodeModel::harq_key of the first transmission. While it is empty, the values count as zeros.
  std::string key;
  std::size_t frames = 0;
  // Format 1 scaled integers, and did not keep the factor. Until a transmission gives one, this has
  // the mean magnitude of each frame's first transmission. Otherwise it is empty or 0.
  std::vector<float> first_magnitudes;
  // 8 or 16 if the last transmission had integers of unknown scale. Otherwise 0.
  std::int32_t integer_bits = 0;
  // Values that no decoder has had yet. If it is null, they are in one of the resident copies.
  std::shared_ptr<const HarqValues> loaded;
  std::shared_ptr<ResidentHarq> resident;
  std::size_t copy = 0;
  // The sizes of a resident frame.
  common::FrameFacts frame = {};
  // The number of the last call that changed it.
  std::uint64_t call = 0;
};

struct HarqFile;

struct HarqState : HarqFacts {
  // A call in flight may be using it, so that is waited for.
  ~HarqState();

  // The last call that it was submitted with.
  Ticket in_flight;
  // Null unless it was loaded.
  std::shared_ptr<HarqFile> file;
  Readers readers;

  // A copy of them, from wherever they are.
  HarqValues values() const;

  // Takes memory on the device for a frame of so many variables and blocks. It must be empty.
  void reserve(const std::shared_ptr<Device>& device, const common::FrameFacts& most);

  // Refuses a transmission that does not belong with those in the buffer.
  void check(const CodeModel& code, std::size_t frame_count) const;

  // `undo_call` brings back what the buffer held at `begin_call`.
  void begin_call(std::uint64_t number);
  void undo_call() noexcept { std::swap(static_cast<HarqFacts&>(*this), before_); }

  // Brings the values to `device`, which is active. Those that are there already are copied in
  // `queue`, which the job's work must follow.
  void bring_to(const std::shared_ptr<Device>& device, const CheckedJob& job, Queue queue);
  // Tells a job where the resident values are, from `first_frame` on.
  void describe(std::size_t first_frame, DeviceJob& job) const;
  // Says that the values are not final until `queue` gets to where it is now.
  void written_in(Queue queue);

 private:
  // The three resident arrays lie in their order, as kernels load the sums four at a time.
  std::size_t passed_at() const { return frames * frame.variables * sizeof(float); }
  std::size_t bits_at() const { return passed_at() + frames * frame.blocks; }
  std::size_t bytes() const { return bits_at() + frames * frame.blocks * frame.harq_block_bytes; }
  std::uint8_t* memory() const { return static_cast<std::uint8_t*>(resident->copies[copy].get()); }
  void make_room();

  HarqFacts before_;
};

struct HarqAccess {
  // It waits until the buffer is in no call.
  static HarqState& state(const HarqBuffer& buffer);
};

// Brings the buffer's sums to the scale of the job's input, if they are known to have another.
void match_harq_scale(const CheckedJob& job, Device& device);

}  // namespace parifold
