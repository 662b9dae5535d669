// All that a point's counts depend on, as the cells of a result file.
#pragma once

#include <string>
#include <vector>

#include "simulation/frames/frame_source.hpp"

namespace parifold {

struct Setting {
  enum class Kind : std::uint8_t {
    text,
    // The same as any text that gives the same float.
    real,
    // For the reader: two points that differ only in these are the same.
    remark,
  };

  std::string name;
  std::string value;
  Kind kind = Kind::text;
};
using Settings = std::vector<Setting>;

Settings code_settings(const FrameSource& source);
Settings channel_settings(const Channel& given, const Code& code);
// With the defaults filled in, as a later release may have others.
Settings method_settings(const Decoder& decoder, const SimulationOptions& options);
// The device and kernel that decode. Ranks may differ only in these settings.
Settings machine_settings(const Decoder& decoder);

Settings joined(std::initializer_list<Settings> parts);

}  // namespace parifold
