// What a HarqBuffer holds.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "codes/frame_layout.hpp"
#include "plan/input_format.hpp"

namespace parifold {

// Frame after frame.
struct HarqValues {
  // For each frame, the mean magnitude of the first transmission's LLRs; 0 before it.
  std::vector<float> scales;
  // For each variable, the sum of its LLRs.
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
  std::unique_ptr<HarqOnDevice> device;
  // Which of the two has the values. The other keeps its memory.
  bool is_on_device = false;

  // Makes `host` ready for a transmission that belongs in this buffer.
  void bring_to_host(const FrameLayout& layout, std::size_t frame_count);
};

// The gain of a transmission whose values have the magnitudes `sum`. One of unknown scale is made
// as strong as the first, which leaves its strength in `first_scale`.
PARIFOLD_PORTABLE inline float transmission_gain(InputFormat format, const MagnitudeSum& sum,
                                                 float& first_scale) {
  if (format.auto_scale && first_scale != 0) format.gain = std::copysign(first_scale, format.gain);
  const float gain = format.auto_scale ? sum.gain(format) : format.gain;
  if (first_scale == 0 && sum.count > 0) {
    first_scale = bounded_llr(std::fabs(gain) * sum.total / sum.count);
  }
  return gain;
}

}  // namespace parifold
