// Only wide calls, as the DLL cannot choose its program's code page.
#include <windows.h>
// These need windows.h first.
#include <bcrypt.h>
#include <cxxabi.h>
#include <fcntl.h>
#include <io.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <thread>
#include <utility>

#include "core/errors.hpp"
#include "core/os/system_shared.hpp"

namespace parifold {
namespace {

namespace fs = std::filesystem;

// The current folder is not searched.
HMODULE load_library(const char* library) {
  return ::LoadLibraryExW(native_path(library).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

// MinGW frees a thread's thread_local objects before it runs their destructors. It frees them by a
// pthread key, and keys end in the order that they were made, so this one is made first.
struct ThreadDestructors {
  struct ProcessorEntry {
    void (*destroy)(void*);
    void* object;
    ProcessorEntry* earlier;
  };

  ThreadDestructors() {
    ::pthread_key_create(&key, [](void* latest) {
      for (auto* entry = static_cast<ProcessorEntry*>(latest); entry != nullptr;) {
        entry->destroy(entry->object);
        delete std::exchange(entry, entry->earlier);
      }
    });
  }

  int add(void (*destroy)(void*), void* object) const {
    auto* const entry = new (std::nothrow)
        ProcessorEntry{destroy, object, static_cast<ProcessorEntry*>(::pthread_getspecific(key))};
    return entry != nullptr ? ::pthread_setspecific(key, entry) : -1;
  }

  pthread_key_t key;
};
[[gnu::init_priority(101)]] const ThreadDestructors thread_destructors;

}  // namespace

std::string last_system_error() {
  const DWORD error = ::GetLastError();
  std::array<wchar_t, 512> text{};
  ::FormatMessageW(
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
      nullptr, error, 0, text.data(), text.size(), nullptr);
  std::string message = text_of_path(text.data());
  message.erase(message.find_last_not_of(". \r\n") + 1);
  return message.empty() ? fmt::format("error {}", error) : message;
}

// A mask covers one group of up to 64 cores, and from Windows 11 on a process may have several.
std::size_t usable_cores() {
  const HANDLE process = ::GetCurrentProcess();
  std::array<USHORT, 64> groups{};
  USHORT group_count = groups.size();
  if (::GetProcessGroupAffinity(process, &group_count, groups.data()) && group_count > 1) {
    std::size_t cores = 0;
    for (const USHORT group : std::span(groups).first(group_count))
      cores += ::GetActiveProcessorCount(group);
    return cores;
  }
  DWORD_PTR own = 0;
  DWORD_PTR all = 0;
  if (::GetProcessAffinityMask(process, &own, &all) && own != 0) return std::popcount(own);
  return std::max(1U, std::thread::hardware_concurrency());
}

std::int64_t process_id() { return GetCurrentProcessId(); }

// Windows takes no hint: its large pages need a privilege, and an allocation of their own.
void prefer_huge_pages(void* /*memory*/, std::size_t /*bytes*/) {}

std::shared_ptr<void> reserve_addresses(std::size_t bytes) {
  void* const start = ::VirtualAlloc(nullptr, bytes, MEM_RESERVE, PAGE_NOACCESS);
  if (start == nullptr) return nullptr;
  return {start, [](void* first) { ::VirtualFree(first, 0, MEM_RELEASE); }};
}

void* find_function(const char* library, const char* name) {
  const HMODULE loaded = load_library(library);
  return loaded != nullptr ? reinterpret_cast<void*>(::GetProcAddress(loaded, name)) : nullptr;
}

bool load_for_all(const char* library) { return load_library(library) != nullptr; }

const char* cuda_driver_library() { return "nvcuda.dll"; }
const char* opencl_library() { return "OpenCL.dll"; }

std::vector<std::string> mpi_libraries(bool /*mpich_first*/) { return {}; }

std::string cache_folder() {
  const wchar_t* const value = ::_wgetenv(L"LOCALAPPDATA");
  const fs::path all = value != nullptr ? value : L"";
  return all.is_absolute() ? text_of_path(all / "parifold") : "";
}

void fill_with_secret_randomness(std::span<std::byte> bytes) {
  for (ULONG count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    count = static_cast<ULONG>(std::min<std::size_t>(bytes.size(), 1 << 24));
    const NTSTATUS status = ::BCryptGenRandom(nullptr, reinterpret_cast<PUCHAR>(bytes.data()),
                                              count, BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    if (!BCRYPT_SUCCESS(status))
      fail_device("the system gives no random bits: status {:#x}", static_cast<ULONG>(status));
  }
}

bool standard_output_is_terminal() {
  DWORD mode = 0;
  return ::GetConsoleMode(::GetStdHandle(STD_OUTPUT_HANDLE), &mode) != 0;
}

// A console that cannot be made to take escape sequences does not count.
bool standard_error_is_terminal() {
  const HANDLE console = ::GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  return ::GetConsoleMode(console, &mode) &&
         ::SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void set_up_standard_streams() {
  for (std::FILE* const stream : {stdin, stdout, stderr}) ::_setmode(::_fileno(stream), _O_BINARY);
  // The console outlasts the program.
  static const UINT code_page = ::GetConsoleOutputCP();
  if (code_page != CP_UTF8 && ::SetConsoleOutputCP(CP_UTF8))
    std::atexit([] { ::SetConsoleOutputCP(code_page); });
}

void catch_interruptions(Reaction reaction) {
  set_reaction(reaction);
  const auto handler = [](DWORD event) -> BOOL {
    note_interruption();
    // After any other event, such as a closed window, returning would end the process at once.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
    return TRUE;
  };
  ::SetConsoleCtrlHandler(handler, TRUE);
}

void end_as_interrupted() {
  ::TerminateProcess(::GetCurrentProcess(), STATUS_CONTROL_C_EXIT);
  std::abort();
}

}  // namespace parifold

// The compiler registers the destructor of each thread_local object with this.
extern "C" int __cxxabiv1::__cxa_thread_atexit(void (*destroy)(void*), void* object,
                                               void* /*library*/) noexcept {
  return parifold::thread_destructors.add(destroy, object);
}
