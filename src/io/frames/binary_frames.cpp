// Frames from files of bare numbers, packed bits or NumPy arrays.
#include <algorithm>
#include <cstring>
#include <numeric>
#include <ranges>

#include "core/bits.hpp"
#include "core/errors.hpp"
#include "core/frames.hpp"
#include "io/arrays/npy.hpp"
#include "io/frames/frame_reader.hpp"
#include "io/stream/unpacking.hpp"
#include "parifold/bits.hpp"

namespace parifold {
namespace {

Element element_of(FileType type) {
  if (const auto soft_type = soft_type_of(type)) return Element::of(*soft_type);
  return type == FileType::f64 ? Element{'f', sizeof(double)} : Element();
}

std::size_t stored_bytes_of(FileType type, std::size_t values) {
  return is_packed(type) ? packed_bytes(values) : values * element_of(type).size;
}

// The rows of such an array are spread over all of it, so it is held whole.
InputFile in_c_order(InputFile& file, const NpyHeader& header) {
  const std::size_t size = header.element.size;
  if (header.values() > kMostUnpackedBytes / size)
    refuse(
        "{}: an array in Fortran order may have at most {} bytes; save numpy.ascontiguousarray of "
        "it",
        file.name(), kMostUnpackedBytes);
  const auto stored =
      std::make_shared<std::vector<std::byte>>(file.read_rest(header.values() * size));
  if (stored->size() != header.values() * size)
    refuse("{}: the size of its data does not match the shape {}", file.name(),
           header.shape_text());
  const auto read_some = [stored, header, size,
                          next = std::uint64_t{0}](std::span<std::byte> bytes) mutable {
    const std::size_t count = std::min<std::uint64_t>(bytes.size(), stored->size() - next);
    for (std::size_t done = 0; done < count;) {
      std::uint64_t place = 0;
      std::uint64_t rest = next / size;
      for (const std::uint64_t length : std::views::reverse(header.shape)) {
        place = place * length + rest % length;
        rest /= length;
      }
      const std::size_t part = std::min(size - next % size, count - done);
      std::copy_n(&(*stored)[place * size + next % size], part, &bytes[done]);
      done += part;
      next += part;
    }
    return count;
  };
  return {file.name(), {read_some}};
}

class BinaryFrames : public FrameReader {
 public:
  BinaryFrames(InputFile file, FileType type, const FrameShape& shape)
      : FrameReader(std::move(file), shape),
        type_(type),
        packed_(is_packed(type)),
        element_(element_of(type)) {
    // Bare values may start with any bytes, so only their file's name says that it is gzipped.
    if (type == FileType::npy || without_gz(name()) != name()) unpack_gzip(file_, kNoLimit);
    if (shape.content == Content::symbols) take_symbols();
    if (type == FileType::npy) read_array_header();
    stored_bytes_ = packed_ ? packed_bytes(shape_.values) : shape_.values * element_.size;
    holds_integers_ = element_.kind != 'f';
    soft_type_ = element_.soft_type().value_or(SoftType::f32);
    const bool as_stored = packed_ || (shape.content != Content::bits && element_.soft_type());
    if (!as_stored) stored_.resize(stored_bytes_);

    start_ = file_.position();
    if (const auto size = file_.size()) {
      if (type != FileType::npy) look_for_another_format();
      check_length(*size - start_);
      total_frames_ = (*size - start_) / stored_bytes_;
    }
  }

  bool can_read_anywhere() const override {
    return shape_.content != Content::bits && stored_.empty() && file_.can_read_anywhere();
  }

 private:
  bool has_a_frame_at_hand() const override { return file_.has_at_hand(stored_bytes_); }

  void take_symbols() {
    shape_ = {.content = Content::symbols, .values = 2 * shape_.symbols(), .may_be_cut = true};
  }

  // Frames of a few values, as a stream is read in, would take longer one by one than to decode.
  std::size_t read_at_once(std::byte* frames, std::size_t most) override {
    const bool needs_checks =
        packed_ && (may_be_unpacked_ || shape_.values % 8 != 0 || type_ == FileType::b8);
    if (needs_checks || !stored_.empty() || !file_.has_at_hand(stored_bytes_)) return 0;
    const std::size_t count = std::min(most, file_.peek().size() / stored_bytes_);
    return file_.read({frames, count * stored_bytes_}) / stored_bytes_;
  }

