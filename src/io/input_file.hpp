#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/system.hpp"

namespace parifold {

// A buffered file or pipe.
class InputFile {
 public:
  explicit InputFile(const std::string& path);

  const std::string& name() const { return file_.name(); }
  // Known for a regular file.
  std::optional<std::uint64_t> size() const { return size_; }
  std::uint64_t position() const { return position_; }

  // Fills `bytes` unless the file ends first.
  std::size_t read(std::span<std::byte> bytes);
  // What is buffered, after waiting for more if that is nothing. Empty at the end.
  std::span<const std::byte> peek();
  void skip(std::size_t bytes);
  // Whether a pipe has been silent for a moment.
  bool stalled() const;

 private:
  SystemFile file_;
  std::optional<std::uint64_t> size_;
  std::uint64_t position_ = 0;
  std::vector<std::byte> buffer_;
  std::span<const std::byte> unread_;
};

}  // namespace parifold
