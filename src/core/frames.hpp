#pragma once

#include <cstddef>
#include <string_view>

#include "core/errors.hpp"

namespace parifold {

// How many frames a caller's buffer holds. `unit` is the plural of what `size` counts.
inline std::size_t count_frames(std::string_view buffer, std::size_t size, std::size_t frame_size,
                                std::string_view unit) {
  if (frame_size == 0 || size % frame_size != 0) {
    refuse("{}: {} {} is not a whole number of frames of {} {}", buffer, size, unit, frame_size,
           unit);
  }
  return size / frame_size;
}

inline void require_frames(std::string_view buffer, std::size_t size, std::size_t frame_size,
                           std::string_view unit, std::size_t frames) {
  if (size != frames * frame_size) {
    refuse("{}: {} frames need {} {}, not {}", buffer, frames, frames * frame_size, unit, size);
  }
}

}  // namespace parifold