  void read_array_header() {
    const NpyHeader header = read_npy_header(file_, shape_.symbols != nullptr);
    element_ = header.element;
    const std::size_t parts = element_.kind == 'c' ? 2 : 1;
    if (parts == 2) {
      element_ = {'f', element_.size / 2, element_.big_endian};
      take_symbols();
    }
    const std::size_t length = shape_.values / parts;
    if (element_.is_text()) refuse("{}: the array holds text, not numbers", name());
    if (shape_.content == Content::soft && !shape_.is_flat &&
        (element_.kind == 'u' || element_.kind == 'b')) {
      refuse(
          "{}: soft values need a sign, and this array is unsigned; subtract the value that means "
          "unknown, such as 128, or give --crossover for hard bits",
          name());
    }
    std::vector<std::uint64_t> sizes = header.shape;
    std::erase(sizes, 1U);
    const auto fits = [&](std::size_t values) {
      return sizes.size() > 1 && values > 1 ? sizes.back() == values
                                            : header.values() % values == 0;
    };
    if (!fits(length) && !(shape_.may_be_cut && sizes.size() == 1 && header.values() > length)) {
      refuse(
          "{}: an array of shape {} does not hold frames of {} values along its last axis{}",
          name(), header.shape_text(), length,
          sizes.size() > 1 && sizes.front() == length ? "; its transpose would" : hint_for(fits));
    }
    if (sizes.size() > 1 && sizes.front() == shape_.row_values && sizes.back() != shape_.row_values)
      refuse(
          "{}: an array of shape {} does not have a frame's {} values along its last axis; its "
          "transpose would",
          name(), header.shape_text(), shape_.row_values);
    if (header.fortran_order && sizes.size() > 1) file_ = in_c_order(file_, header);
    total_frames_ = header.values() / length;
    array_bytes_ = header.values() * header.element.size;
  }

  void look_for_another_format() {
    constexpr std::size_t kEnoughToTell = 64;
    const std::string_view start = as_text(file_.peek()).substr(0, kEnoughToTell);
    if (start.starts_with(kNpyMagic))
      refuse("{}: it is a NumPy array; give it the type npy", name());
    if (start.starts_with("\x1F\x8B\x08"))
      other_format_ = "; it seems gzipped, so unpack it or name it .gz";
    if (start.size() == kEnoughToTell &&
        start.find_first_not_of("0123456789+-.,;eE \t\r\n") == std::string_view::npos)
      other_format_ = "; it seems to be text, whose type is txt";
    if (type_ == FileType::b8) look_for_other_shots();
  }

  // Nearly any size is a whole number of shots, and nearly any shot can be decoded.
  void look_for_other_shots() {
    const std::string_view start = as_text(file_.peek());
    if (start.size() >= 16 && start.find_first_not_of("01\r\n") == std::string_view::npos)
      refuse("{}: it seems to be text, whose type is 01", name());
    const auto ones_in = [](char byte) { return std::popcount(static_cast<std::uint8_t>(byte)); };
    const std::size_t ones =
        std::transform_reduce(start.begin(), start.end(), std::size_t{0}, std::plus(), ones_in);
    for (const auto& [values, what] : shape_.mistakes) {
      const std::size_t bytes = packed_bytes(values);
      if (bytes == stored_bytes_ || file_.size().value_or(0) % bytes != 0) continue;
      // Those frames have zeros in their padding, where many ones would otherwise fall.
      bool has_padding = ones * (8 * bytes - values) >= kOnesToMiss * 8 * bytes;
      for (std::size_t last = bytes - 1; has_padding && last < start.size(); last += bytes)
        has_padding = static_cast<std::uint8_t>(start[last]) >> values % 8 == 0;
      if (has_padding && std::gcd(bytes, stored_bytes_) == 1)
        refuse("{}: its frames seem to have {} bits, which is {}", name(), values, what);
    }
  }

  // Nearly any size is a whole number of short frames, so the longest that fits is the likeliest.
  std::string hint_for_length(std::uint64_t bytes) const {
    if (!other_format_.empty()) return other_format_;
    const auto fits_as = [&](FileType type, std::size_t values) {
      return bytes % stored_bytes_of(type, values) == 0;
    };
    std::string hint = hint_for([&](std::size_t values) { return fits_as(type_, values); });
    for (const KnownType& known : kKnownTypes) {
      if (known.content == shape_.content && !shape_.may_be_cut &&
          fits_as(known.type, shape_.values))
        return hint + fmt::format("; the type {}{} would fit", known.name,
                                  known.type == FileType::f16 ? " or i16" : "");
    }
    return hint;
  }

