// Frames from text: whole frames on each line, or one value on each line.
#include <algorithm>
#include <charconv>
#include <cstring>
#include <vector>

#include "core/bits.hpp"
#include "io/element.hpp"
#include "io/frame_reader.hpp"
#include "io/line_reader.hpp"

namespace parifold {
namespace {

// A spreadsheet's error cell is no comment: skipping its line would lose a frame in silence.
std::string_view without_comment(std::string_view line) {
  const std::size_t hash = std::min(line.find('#'), line.size());
  for (const char* const error :
       {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}) {
    if (line.substr(hash).starts_with(error)) return line;
  }
  return trimmed(line.substr(0, hash));
}

// The letter between the values of a line. A blank stands for any run of blanks.
char separator_of(std::string_view line) {
  if (line.find(';') != std::string_view::npos) return ';';
  if (line.find(',') == std::string_view::npos) return ' ';
  // In "1,5 2,5" the commas are decimal ones: a blank with no comma beside it gives them away.
  std::string_view previous = take_word(line);
  for (auto word = take_word(line); !word.empty(); word = take_word(line)) {
    if (!previous.ends_with(',') && !word.starts_with(',')) return ' ';
    previous = word;
  }
  return ',';
}

class TextFrames : public FrameReader {
 public:
  TextFrames(const std::string& path, FrameShape shape) : FrameReader(path, shape) {}

 private:
  bool read_frame(std::byte* frame) override {
    if (taken_ == values_.size()) {
      values_.clear();
      taken_ = 0;
      while (values_.size() < shape_.values) {
        if (read_line()) continue;
        if (values_.empty()) return false;
        lines_.refuse_line("the file ends after {} of the {} values of frame {}", values_.size(),
                           shape_.values, frames_read());
      }
    }
    const float* const values = &values_[taken_];
    taken_ += shape_.values;
    if (shape_.content == Content::bits) {
      pack_bits(reinterpret_cast<std::uint8_t*>(frame), shape_.values,
                [&](std::size_t index) { return values[index] == 1; });
    } else {
      std::memcpy(frame, values, shape_.values * sizeof *values);
    }
    return true;
  }

  bool read_line() {
    if (!lines_.next()) return false;
    const std::string_view line = without_comment(lines_.line());
    const std::size_t before = values_.size();
    split(line);
    const std::size_t count = values_.size() - before;
    if (count > 1 && (count % shape_.values != 0 || before != 0)) {
      lines_.refuse_line("{} values, but a line holds whole frames of {}, or all lines one value",
                         count, shape_.values);
    }
    return true;
  }

  void split(std::string_view line) {
    const char separator = separator_of(line);
    if (separator == ' ') {
      for (auto word = take_word(line); !word.empty(); word = take_word(line)) add_field(word);
      return;
    }
    // Spreadsheets pad short rows with empty fields.
    while (!line.empty() && (line.back() == separator || is_blank(line.back()))) {
      line.remove_suffix(1);
    }
    for (std::size_t field = 1; !line.empty(); ++field) {
      const std::size_t end = std::min(line.find(separator), line.size());
      const std::string_view text = trimmed(line.substr(0, end));
      if (text.empty()) lines_.refuse_line("field {} is empty", field);
      add_field(text);
      line.remove_prefix(std::min(end + 1, line.size()));
    }
  }

  void add_field(std::string_view text) {
    if (text.size() > 2 && text.front() == '"' && text.back() == '"') {
      text = text.substr(1, text.size() - 2);
    }
    if (shape_.content == Content::soft) {
      values_.push_back(number(text));
    } else if (text.find_first_not_of("01") == std::string_view::npos) {
      for (const char digit : text) values_.push_back(digit == '1' ? 1 : 0);
    } else {
      values_.push_back(number(text));
      if (values_.back() != 0 && values_.back() != 1) {
        lines_.refuse_line("{} is not a bit", quoted(text));
      }
    }
  }

  float number(std::string_view text) {
    spelling_ = text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
    std::ranges::replace(spelling_, ',', '.');
    const char* const last = spelling_.data() + spelling_.size();
    double value = 0;
    const auto [end, error] = std::from_chars(spelling_.data(), last, value);
    if (error != std::errc() || end != last) lines_.refuse_line("{} is not a number", quoted(text));
    return narrow_to_float(value);
  }

  LineReader lines_{file_};
  std::vector<float> values_;
  std::size_t taken_ = 0;
  std::string spelling_;
};

}  // namespace

std::unique_ptr<FrameReader> open_text_frames(const std::string& path, FrameShape shape) {
  return std::make_unique<TextFrames>(path, shape);
}

}  // namespace parifold
