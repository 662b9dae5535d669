#include "io/frame_reader.hpp"

#include "core/soft_types.hpp"
#include "parifold/code.hpp"

namespace parifold {

std::unique_ptr<FrameReader> FrameReader::open(const std::string& path, FileType type,
                                               FrameShape shape) {
  if (type == FileType::txt || type == FileType::csv) return open_text_frames(path, shape);
  return open_binary_frames(path, type, shape);
}

std::size_t FrameReader::frame_bytes() const {
  return shape_.content == Content::bits ? packed_bytes(shape_.values)
                                         : shape_.values * size_of(soft_type_);
}

std::size_t FrameReader::read(std::span<std::byte> frames, Patience patience) {
  const std::size_t stride = frame_bytes();
  std::size_t count = 0;
  while ((count + 1) * stride <= frames.size() && read_frame(&frames[count * stride])) {
    ++count;
    ++frames_read_;
    if (patience == Patience::until_stalled && file_.stalled()) break;
  }
  return count;
}

}  // namespace parifold