  void check_length(std::uint64_t bytes) {
    if (array_bytes_ && bytes != *array_bytes_) {
      refuse("{}: {} frames take {} bytes, but the file has {}", name(),
             *array_bytes_ / stored_bytes_, *array_bytes_, bytes);
    }
    if (bytes % stored_bytes_ == 0) return;
    cut_report_ = fmt::format(
        "{}: {} bytes is not a whole number of frames of {} bytes ({} {}): frame {} ends after {} "
        "bytes{}",
        name(), bytes, stored_bytes_, shape_.values / (holds_symbols() ? 2 : 1),
        shape_.content == Content::bits ? "bits"
        : holds_symbols()               ? "symbols"
                                        : "values",
        bytes / stored_bytes_, bytes % stored_bytes_, hint_for_length(bytes));
    if (!shape_.may_be_cut || bytes < stored_bytes_ || !other_format_.empty())
      throw InputError(cut_report_);
  }

  bool read_frame(std::byte* frame) override {
    // The constructor cannot do this, as a live pipe's first byte may take long to come.
    if (frames_read() == 0 && !total_frames_) look_for_another_format();
    if (file_.read({stored_.empty() ? frame : stored_.data(), stored_bytes_}) != stored_bytes_) {
      check_length(file_.position() - start_);
      if ((file_.position() - start_) % shape_.values == 0) refuse_unpacked_bits(kFewOnes);
      return false;
    }
    if (packed_) {
      look_for_unpacked_bits({frame, stored_bytes_});
      const std::span bytes(reinterpret_cast<std::uint8_t*>(frame), stored_bytes_);
      if (type_ == FileType::b8) take_stims_order(bytes);
      require_zero_padding(name(), bytes, shape_.values, frames_read());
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

  void take_stims_order(std::span<std::uint8_t> frame) const {
    if (shape_.values % 8 != 0 && frame.back() >> shape_.values % 8 != 0)
      refuse("{}: frame {} has more than {} bits{}", name(), frames_read(), shape_.values,
             hint_for([](std::size_t /*values*/) { return true; }));
    std::ranges::transform(frame, frame.begin(), reversed_bits);
  }

  // A packed byte with one 1 in it has the value 1 only once in 8 times, so many such bytes mean
  // unpacked bits. A few could be sparse data, and count only if the length fits unpacked frames.
  static constexpr std::uint64_t kFewOnes = 3;
  static constexpr std::uint64_t kManyOnes = 32;
  // Chance leaves out so many less than once in 100,000 files.
  static constexpr std::uint64_t kOnesToMiss = 12;

  void look_for_unpacked_bits(std::span<const std::byte> bytes) {
    may_be_unpacked_ = may_be_unpacked_ && std::ranges::all_of(bytes, [](std::byte byte) {
                         return byte <= std::byte{1};
                       });
    if (!may_be_unpacked_) return;
    ones_ += static_cast<std::uint64_t>(std::ranges::count(bytes, std::byte{1}));
    refuse_unpacked_bits(kManyOnes);
  }

  void refuse_unpacked_bits(std::uint64_t least_ones) const {
    if (!may_be_unpacked_ || ones_ < least_ones) return;
    refuse(
        "{0}: every byte is 0 or 1, so it seems to hold one bit in each; give {1} u8, or {1} bin "
        "if the bits are packed",
        name(), shape_.type_flag);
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

  FileType type_;
  bool packed_;
  bool may_be_unpacked_ = type_ == FileType::bin && !shape_.type_flag.empty();
  std::uint64_t ones_ = 0;
  Element element_;
  std::size_t stored_bytes_ = 0;
  // What an array's header says that it has.
  std::optional<std::uint64_t> array_bytes_;
  std::string other_format_;
  // One frame as stored, where it needs converting.
  std::vector<std::byte> stored_;
};

}  // namespace

std::unique_ptr<FrameReader> open_binary_frames(InputFile file, FileType type,
                                                const FrameShape& shape) {
  return std::make_unique<BinaryFrames>(std::move(file), type, shape);
}

}  // namespace parifold
