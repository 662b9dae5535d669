#pragma once

#include <string>

#include "simulation/results/settings.hpp"

namespace parifold {

// Writes a point's failed frames for `decode` to read. Each is made again from its number.
class FailureFiles {
 public:
  static constexpr std::uint64_t kMostFrames = 1000;

  // Makes the folder. `settings` are those of the code and the channel.
  FailureFiles(const std::string& folder, const FrameSource& source, const Channel& channel,
               const Settings& settings);

  void save(std::uint64_t frame) const;

 private:
  const FrameSource& source_;
  ChannelModel channel_;
  std::string start_;
};

}  // namespace parifold
