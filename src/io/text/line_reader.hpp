#pragma once

#include <string>
#include <string_view>

#include "core/errors.hpp"
#include "core/letter_case.hpp"
#include "io/stream/input_file.hpp"

namespace parifold {

constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }

std::string_view trimmed(std::string_view text);

// Takes the next run of letters off `text`. Empty when there is none.
std::string_view take_word(std::string_view& text);

// Text from a file, made short and printable for a message.
std::string quoted(std::string_view text);

// The lines of a UTF-8 or UTF-16 file that are not blank. They may end in LF, CRLF or CR.
class LineReader {
 public:
  explicit LineReader(InputFile& file) : file_(file) {}

  bool next();
  // The current line without blanks at either end.
  std::string_view line() const { return line_; }
  // The current line with its blanks, as a tab may be a separator.
  std::string_view whole_line() const { return text_; }
  std::size_t number() const { return number_; }
  const std::string& file_name() const { return file_.name(); }

  template <class... Args>
  [[noreturn]] void refuse_line(fmt::format_string<Args...> message, Args&&... args) const {
    refuse("{}: line {}: {}", file_.name(), number_,
           fmt::format(message, std::forward<Args>(args)...));
  }

 private:
  bool skip_empty_lines();
  bool read_line();

  InputFile& file_;
  std::string text_;
  std::string_view line_;
  std::size_t number_ = 0;
  bool after_return_ = false;
};

}  // namespace parifold
