// Frames on a party's device.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "backends/keys/key_kernels.hpp"
#include "reconcile/key_code.hpp"
#include "runtime/placement.hpp"

namespace parifold::reconcile {

// Where a party works.
class KeyDevice {
 public:
  KeyDevice(const std::string& name, int threads);

  std::string name() const { return placement_->id.name(); }
  const std::string& warning() const { return placement_->warning; }
  ThreadPool& threads() { return placement_->threads(); }

 private:
  friend class KeyBatch;

  std::unique_ptr<Placement> placement_;
  std::unique_ptr<KeyKernels> kernels_;
  std::shared_ptr<Queue> queue_;
  std::mutex queue_mutex_;
};

// The host has a copy of the frames and of their packed bits. `run` sends what a step reads, and
// fetches what it writes.
class KeyBatch {
 public:
  enum class Work : std::uint8_t { encoding, decoding };

  // `sample_counts` is empty for a key of bits. All frames start active, and all bits as 0.
  KeyBatch(KeyDevice& device, KeyCodes codes, Work work,
           std::span<const std::uint32_t> sample_counts = {});

  std::size_t size() const { return codes_.size(); }
  const KeyCode& code(std::size_t i) const { return *codes_[i]; }
  common::KeyFrame& frame(std::size_t i) { return frames_[i]; }
  std::span<std::uint8_t> bits(std::size_t i) { return part_of(kBits, i); }
  std::span<std::uint8_t> checks(std::size_t i) { return part_of(kChecks, i); }
  std::span<std::uint8_t> syndrome(std::size_t i) {
    return checks(i).last(code(i).syndrome_bits() / 8);
  }
  std::span<std::uint8_t> marks(std::size_t i) { return part_of(kMarks, i); }

  // Several threads may call these at once.
  void write_samples(std::size_t i, std::span<const std::int16_t> samples);
  void write_rotations(std::size_t i, std::span<const std::uint8_t> rotations);
  void read_rotations(std::size_t i, std::span<std::uint8_t> rotations);

  void run(std::uint32_t step);
  // The active frames learn their marked bits, and are decoded until each has paused.
  void decode();

 private:
  enum RegionName : std::uint8_t { kBits, kChecks, kMarks, kRegions };
  // One of those arrays, for all frames.
  struct Region {
    std::size_t place = 0;
    std::vector<std::size_t> starts = {0};
    std::vector<std::uint8_t> bytes;
  };

  std::span<std::uint8_t> part_of(RegionName name, std::size_t i) {
    Region& region = regions_[name];
    return std::span(region.bytes)
        .subspan(region.starts[i], region.starts[i + 1] - region.starts[i]);
  }
  std::byte* at(std::size_t place) const { return static_cast<std::byte*>(arena_.get()) + place; }
  std::size_t take(std::size_t bytes);
  void place_state(common::KeyFrame& frame, const KeyCode& code, Work work);
  void copy(void* to, const void* from, std::size_t bytes);
  bool has_active_frames() const {
    return std::ranges::any_of(frames_, &common::KeyFrame::is_active);
  }
  void send(RegionName name) {
    copy(at(regions_[name].place), regions_[name].bytes.data(), regions_[name].bytes.size());
  }
  void fetch(RegionName name) {
    copy(regions_[name].bytes.data(), at(regions_[name].place), regions_[name].bytes.size());
  }
  void send_frames() { copy(at(0), frames_.data(), std::span(frames_).size_bytes()); }
  void fetch_frames() { copy(frames_.data(), at(0), std::span(frames_).size_bytes()); }
  void launch(std::uint32_t step);
  void launch_decoding();

  KeyDevice& device_;
  KeyCodes codes_;
  std::vector<common::KeyFrame> frames_;
  std::array<Region, kRegions> regions_;
  std::size_t arena_bytes_ = 0;
  std::shared_ptr<void> arena_;
};

}  // namespace parifold::reconcile
