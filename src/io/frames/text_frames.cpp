// Frames from text: whole frames on each line, or one value on each line.
#include <cstring>
#include <utility>
#include <vector>

#include "core/bits.hpp"
#include "io/arrays/element.hpp"
#include "io/frames/frame_reader.hpp"
#include "io/stream/unpacking.hpp"
#include "io/text/number_lines.hpp"

namespace parifold {
namespace {

constexpr auto kNone = std::string_view::npos;

class TextFrames : public FrameReader {
 public:
  TextFrames(InputFile file, const FrameShape& shape)
      : FrameReader(std::move(file), shape),
        lines_(file_,
               {// A header of 0, 1, 2 cannot be bits, but a few LLRs could count up by chance.
                .least_numbered_columns = shape.content == Content::bits ? 3U : 8U,
                .width = shape.values,
                .most_named_columns = !shape.is_flat                   ? 0U
                                      : shape.content == Content::bits ? 1U
                                                                       : 2U,
                .on_comment = std::bind_front(&TextFrames::read_comment, this)}) {}

 private:
  // Octave writes a name and then a type before each variable.
  void read_comment(std::string_view comment) {
    if (std::exchange(follows_a_name_, comment.starts_with("name:")) &&
        comment.starts_with("type:") && std::exchange(is_from_octave_, true))
      lines_.refuse_line(
          "a second Octave variable starts here; save only one, or give the type mat");
  }

  bool read_frame(std::byte* frame) override {
    // The constructor cannot do this, as a live pipe's first byte may take long to come.
    if (frames_read() == 0) unpack_gzip(file_, kNoLimit);
    if (taken_ == values_.size()) {
      values_.clear();
      taken_ = 0;
      while (values_.size() < shape_.values) {
        if (read_line()) continue;
        if (values_.empty()) return false;
        refuse_cut_frame();
      }
    }
    const float* const values = &values_[taken_];
    taken_ += shape_.values;
    if (!has_a_type_) {
      has_a_type_ =
          std::any_of(values, values + shape_.values, [](float value) { return value != 0; });
      holds_integers_ = has_a_type_ && !has_fractions_;
    }
    if (shape_.content == Content::bits) {
      pack_bits(reinterpret_cast<std::uint8_t*>(frame), shape_.values,
                [&](std::size_t index) { return values[index] == 1; });
    } else {
      std::memcpy(frame, values, shape_.values * sizeof *values);
    }
    return true;
  }

  [[noreturn]] void refuse_cut_frame() const {
    const std::uint64_t all = frames_read() * shape_.values + values_.size();
    lines_.refuse_line("the file ends after {} of the {} values of frame {}{}", values_.size(),
                       shape_.values, frames_read(),
                       values_.size() == 1 && frames_read() != 0
                           ? "; if the first line is a header, remove it"
                           : hint_for([&](std::size_t values) { return all % values == 0; }));
  }

  bool read_line() {
    if (!lines_.next()) return false;
    const std::size_t before = values_.size();
    // In "1,5,-2,25", every other comma could be a decimal one.
    bool may_be_halves =
        shape_.content == Content::soft && lines_.separator() == ',' && !lines_.has_header();
    for (bool is_second = false; const auto field = lines_.field(); is_second = !is_second) {
      add_field(*field);
      may_be_halves = may_be_halves &&
                      field->find_first_not_of(is_second ? "0123456789" : "+-0123456789") == kNone;
    }
    const std::size_t count = values_.size() - before;
    if (shape_.are_points && count != 2)
      lines_.refuse_line("a point needs two numbers, I and Q, but this line has {}", count);
    if (may_be_halves && count % (2 * shape_.values) == 0)
      lines_.refuse_line(
          "the commas could be separators or decimal commas; use another separator, or {}",
          shape_.is_flat ? "name the columns in a header" : "put one frame on each line");
    if (count > 1 && (count % shape_.values != 0 || before != 0)) {
      lines_.refuse_line(
          "{} values, but each line must hold whole frames of {}, unless every line holds one "
          "value{}",
          count, shape_.values, hint_for([&](std::size_t values) { return count % values == 0; }));
    }
    return true;
  }

  void add_field(std::string_view text) {
    if (shape_.content == Content::soft) {
      values_.push_back(narrow_to_float(lines_.real(text)));
      has_fractions_ |= !has_a_type_ && text.find_first_of(".,eE") != kNone;
    } else if (text.find_first_not_of("01") == kNone) {
      for (const char digit : text) values_.push_back(digit == '1' ? 1 : 0);
    } else {
      const double value = lines_.real(text);
      if (value != 0 && value != 1) lines_.refuse_line("{} is not a bit", quoted(text));
      values_.push_back(static_cast<float>(value));
    }
  }

  NumberLines lines_;
  std::vector<float> values_;
  std::size_t taken_ = 0;
  bool follows_a_name_ = false;
  bool is_from_octave_ = false;
  bool has_a_type_ = false;
  bool has_fractions_ = false;
};

}  // namespace

std::unique_ptr<FrameReader> open_text_frames(InputFile file, const FrameShape& shape) {
  return std::make_unique<TextFrames>(std::move(file), shape);
}

}  // namespace parifold
