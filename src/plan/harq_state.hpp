// What a HarqBuffer holds.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "codes/frame_layout.hpp"
#include "core/os/permissions.hpp"

namespace parifold {

// Frame after frame.
struct HarqValues {
  // For each variable, the sum of its values, each times its given scale.
  std::vector<float> soft;
  // For each block, whether it has passed, and if so its bits.
  std::vector<std::uint8_t> passed;
  std::vector<std::uint8_t> bits;
};

// The same arrays in a GPU's memory, where they stay from one transmission to the next.
class HarqOnDevice {
 public:
  virtual ~HarqOnDevice() = default;
  virtual HarqValues download() const = 0;

  // Which of two sets of arrays has the values. A call works on a copy, so that it can be undone.
  std::size_t side = 0;
};

// All of a buffer but its values.
struct HarqFacts {
  // CodeModel::harq_key of the first transmission. While it is empty, the values count as zeros.
  std::string key;
  std::size_t frames = 0;
  // Format 1 scaled integers, and did not keep the factor. Until a transmission gives one, this has
  // the mean magnitude of each frame's first transmission. Otherwise it is empty or 0.
  std::vector<float> first_magnitudes;
  // Of the last transmission, if it had integers of unknown scale. Otherwise 0.
  std::int32_t integer_bits = 0;
  std::shared_ptr<HarqOnDevice> device;
  // Which of the two has the values. The other keeps its memory.
  bool is_on_device = false;
  // The number of the last call that changed it.
  std::uint64_t call = 0;
};

struct HarqFile;

struct HarqState : HarqFacts {
  HarqValues host;
  // Null unless it was loaded.
  std::shared_ptr<HarqFile> file;
  Readers readers;

  // Makes `host` ready for a transmission that belongs in this buffer.
  void bring_to_host(const FrameLayout& layout, std::size_t frame_count);

  // `undo_call` brings back what the buffer held at `begin_call`.
  void begin_call(std::uint64_t number);
  void undo_call() noexcept;

 private:
  HarqFacts facts_before_;
  HarqValues host_before_;
  std::size_t side_before_ = 0;
};

}  // namespace parifold
