// Frames from files of bare numbers, packed bits or NumPy arrays.
#include <algorithm>
#include <cstring>

#include "core/bits.hpp"
#include "core/errors.hpp"
#include "io/frame_reader.hpp"
#include "io/npy.hpp"
#include "parifold/code.hpp"

namespace parifold {
namespace {

class BinaryFrames : public FrameReader {
 public:
  BinaryFrames(const std::string& path, FileType type, FrameShape shape)
      : FrameReader(path, shape), packed_(type == FileType::bin) {
    if (type == FileType::npy) {
      read_array_header();
    } else if (const auto soft_type = soft_type_of(type)) {
      element_ = Element::of(*soft_type);
    }
    stored_bytes_ = packed_ ? packed_bytes(shape.values) : shape.values * element_.size;
    holds_integers_ = element_.kind != 'f';
    soft_type_ = element_.soft_type().value_or(SoftType::f32);
    const bool as_stored = packed_ || (shape.content == Content::soft && element_.soft_type());
    if (!as_stored) stored_.resize(stored_bytes_);

    start_ = file_.position();
    if (const auto size = file_.size()) {
      check_length(*size - start_);
      total_frames_ = (*size - start_) / stored_bytes_;
    }
  }

 private:
  void read_array_header() {
    const NpyHeader header =
        read_npy_header(name(), [&](std::span<std::byte> bytes) { return file_.read(bytes); });
    element_ = header.element;
    if (shape_.content == Content::soft && (element_.kind == 'u' || element_.kind == 'b')) {
      refuse("{}: soft values need a sign, and this array is unsigned; hard bits need --crossover",
             name());
    }
    std::vector<std::uint64_t> sizes = header.shape;
    std::erase(sizes, 1U);
    const bool fits = sizes.size() > 1 && shape_.values > 1 ? sizes.back() == shape_.values
                                                            : header.values() % shape_.values == 0;
    if (!fits) {
      refuse("{}: an array of shape {} does not hold frames of {} values along its last axis",
             name(), header.shape_text(), shape_.values);
    }
    if (header.fortran_order && sizes.size() > 1) {
      refuse("{}: the array is in Fortran order; save numpy.ascontiguousarray of it", name());
    }
    total_frames_ = header.values() / shape_.values;
  }

  void check_length(std::uint64_t bytes) const {
    if (total_frames_ && bytes != *total_frames_ * stored_bytes_) {
      refuse("{}: {} frames take {} bytes, but {} are there", name(), *total_frames_,
             *total_frames_ * stored_bytes_, bytes);
    }
    if (bytes % stored_bytes_ != 0) {
      refuse(
          "{}: {} bytes is not a whole number of frames of {} bytes ({} {}): frame {} ends "
          "after {} bytes",
          name(), bytes, stored_bytes_, shape_.values,
          shape_.content == Content::bits ? "bits" : "values", bytes / stored_bytes_,
          bytes % stored_bytes_);
    }
  }

  bool read_frame(std::byte* frame) override {
    if (file_.read({stored_.empty() ? frame : stored_.data(), stored_bytes_}) != stored_bytes_) {
      check_length(file_.position() - start_);
      return false;
    }
    if (packed_) {
      const auto padding = std::byte{0xFF} >> ((shape_.values - 1) % 8 + 1);
      dropped_padding_ |= (frame[stored_bytes_ - 1] & padding) != std::byte{0};
    } else if (shape_.content == Content::bits) {
      pack_bits(reinterpret_cast<std::uint8_t*>(frame), shape_.values,
                [&](std::size_t index) { return stored_bit(index); });
    } else if (!stored_.empty()) {
      for (std::size_t index = 0; index < shape_.values; ++index) {
        const float value = narrow_to_float(stored_value(index));
        std::memcpy(frame + index * sizeof value, &value, sizeof value);
      }
    }
    return true;
  }

  double stored_value(std::size_t index) const {
    return element_.value(&stored_[index * element_.size]);
  }

  bool stored_bit(std::size_t index) const {
    if (element_.size == 1 && stored_[index] <= std::byte{1}) return stored_[index] == std::byte{1};
    const double value = stored_value(index);
    if (value != 0 && value != 1) {
      refuse("{}: frame {}, position {}: {} is not a bit", name(), frames_read(), index, value);
    }
    return value == 1;
  }

  bool packed_;
  Element element_;
  std::size_t stored_bytes_ = 0;
  std::uint64_t start_ = 0;
  // One frame as stored, where it needs converting.
  std::vector<std::byte> stored_;
};

}  // namespace

std::unique_ptr<FrameReader> open_binary_frames(const std::string& path, FileType type,
                                                FrameShape shape) {
  return std::make_unique<BinaryFrames>(path, type, shape);
}

}  // namespace parifold
