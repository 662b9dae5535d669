#include "io/input_file.hpp"

#include <algorithm>

namespace parifold {

InputFile::InputFile(const std::string& path)
    : file_(SystemFile::for_reading(path)), size_(file_.remaining()), buffer_(1 << 16) {}

std::size_t InputFile::read(std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const auto rest = bytes.subspan(done);
    std::size_t count = 0;
    if (unread_.empty() && rest.size() >= buffer_.size()) {
      count = file_.read_some(rest);
      position_ += count;
    } else {
      count = std::min(peek().size(), rest.size());
      std::copy_n(unread_.begin(), count, rest.begin());
      skip(count);
    }
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::span<const std::byte> InputFile::peek() {
  if (unread_.empty()) unread_ = std::span(buffer_).first(file_.read_some(buffer_));
  return unread_;
}

void InputFile::skip(std::size_t bytes) {
  unread_ = unread_.subspan(bytes);
  position_ += bytes;
}

bool InputFile::stalled() const {
  constexpr int kPatienceMilliseconds = 20;
  return !size_ && unread_.empty() && !file_.readable_within(kPatienceMilliseconds);
}

}  // namespace parifold
