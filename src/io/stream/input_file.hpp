#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace parifold {

// A buffered file or pipe, or bytes that are made from one.
class InputFile {
 public:
  struct Source {
    // Waits for at least one byte. Returns 0 at the end.
    std::function<std::size_t(std::span<std::byte>)> read_some;
    // As SystemFile's, but from where this file starts. Only a regular file has it.
    std::function<std::size_t(std::uint64_t, std::span<std::byte>)> read_some_at = {};
  };

  explicit InputFile(const std::string& path);
  InputFile(std::string name, Source source);
  // The bytes must outlive it.
  InputFile(std::string name, std::span<const std::byte> bytes);
  // Makes a file that owns a copy of the bytes.
  static InputFile holding(std::string name, std::span<const std::byte> bytes);
  InputFile(InputFile&&) = default;
  InputFile& operator=(InputFile&&) = default;

  const std::string& name() const { return name_; }
  // Known for a regular file that is read as it is.
  std::optional<std::uint64_t> size() const { return size_; }
  // Whether `name` is the path of such a file, which a library can then open too.
  bool has_path() const { return has_path_; }
  std::uint64_t position() const { return position_; }

  // Fills `bytes` unless the file ends first.
  std::size_t read(std::span<std::byte> bytes);
  // What is buffered, after waiting for more if that is nothing. Empty at the end.
  std::span<const std::byte> peek();
  // The next `count` bytes, up to kBufferBytes, or all that are left. They stay unread.
  std::string_view ahead(std::size_t count);
  // Skips bytes that `peek` or `ahead` has shown.
  void skip(std::size_t bytes);
  // Reads to the end, or until it has more than `most` bytes. Memory grows only as bytes arrive.
  std::vector<std::byte> read_rest(std::uint64_t most);
  // Whether so many more bytes can be read without waiting for a pipe.
  bool has_at_hand(std::size_t bytes) const { return size_ || unread_.size() >= bytes; }

  bool can_read_anywhere() const { return source_.read_some_at != nullptr; }
  // Fills `bytes` from that position on. Any thread may call it, but nothing else may then read.
  void read_at(std::uint64_t position, std::span<std::byte> bytes) const;

  static constexpr std::size_t kBufferBytes = 1 << 16;

 private:
  std::string name_;
  Source source_;
  std::optional<std::uint64_t> size_;
  bool has_path_ = false;
  std::uint64_t position_ = 0;
  std::vector<std::byte> buffer_;
  std::vector<std::byte> held_;
  std::span<const std::byte> unread_;
};

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace parifold
