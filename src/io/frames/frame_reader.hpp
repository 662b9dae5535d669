#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "io/stream/file_type.hpp"
#include "io/stream/input_file.hpp"

namespace parifold {

// Reads a file or pipe of any length, a few frames at a time.
class FrameReader {
 public:
  static std::unique_ptr<FrameReader> open(InputFile file, FileType type, const FrameShape& shape);
  virtual ~FrameReader() = default;

  const std::string& name() const { return file_.name(); }
  // How soft values come out of `read`.
  SoftType soft_type() const { return soft_type_; }
  // Whether the file stores integers, even if they come out as floats. Text does if no number in
  // it, up to the first frame that is not all zeros, has a point or an exponent.
  bool holds_integers() const { return holds_integers_; }
  bool holds_symbols() const { return shape_.content == Content::symbols; }
  // In a frame, where each symbol counts as two.
  std::size_t frame_values() const { return shape_.values; }
  std::size_t frame_bytes() const { return shape_.bytes_in_memory(soft_type_); }
  // Known where the file's size or header gives it.
  std::optional<std::uint64_t> total_frames() const { return total_frames_; }
  std::uint64_t frames_read() const { return frames_read_; }
  // Says where the file ended inside a frame, if it did and may.
  const std::string& cut_report() const { return cut_report_; }

  enum class Patience : std::uint8_t {
    fill,     // Stop only at the end of the file.
    at_hand,  // Wait for one frame, and take no other that could mean waiting for a pipe.
  };
  // Reads whole frames into `frames`, and returns their number: 0 at the end.
  std::size_t read(std::span<std::byte> frames, Patience patience);

  // Whether the file has soft values just as `read` gives them, and any can be read at any time.
  virtual bool can_read_anywhere() const { return false; }
  // Such a file's bytes, counted from its first frame. Any thread may call it, but none may `read`.
  void read_at(std::uint64_t first_byte, std::span<std::byte> bytes) const {
    file_.read_at(start_ + first_byte, bytes);
  }

 protected:
  FrameReader(InputFile file, FrameShape shape)
      : file_(std::move(file)), shape_(std::move(shape)) {}

  // Returns a hint for an error message that names a mistaken frame length which fits, or "".
  std::string hint_for(const std::function<bool(std::size_t)>& fits) const;

  // False at the end of the file.
  virtual bool read_frame(std::byte* frame) = 0;
  // Takes up to `most` more frames that need no waiting and no converting, and returns their
  // number.
  virtual std::size_t read_at_once(std::byte* /*frames*/, std::size_t /*most*/) { return 0; }
  // A frame of text has no known length.
  virtual bool has_a_frame_at_hand() const { return file_.size().has_value(); }

  InputFile file_;
  FrameShape shape_;
  SoftType soft_type_ = SoftType::f32;
  bool holds_integers_ = false;
  std::optional<std::uint64_t> total_frames_;
  std::string cut_report_;
  // Where the first frame is in the file.
  std::uint64_t start_ = 0;

 private:
  std::uint64_t frames_read_ = 0;
};

std::unique_ptr<FrameReader> open_binary_frames(InputFile file, FileType type,
                                                const FrameShape& shape);
std::unique_ptr<FrameReader> open_mat_frames(InputFile file, const FrameShape& shape);
std::unique_ptr<FrameReader> open_text_frames(InputFile file, const FrameShape& shape);

}  // namespace parifold
