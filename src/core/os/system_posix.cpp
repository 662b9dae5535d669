#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>
#include <thread>

#include "core/errors.hpp"
#include "core/os/system_shared.hpp"

namespace parifold {
namespace {

namespace fs = std::filesystem;

std::atomic<int> interrupting_signal = 0;

}  // namespace

std::string last_system_error() { return std::generic_category().message(errno); }

std::size_t usable_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return static_cast<std::size_t>(CPU_COUNT(&cores));
  }
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

std::int64_t process_id() { return getpid(); }

void prefer_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  if (std::align(page, page, memory, bytes) != nullptr) {
    ::madvise(memory, bytes / page * page, MADV_HUGEPAGE);
  }
#endif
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

const char* opencl_library() {
#ifdef __APPLE__
  return "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
  return "libOpenCL.so.1";
#endif
}

std::vector<std::string> mpi_libraries([[maybe_unused]] bool mpich_first) {
#ifdef __APPLE__
  return {"libmpi.dylib"};
#else
  std::vector<std::string> names = {"libmpi.so.12", "libmpich.so.12", "libmpi.so"};
  names.insert(names.begin() + (mpich_first ? 2 : 0), "libmpi.so.40");
  return names;
#endif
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
  constexpr std::size_t kMostInACall = 256;
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), kMostInACall);
    if (::getentropy(bytes.data(), count) != 0)
      fail_device("the system gives no random bits: {}", last_system_error());
    bytes = bytes.subspan(count);
  }
}

bool standard_error_is_terminal() { return ::isatty(STDERR_FILENO) != 0; }
bool standard_output_is_terminal() { return ::isatty(STDOUT_FILENO) != 0; }

void set_up_standard_streams() {
  // A file would take a closed stream's place. This takes it first, and fails as a closed one does.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0)
      ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void catch_interruptions(Reaction reaction) {
  set_reaction(reaction);
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    int none = 0;
    interrupting_signal.compare_exchange_strong(none, signal);
    note_interruption();
  };
  action.sa_flags = reaction == Reaction::note ? SA_RESTART : 0;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that is ignored, as under nohup, stays ignored.
    struct sigaction old{};
    if (::sigaction(signal, nullptr, &old) == 0 && old.sa_handler != SIG_IGN)
      ::sigaction(signal, &action, nullptr);
  }
}

void end_as_interrupted() {
  std::signal(interrupting_signal, SIG_DFL);
  std::raise(interrupting_signal);
  std::_Exit(128 + interrupting_signal);
}

}  // namespace parifold
