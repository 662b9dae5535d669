#include "io/frames/frame_writer.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/bits.hpp"
#include "core/errors.hpp"
#include "core/soft_types.hpp"
#include "io/arrays/npy.hpp"

namespace parifold {

FrameWriter::FrameWriter(OutputFile& file, FileType type, FrameShape shape, float scale)
    : file_(file), type_(type), shape_(std::move(shape)), scale_(scale) {
  if (type_ == FileType::mat)
    refuse("{}: MAT files can be read, but not written; write npy, csv or raw values", file.name());
  if (type_ == FileType::npy) file_.reserve_header(kNpyHeaderBytes);
}

void FrameWriter::write(std::span<const std::byte> frames) {
  frames_ += frames.size() / frame_bytes();
  if (type_ == FileType::bin) file_.write(std::exchange(frames, {}));
  for (std::size_t start = 0; start < frames.size(); start += frame_bytes()) {
    converted_.clear();
    if (shape_.content == Content::bits) {
      write_bits(reinterpret_cast<const std::uint8_t*>(&frames[start]));
    } else {
      write_soft({reinterpret_cast<const float*>(&frames[start]), shape_.values});
    }
  }
  file_.flush();
}

void FrameWriter::write_frame(std::span<const std::byte> frame, std::size_t values) {
  if (type_ == FileType::npy && frames_ != 0 && values != shape_.values)
    refuse("{}: frames of {} and of {} bits cannot share an array; write bin, u8 or txt",
           file_.name(), shape_.values, values);
  shape_.values = values;
  write(frame);
}

void FrameWriter::write_bits(const std::uint8_t* frame) {
  if (type_ == FileType::b8) {
    std::transform(frame, frame + frame_bytes(), std::back_inserter(converted_), reversed_bits);
  } else if (type_ == FileType::digits) {
    for (std::size_t index = 0; index < shape_.values; ++index)
      converted_ += get_bit(frame, index) ? '1' : '0';
    converted_ += '\n';
  } else if (is_text(type_)) {
    for (std::size_t index = 0; index < shape_.values; ++index)
      converted_ += {get_bit(frame, index) ? '1' : '0', separator_after(index)};
  } else {
    converted_.resize(shape_.values);
    unpack_bits(frame, shape_.values, reinterpret_cast<std::uint8_t*>(converted_.data()));
  }
  file_.write(converted_);
}

void FrameWriter::write_soft(std::span<const float> frame) {
  if (is_text(type_)) {
    for (std::size_t index = 0; index < frame.size(); ++index) {
      fmt::format_to(std::back_inserter(converted_), "{}{}", frame[index] * scale_,
                     separator_after(index));
    }
  } else if (type_ == FileType::f64) {
    for (const float value : frame) {
      const double wide = value * scale_;
      converted_.append(reinterpret_cast<const char*>(&wide), sizeof wide);
    }
  } else {
    const SoftType type = soft_type_of(type_).value_or(SoftType::f32);
    converted_.resize(frame.size() * size_of(type));
    convert_soft(frame, scale_, type, reinterpret_cast<std::byte*>(converted_.data()));
  }
  file_.write(converted_);
}

char FrameWriter::separator_after(std::size_t index) const {
  if (index + 1 == shape_.values) return '\n';
  if (type_ == FileType::tsv) return '\t';
  return type_ == FileType::csv ? ',' : ' ';
}

void FrameWriter::close() {
  if (type_ == FileType::npy) {
    const bool is_complex = shape_.content == Content::symbols;
    const Element element = is_complex                        ? Element{'c', 2 * sizeof(float)}
                            : shape_.content == Content::bits ? Element()
                                                              : Element::of(SoftType::f32);
    const std::uint64_t length = shape_.values / (is_complex ? 2 : 1);
    file_.write_header(format_npy_header(
        {element, shape_.is_flat ? std::vector{frames_ * length} : std::vector{frames_, length}}));
  }
  file_.close();
}

}  // namespace parifold
