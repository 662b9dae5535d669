#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>
#include <thread>

#include "core/errors.hpp"
#include "core/system_shared.hpp"

namespace parifold {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kNewFileMode = 0666;

// Replacing a link would cut it from its target, so write where it leads.
fs::path follow_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return fs::absolute(path, error);
}

std::string path_of_descriptor(int descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor);
}

// A file without a name leaves nothing behind if the process is killed. Not every file system has
// them, and giving it a name later needs /proc.
int open_nameless(const fs::path& folder) {
  if (::access("/proc/self/fd", F_OK) != 0) return -1;
  return ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, kNewFileMode);
}

int open_new(const std::string& path) {
  return ::open(path.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, kNewFileMode);
}

int duplicate(int descriptor) { return ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }

// Opened by its name, the file behind it would be replaced, not added to.
std::optional<int> descriptor_named(std::string_view path) {
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  if (!path.starts_with("/dev/fd/") && !path.starts_with("/proc/self/fd/")) return std::nullopt;
  const std::string_view digits = path.substr(path.rfind('/') + 1);
  int descriptor = -1;
  std::from_chars(digits.data(), digits.data() + digits.size(), descriptor);
  return descriptor;
}

std::atomic<int> interrupting_signal = 0;

}  // namespace

std::string last_system_error() { return std::generic_category().message(errno); }

void close_descriptor(int descriptor) { ::close(descriptor); }

fs::path native_path(const std::string& path) { return path; }

std::string text_of_path(const fs::path& path) { return path; }

std::size_t usable_cores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&cores));
  }
  return std::max(1U, std::thread::hardware_concurrency());
}

std::int64_t process_id() { return getpid(); }

void prefer_huge_pages(void* memory, std::size_t bytes) {
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, bytes) != nullptr) {
    ::madvise(memory, bytes / page * page, MADV_HUGEPAGE);
  }
}

std::shared_ptr<void> reserve_addresses(std::size_t bytes) {
  void* const start =
      ::mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  return {start, [bytes](void* first) { ::munmap(first, bytes); }};
}

void* find_function(const char* library, const char* name) {
  void* const loaded = ::dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (loaded == nullptr) return nullptr;
  // A checker or a tracer puts its own functions in front of the library's.
  void* const in_front = ::dlsym(RTLD_DEFAULT, name);
  return in_front != nullptr ? in_front : ::dlsym(loaded, name);
}

bool load_for_all(const char* library) {
  return ::dlopen(library, RTLD_NOW | RTLD_GLOBAL) != nullptr;
}

const char* cuda_driver_library() { return "libcuda.so.1"; }
const char* opencl_library() { return "libOpenCL.so.1"; }

std::vector<std::string> mpi_libraries(bool mpich_first) {
  std::vector<std::string> names = {"libmpi.so.12", "libmpich.so.12", "libmpi.so"};
  names.insert(names.begin() + (mpich_first ? 2 : 0), "libmpi.so.40");
  return names;
}

std::string cache_folder() {
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  if (const fs::path all = variable("XDG_CACHE_HOME"); all.is_absolute()) return all / "parifold";
  const fs::path home = variable("HOME");
  return home.is_absolute() ? home / ".cache" / "parifold" : "";
}

void fill_with_secret_randomness(std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t got = ::getrandom(bytes.data(), bytes.size(), 0);
    if (got < 0 && errno != EINTR)
      fail_device("the system gives no random bits: {}", last_system_error());
    if (got > 0) bytes = bytes.subspan(static_cast<std::size_t>(got));
  }
}

bool standard_error_is_terminal() { return ::isatty(STDERR_FILENO) != 0; }

void set_up_standard_streams() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    int none = 0;
    interrupting_signal.compare_exchange_strong(none, signal);
    note_interruption();
  };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

void end_as_interrupted() {
  std::signal(interrupting_signal, SIG_DFL);
  std::raise(interrupting_signal);
  std::_Exit(128 + interrupting_signal);
}

// The file itself is replaced when it is written, and would lose its lock.
FolderLock::FolderLock(const std::string& file)
    : descriptor_(::open(follow_links(file).parent_path().c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) return;
  try_while_busy(
      [&] { return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; });
}

SystemFile SystemFile::for_reading(const std::string& path) {
  SystemFile file(-1, path == "-" ? "standard input" : path);
  file.descriptor_ =
      path == "-" ? duplicate(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file.descriptor_ < 0) file.fail("open");
  struct stat status{};
  if (::fstat(file.descriptor_, &status) == 0 && S_ISDIR(status.st_mode)) refuse_folder(path);
  return file;
}

SystemFile SystemFile::for_writing(const std::string& path) {
  const auto inherited = descriptor_named(path);
  SystemFile file(-1, inherited == STDOUT_FILENO ? "standard output" : path);
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (inherited) {
    file.descriptor_ = duplicate(*inherited);
  } else if (exists && !S_ISREG(status.st_mode)) {
    file.descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else if (!exists || ::access(path.c_str(), W_OK) == 0) {
    const fs::path destination = follow_links(path);
    file.destination_ = destination;
    file.descriptor_ = open_nameless(destination.parent_path());
    if (file.descriptor_ < 0) {
      file.draft_path_ = unused_name_in(destination.parent_path());
      file.descriptor_ = open_new(file.draft_path_);
    }
    if (exists && file.descriptor_ >= 0) ::fchmod(file.descriptor_, status.st_mode & 0777);
  }
  if (file.descriptor_ < 0) file.fail("write");
  return file;
}

SystemFile SystemFile::scratch() {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  SystemFile file(-1, fmt::format("a scratch file in {}", folder.string()));
  std::string path = folder / "parifold-XXXXXX";
  file.descriptor_ = ::mkostemp(path.data(), O_CLOEXEC);
  if (file.descriptor_ < 0) file.fail("create");
  ::unlink(path.c_str());
  return file;
}

std::optional<std::uint64_t> SystemFile::remaining() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return std::max<off_t>(status.st_size - ::lseek(descriptor_, 0, SEEK_CUR), 0);
}

std::size_t SystemFile::read_some(std::span<std::byte> bytes) {
  while (true) {
    const ssize_t count = ::read(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) fail("read");
  }
}

bool SystemFile::readable_within(int milliseconds) const {
  pollfd request{.fd = descriptor_, .events = POLLIN, .revents = 0};
  return ::poll(&request, 1, milliseconds) != 0;
}

void SystemFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      fail("write");
    }
  }
}

void SystemFile::rewind() {
  if (::lseek(descriptor_, 0, SEEK_SET) != 0) fail("rewind");
}

void SystemFile::publish() {
  if (!is_draft()) return;
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail("write");
  if (draft_path_.empty()) {
    // A link cannot replace a file, so the draft first gets a name of its own.
    draft_path_ = unused_name_in(fs::path(destination_).parent_path());
    if (::linkat(AT_FDCWD, path_of_descriptor(descriptor_).c_str(), AT_FDCWD, draft_path_.c_str(),
                 AT_SYMLINK_FOLLOW) != 0) {
      fail("write");
    }
  }
  if (::rename(draft_path_.c_str(), destination_.c_str()) != 0) fail("write");
  draft_path_.clear();
}

}  // namespace parifold
