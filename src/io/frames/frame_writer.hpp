#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/stream/file_type.hpp"
#include "io/stream/output_file.hpp"

namespace parifold {

// Writes a file or pipe of any length, a few frames at a time.
class FrameWriter {
 public:
  // Soft values are multiplied by `scale`.
  FrameWriter(OutputFile& file, FileType type, FrameShape shape, float scale = 1);

  // The size of one frame as `write` takes it: packed bits, or floats.
  std::size_t frame_bytes() const { return shape_.bytes_in_memory(); }
  void write(std::span<const std::byte> frames);
  // One frame of `values`, which may differ from frame to frame unless the file is an array.
  void write_frame(std::span<const std::byte> frame, std::size_t values);
  void close();

 private:
  void write_bits(const std::uint8_t* frame);
  void write_soft(std::span<const float> frame);
  char separator_after(std::size_t index) const;

  OutputFile& file_;
  FileType type_;
  FrameShape shape_;
  float scale_;
  std::uint64_t frames_ = 0;
  std::string converted_;
};

}  // namespace parifold
