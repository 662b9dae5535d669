// The operating system's files. Paths are UTF-8 on Windows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/os/permissions.hpp"

namespace parifold {

// Use these with std::filesystem, whose own conversions garble all but ASCII on Windows.
std::filesystem::path native_path(const std::string& path);
std::string text_of_path(const std::filesystem::path& path);

// The absolute path without links, which is where writing to `path` leads. It need not exist.
std::filesystem::path final_path(const std::string& path);

// What the system knows about a regular file.
struct FileFacts {
  // All names of one file have the same identity.
  std::string identity;
  // It changes whenever the file is written or replaced.
  std::string version;
  Readers readers;
};

// Both are empty for a pipe, a device and a missing file. They differ in what "-" means.
std::optional<FileFacts> facts_of_input(const std::string& path);
std::optional<FileFacts> facts_of_output(const std::string& path);

// Keeps other threads and processes from locking the same files, which need not exist yet. It waits
// for as long as it takes, and throws if the file system has no locks.
class FileLocks {
 public:
  explicit FileLocks(std::span<const std::string> paths);

 private:
  std::vector<std::shared_ptr<void>> held_;
};

// The handler is called again and again while a lock is waited for. It may throw.
void on_waiting_for_a_lock(void (*handler)(const std::string& path, double seconds));

// An unbuffered file, pipe or device. Failures throw an InputError that names it.
class SystemFile {
 public:
  // "-" is standard input.
  static SystemFile for_reading(const std::string& path);
  // "-" is standard output. A regular file gets a draft, and stays as it was until `publish`. It
  // keeps its owner and its permissions, but for those that would give it more than `readers`.
  static SystemFile for_writing(const std::string& path, const Readers& readers);
  // A private file to write and read back, which is removed afterwards.
  static SystemFile scratch(bool needs_a_name = false);

  SystemFile(SystemFile&& other) noexcept;
  SystemFile& operator=(SystemFile&&) = delete;
  ~SystemFile();

  const std::string& name() const { return name_; }
  // The bytes yet to be read, if it is a regular file.
  std::optional<std::uint64_t> remaining() const;
  // Whether what is written stays out of sight, and so can be rewritten, until `publish`.
  bool is_draft() const { return !destination_.empty(); }

  // Waits for at least one byte. Returns 0 at the end.
  std::size_t read_some(std::span<std::byte> bytes);
  // For a regular file. `at` counts from its start. Any thread may call it, and `read_some` is then
  // no longer to be used.
  std::size_t read_some_at(std::uint64_t at, std::span<std::byte> bytes) const;
  // Where `read_some` has come to in a regular file.
  std::uint64_t position() const;
  void write(std::span<const std::byte> bytes);
  void rewind();

  // Ends the writing. A draft or a scratch file is then whole on the disk, under the name that is
  // returned.
  const std::string& close();
  // Puts a draft in its destination's place, in one step.
  void publish(bool may_withdraw);
  // Undoes as much of `publish` as has happened.
  void withdraw() noexcept;

 private:
  SystemFile(int descriptor, std::string name);
  [[noreturn]] void fail(const char* action) const;
  // Each system has its own of these two.
  void finish_draft();
  bool replace_destination(const std::string& by);

  int descriptor_;
  std::string name_;
  std::string destination_;
  // Empty while the draft has no name.
  std::string draft_path_;
  // What the destination held, while it may be needed again.
  std::string backup_path_;
  bool is_published_ = false;
  // Set if we may write to the destination, but may not give a new file to its owner. Its content
  // is then overwritten, and these are its permissions.
  std::optional<std::uint32_t> mode_in_place_;
};

}  // namespace parifold
