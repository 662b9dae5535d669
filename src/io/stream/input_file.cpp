#include "io/stream/input_file.hpp"

#include <algorithm>
#include <cstring>

#include "core/errors.hpp"
#include "core/os/files.hpp"

namespace parifold {

InputFile::InputFile(const std::string& path) : buffer_(kBufferBytes) {
  const auto file = std::make_shared<SystemFile>(SystemFile::for_reading(path));
  name_ = file->name();
  size_ = file->remaining();
  has_path_ = size_ && path != "-";
  source_.read_some = [file](std::span<std::byte> bytes) { return file->read_some(bytes); };
  if (!size_) return;
  source_.read_some_at = [file, start = file->position()](std::uint64_t at,
                                                          std::span<std::byte> bytes) {
    return file->read_some_at(start + at, bytes);
  };
}

InputFile::InputFile(std::string name, Source source)
    : name_(std::move(name)), source_(std::move(source)), buffer_(kBufferBytes) {}

InputFile::InputFile(std::string name, std::span<const std::byte> bytes)
    : name_(std::move(name)), size_(bytes.size()), unread_(bytes) {}

InputFile InputFile::holding(std::string name, std::span<const std::byte> bytes) {
  InputFile file(std::move(name), bytes);
  file.held_.assign(bytes.begin(), bytes.end());
  file.unread_ = file.held_;
  return file;
}

std::size_t InputFile::read(std::span<std::byte> bytes) {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const auto rest = bytes.subspan(done);
    std::size_t count = 0;
    if (unread_.empty() && !buffer_.empty() && rest.size() >= buffer_.size()) {
      count = source_.read_some(rest);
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

void InputFile::read_at(std::uint64_t position, std::span<std::byte> bytes) const {
  for (std::size_t done = 0, count = 0; done < bytes.size(); done += count) {
    count = source_.read_some_at(position + done, bytes.subspan(done));
    if (count == 0) refuse("{}: the file has become shorter while it was read", name_);
  }
}

std::span<const std::byte> InputFile::peek() {
  if (unread_.empty() && !buffer_.empty())
    unread_ = std::span(buffer_).first(source_.read_some(buffer_));
  return unread_;
}

void InputFile::skip(std::size_t bytes) {
  unread_ = unread_.subspan(bytes);
  position_ += bytes;
}

std::string_view InputFile::ahead(std::size_t count) {
  count = std::min(count, kBufferBytes);
  if (unread_.size() < count && !buffer_.empty()) {
    std::size_t held = unread_.size();
    if (held != 0) std::memmove(buffer_.data(), unread_.data(), held);
    for (std::size_t more = 1; more != 0 && held < count; held += more)
      more = source_.read_some(std::span(buffer_).subspan(held));
    unread_ = std::span(buffer_).first(held);
  }
  return as_text(unread_).substr(0, count);
}

std::vector<std::byte> InputFile::read_rest(std::uint64_t most) {
  std::vector<std::byte> bytes;
  for (auto more = peek(); !more.empty() && bytes.size() <= most; more = peek()) {
    more = more.first(std::min<std::uint64_t>(more.size(), most + 1 - bytes.size()));
    // The last step is no doubling, which would take twice the limit.
    if (bytes.size() + more.size() > bytes.capacity())
      bytes.reserve(2 * (bytes.size() + more.size()) > most / 4 * 3
                        ? most + 1
                        : 2 * (bytes.size() + more.size()));
    bytes.insert(bytes.end(), more.begin(), more.end());
    skip(more.size());
  }
  return bytes;
}

}  // namespace parifold
