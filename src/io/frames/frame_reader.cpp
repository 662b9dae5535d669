#include "io/frames/frame_reader.hpp"

#include <fmt/format.h>

namespace parifold {

std::unique_ptr<FrameReader> FrameReader::open(InputFile file, FileType type,
                                               const FrameShape& shape) {
  if (is_text(type)) return open_text_frames(std::move(file), shape);
  if (type == FileType::mat) return open_mat_frames(std::move(file), shape);
  return open_binary_frames(std::move(file), type, shape);
}

std::string FrameReader::hint_for(const std::function<bool(std::size_t)>& fits) const {
  for (const auto& [values, what] : shape_.mistakes) {
    if (values != shape_.values && values != 0 && fits(values))
      return fmt::format("; frames of {} would fit, which is {}", values, what);
  }
  return {};
}

std::size_t FrameReader::read(std::span<std::byte> frames, Patience patience) {
  const std::size_t stride = frame_bytes();
  std::size_t count = 0;
  while ((count + 1) * stride <= frames.size() && read_frame(&frames[count * stride])) {
    const std::size_t more =
        read_at_once(frames.data() + (count + 1) * stride, frames.size() / stride - count - 1);
    count += 1 + more;
    frames_read_ += 1 + more;
    if (patience == Patience::at_hand && !has_a_frame_at_hand()) break;
  }
  return count;
}

}  // namespace parifold
