#include "io/text/line_reader.hpp"

#include <algorithm>

#include "io/stream/unpacking.hpp"

namespace parifold {
namespace {

constexpr auto is_line_end = [](char letter) { return letter == '\n' || letter == '\r'; };

}  // namespace

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view take_word(std::string_view& text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  const std::string_view word(text.begin(), std::ranges::find_if(text, is_blank));
  text.remove_prefix(word.size());
  return word;
}

std::string quoted(std::string_view text) {
  constexpr std::size_t kMostLetters = 24;
  std::string result = "'";
  for (const char letter : text.substr(0, kMostLetters)) {
    result += letter >= ' ' && letter <= '~'
                  ? std::string(1, letter)
                  : fmt::format("\\x{:02x}", static_cast<unsigned char>(letter));
  }
  return result + (text.size() > kMostLetters ? "...'" : "'");
}

bool LineReader::next() {
  if (number_ == 0) turn_into_utf8(file_);
  while (read_line()) {
    // Concatenated files have a byte-order mark at the start of each part.
    if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
    if (text_.find('\0') != std::string::npos)
      refuse_line(
          "it has a zero byte, so it is binary, or UTF-16 without a byte-order mark; save text as "
          "UTF-8");
    line_ = trimmed(text_);
    if (!line_.empty()) return true;
  }
  return false;
}

// Returns false at the end of the file.
bool LineReader::skip_empty_lines() {
  for (auto block = as_text(file_.peek()); !block.empty(); block = as_text(file_.peek())) {
    std::size_t ends = 0;
    for (; ends < block.size() && is_line_end(block[ends]); ++ends) {
      number_ += after_return_ && block[ends] == '\n' ? 0 : 1;
      after_return_ = block[ends] == '\r';
    }
    file_.skip(ends);
    if (ends < block.size()) return true;
  }
  return false;
}

bool LineReader::read_line() {
  text_.clear();
  if (!skip_empty_lines()) return false;
  ++number_;
  for (auto block = as_text(file_.peek()); !block.empty(); block = as_text(file_.peek())) {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if(block, is_line_end) - block.begin());
    if (text_.size() + length > kLongestLine)
      refuse_line("longer than the limit of {} bytes", kLongestLine);
    text_.append(block.substr(0, length));
    file_.skip(std::min(length + 1, block.size()));
    if (length == block.size()) continue;
    after_return_ = block[length] == '\r';
    break;
  }
  return true;
}

}  // namespace parifold
