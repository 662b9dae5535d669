// Every call to the operating system is behind this header. Paths are UTF-8 on Windows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace parifold {

// Use these with std::filesystem, whose own conversions garble all but ASCII on Windows.
std::filesystem::path native_path(const std::string& path);
std::string text_of_path(const std::filesystem::path& path);

// The cores that this process may run on.
std::size_t usable_cores();
std::int64_t process_id();

// A hint for memory that is read at random, to be given before it is first touched.
void prefer_huge_pages(void* memory, std::size_t bytes);

// Addresses that nothing else will have, and that must not be touched. Null if there are none.
std::shared_ptr<void> reserve_addresses(std::size_t bytes);

// Null if there is no such shared library, or no such function in it. The library stays loaded.
void* find_function(const char* library, const char* name);

// Loads a shared library so that its own plug-ins find it. False if there is none.
bool load_for_all(const char* library);

const char* cuda_driver_library();
const char* opencl_library();
// The names to try, in order. Windows has none.
std::vector<std::string> mpi_libraries(bool mpich_first);

// Where this user's files that can be made again belong. Empty if there is no such place.
std::string cache_folder();

// From the source that the system has for keys.
void fill_with_secret_randomness(std::span<std::byte> bytes);

bool standard_error_is_terminal();

// Bytes then pass unchanged, and a terminal shows UTF-8. A write to a closed pipe, or past a size
// limit, is an error instead of the end of the process.
void set_up_standard_streams();

// From now on, Ctrl-C or a request to terminate is only noted, unless it comes again later.
void catch_interruptions();
bool was_interrupted();
// Ends the process as that signal would have.
[[noreturn]] void end_as_interrupted();

// While it lasts, no other process has one for the folder that a file is in. Where the file system
// has no locks, or after two seconds of waiting, it does nothing.
class FolderLock {
 public:
  explicit FolderLock(const std::string& file);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

 private:
  int descriptor_;
};

// An unbuffered file, pipe or device. Failures throw an InputError that names it.
class SystemFile {
 public:
  // "-" is standard input.
  static SystemFile for_reading(const std::string& path);
  // "-" is standard output. A regular file stays as it was until `publish`.
  static SystemFile for_writing(const std::string& path);
  // A nameless file to write and read back.
  static SystemFile scratch();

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
  // Whether `read_some` would return within the given time.
  bool readable_within(int milliseconds) const;
  void write(std::span<const std::byte> bytes);
  void rewind();
  // Puts a draft in its destination's place, in one step.
  void publish();

 private:
  SystemFile(int descriptor, std::string name);
  [[noreturn]] void fail(const char* action) const;

  int descriptor_;
  std::string name_;
  std::string destination_;
  // Empty while the draft has no name.
  std::string draft_path_;
};

}  // namespace parifold
