// What a HarqBuffer holds.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "codes/frame_layout.hpp"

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
};

struct HarqState {
  // CodeModel::harq_key of the first transmission. While it is empty, the values count as zeros.
  std::string key;
  std::size_t frames = 0;
  HarqValues host;
  // Format 1 scaled integers, and did not keep the factor. Until a transmission gives one, this has
  // the mean magnitude of each frame's first transmission. Otherwise it is empty or 0.
  std::vector<float> first_magnitudes;
  // Of the last transmission, if it had integers of unknown scale. Otherwise 0.
  std::int32_t integer_bits = 0;
  std::unique_ptr<HarqOnDevice> device;
  // Which of the two has the values. The other keeps its memory.
  bool is_on_device = false;

  // Makes `host` ready for a transmission that belongs in this buffer.
  void bring_to_host(const FrameLayout& layout, std::size_t frame_count);
};

}  // namespace parifold
