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
#include <cstring>
#include <new>
#include <thread>
#include <utility>

#include "core/errors.hpp"
#include "core/stopwatch.hpp"
#include "core/system_shared.hpp"

namespace parifold {
namespace {

namespace fs = std::filesystem;

// As on POSIX, an open file can be read, written and replaced by others.
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// A handle has 32 significant bits, and the invalid one is -1.
HANDLE handle_of(int descriptor) { return ::LongToHandle(descriptor); }

// Network drives refuse very large transfers.
DWORD size_for_one_call(std::span<const std::byte> bytes) {
  return static_cast<DWORD>(std::min<std::size_t>(bytes.size(), 1 << 24));
}

int open_existing(const fs::path& path, DWORD access) {
  return ::HandleToLong(
      ::CreateFileW(path.c_str(), access, kShareAll, nullptr, OPEN_EXISTING, 0, nullptr));
}

int open_new(const std::string& path, DWORD flags, void* security = nullptr) {
  SECURITY_ATTRIBUTES attributes{sizeof attributes, security, FALSE};
  return ::HandleToLong(::CreateFileW(native_path(path).c_str(),
                                      GENERIC_READ | GENERIC_WRITE | DELETE, kShareAll, &attributes,
                                      CREATE_NEW, flags, nullptr));
}

int duplicate(DWORD standard_stream) {
  const HANDLE process = ::GetCurrentProcess();
  HANDLE copy = nullptr;
  return ::DuplicateHandle(process, ::GetStdHandle(standard_stream), process, &copy, 0, FALSE,
                           DUPLICATE_SAME_ACCESS)
             ? ::HandleToLong(copy)
             : -1;
}

bool is_regular(int descriptor) { return ::GetFileType(handle_of(descriptor)) == FILE_TYPE_DISK; }

// Empty for a pipe that has ended, and for what is no pipe.
std::optional<DWORD> bytes_in_pipe(int descriptor) {
  DWORD bytes = 0;
  if (!::PeekNamedPipe(handle_of(descriptor), nullptr, 0, nullptr, &bytes, nullptr)) return {};
  return bytes;
}

// Starts with \\?\. Empty if the file system cannot say.
std::wstring final_path_of(int descriptor) {
  std::wstring path(::GetFinalPathNameByHandleW(handle_of(descriptor), nullptr, 0, 0), L'\0');
  const auto room = static_cast<DWORD>(path.size());
  const DWORD length = ::GetFinalPathNameByHandleW(handle_of(descriptor), path.data(), room, 0);
  return path.substr(0, length < room ? length : 0);
}

// Replacing a link would cut it from its target, so write where it leads.
fs::path follow_links(const fs::path& path) {
  if (const int descriptor = open_existing(path, 0); descriptor >= 0) {
    const std::wstring target = final_path_of(descriptor);
    close_descriptor(descriptor);
    if (!target.empty()) return target;
  }
  std::error_code error;
  return fs::absolute(path, error);
}

// Who may use the file, as a security descriptor. Empty if there is no such file.
std::vector<std::byte> permissions_of(const fs::path& path) {
  DWORD size = 0;
  ::GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<std::byte> security(size);
  if (!::GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, security.data(), size, &size))
    security.clear();
  return security;
}

// Unlike FILE_FLAG_DELETE_ON_CLOSE, this can be taken back. Servers refuse writes to such a file.
bool set_deleted_on_close(int descriptor, bool deleted) {
  if (final_path_of(descriptor).starts_with(LR"(\\?\UNC\)")) return true;
  FILE_DISPOSITION_INFO disposition{deleted};
  return ::SetFileInformationByHandle(handle_of(descriptor), FileDispositionInfo, &disposition,
                                      sizeof disposition);
}

bool rename_over(int descriptor, const std::wstring& destination) {
  // Only the POSIX kind replaces a file that is open, and not every file system has it.
  constexpr auto kRenameWithFlags = static_cast<FILE_INFO_BY_HANDLE_CLASS>(22);
  constexpr DWORD kReplaceAsOnPosix = 3;
  std::vector<std::byte> room(sizeof(FILE_RENAME_INFO) + destination.size() * sizeof(wchar_t));
  auto* const request = reinterpret_cast<FILE_RENAME_INFO*>(room.data());
  request->FileNameLength = static_cast<DWORD>(destination.size() * sizeof(wchar_t));
  std::memcpy(&room[offsetof(FILE_RENAME_INFO, FileName)], destination.data(),
              request->FileNameLength);
  const auto attempt = [&](FILE_INFO_BY_HANDLE_CLASS kind, DWORD flags) {
    std::memcpy(request, &flags, sizeof flags);
    return ::SetFileInformationByHandle(handle_of(descriptor), kind, request,
                                        static_cast<DWORD>(room.size()));
  };
  return attempt(kRenameWithFlags, kReplaceAsOnPosix) || attempt(FileRenameInfo, TRUE);
}

// A file that is open elsewhere, or is being deleted, gives either error.
bool was_busy() {
  return ::GetLastError() == ERROR_SHARING_VIOLATION || ::GetLastError() == ERROR_ACCESS_DENIED;
}

// The current folder is not searched.
HMODULE load_library(const char* library) {
  return ::LoadLibraryExW(native_path(library).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
}

// MinGW frees a thread's thread_local objects before it runs their destructors. It frees them by a
// pthread key, and keys end in the order that they were made, so this one is made first.
struct ThreadDestructors {
  struct Entry {
    void (*destroy)(void*);
    void* object;
    Entry* earlier;
  };

  ThreadDestructors() {
    ::pthread_key_create(&key, [](void* latest) {
      for (auto* entry = static_cast<Entry*>(latest); entry != nullptr;) {
        entry->destroy(entry->object);
        delete std::exchange(entry, entry->earlier);
      }
    });
  }

  int add(void (*destroy)(void*), void* object) const {
    auto* const entry =
        new (std::nothrow) Entry{destroy, object, static_cast<Entry*>(::pthread_getspecific(key))};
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

void close_descriptor(int descriptor) { ::CloseHandle(handle_of(descriptor)); }

fs::path native_path(const std::string& path) {
  std::wstring wide(path.size(), L'\0');
  const auto size = static_cast<int>(path.size());
  wide.resize(::MultiByteToWideChar(CP_UTF8, 0, path.data(), size, wide.data(), size));
  return wide;
}

std::string text_of_path(const fs::path& path) {
  const auto size = static_cast<int>(path.native().size());
  std::string text(3 * path.native().size(), '\0');
  text.resize(::WideCharToMultiByte(CP_UTF8, 0, path.c_str(), size, text.data(), 3 * size, nullptr,
                                    nullptr));
  return text;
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
  for (; !bytes.empty(); bytes = bytes.subspan(size_for_one_call(bytes))) {
    const NTSTATUS status =
        ::BCryptGenRandom(nullptr, reinterpret_cast<PUCHAR>(bytes.data()), size_for_one_call(bytes),
                          BCRYPT_USE_SYSTEM_PREFERRED_RNG);
    if (!BCRYPT_SUCCESS(status))
      fail_device("the system gives no random bits: status {:#x}", static_cast<ULONG>(status));
  }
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

void catch_interruptions() {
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

// A folder cannot be locked, so this holds a file in it that only one process can have open.
FolderLock::FolderLock(const std::string& file) : descriptor_(-1) {
  const fs::path lock = follow_links(native_path(file)).replace_filename(".parifold-lock");
  try_while_busy([&] {
    descriptor_ = ::HandleToLong(::CreateFileW(lock.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS,
                                               FILE_FLAG_DELETE_ON_CLOSE, nullptr));
    return descriptor_ >= 0 || !was_busy();
  });
}

SystemFile SystemFile::for_reading(const std::string& path) {
  SystemFile file(-1, path == "-" ? "standard input" : path);
  const fs::path native = native_path(path);
  file.descriptor_ =
      path == "-" ? duplicate(STD_INPUT_HANDLE) : open_existing(native, GENERIC_READ);
  if (file.descriptor_ >= 0) return file;
  const DWORD cause = ::GetLastError();
  if (std::error_code error; fs::is_directory(native, error)) refuse_folder(path);
  ::SetLastError(cause);
  file.fail("open");
}

SystemFile SystemFile::for_writing(const std::string& path) {
  SystemFile file(-1, path == "-" ? "standard output" : path);
  const fs::path native = native_path(path);
  file.descriptor_ =
      path == "-" ? duplicate(STD_OUTPUT_HANDLE) : open_existing(native, GENERIC_WRITE);
  if (file.descriptor_ >= 0) {
    if (path == "-" || !is_regular(file.descriptor_)) return file;
    close_descriptor(std::exchange(file.descriptor_, -1));
  } else if (path == "-" || ::GetLastError() != ERROR_FILE_NOT_FOUND) {
    file.fail("write");
  }

  const fs::path destination = follow_links(native);
  std::vector<std::byte> permissions = permissions_of(destination);
  file.destination_ = text_of_path(destination);
  file.draft_path_ = unused_name_in(destination.parent_path());
  file.descriptor_ =
      open_new(file.draft_path_, 0, permissions.empty() ? nullptr : permissions.data());
  if (file.descriptor_ < 0) file.fail("write");
  // So that nothing is left behind if the process is killed.
  set_deleted_on_close(file.descriptor_, true);
  return file;
}

SystemFile SystemFile::scratch() {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  SystemFile file(-1, fmt::format("a scratch file in {}", text_of_path(folder)));
  file.descriptor_ =
      open_new(unused_name_in(folder), FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
  if (file.descriptor_ < 0) file.fail("create");
  return file;
}

std::optional<std::uint64_t> SystemFile::remaining() const {
  LARGE_INTEGER size{};
  LARGE_INTEGER position{};
  if (!is_regular(descriptor_) || !::GetFileSizeEx(handle_of(descriptor_), &size) ||
      !::SetFilePointerEx(handle_of(descriptor_), {}, &position, FILE_CURRENT))
    return std::nullopt;
  return std::max<LONGLONG>(size.QuadPart - position.QuadPart, 0);
}

std::size_t SystemFile::read_some(std::span<std::byte> bytes) {
  while (true) {
    DWORD count = 0;
    if (!::ReadFile(handle_of(descriptor_), bytes.data(), size_for_one_call(bytes), &count,
                    nullptr)) {
      if (::GetLastError() == ERROR_BROKEN_PIPE || ::GetLastError() == ERROR_HANDLE_EOF) return 0;
      if (::GetLastError() != ERROR_MORE_DATA) fail("read");
    }
    // A write of no bytes arrives as such, and does not end a pipe.
    if (count != 0 || bytes.empty() || !bytes_in_pipe(descriptor_)) return count;
  }
}

bool SystemFile::readable_within(int milliseconds) const {
  if (DWORD mode = 0; ::GetConsoleMode(handle_of(descriptor_), &mode))
    return ::WaitForSingleObject(handle_of(descriptor_), milliseconds) != WAIT_TIMEOUT;
  // A pipe can only be polled. A sleep may take 16 ms, which would throttle a busy one.
  for (const Stopwatch stopwatch; bytes_in_pipe(descriptor_) == 0U;) {
    const double waited = 1000 * stopwatch.seconds();
    if (waited >= milliseconds) return false;
    ::Sleep(waited < 2 ? 0 : 1);
  }
  return true;
}

void SystemFile::write(std::span<const std::byte> bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    if (!::WriteFile(handle_of(descriptor_), bytes.data(), size_for_one_call(bytes), &count,
                     nullptr))
      fail("write");
  }
}

void SystemFile::rewind() {
  if (!::SetFilePointerEx(handle_of(descriptor_), {}, nullptr, FILE_BEGIN)) fail("rewind");
}

void SystemFile::publish() {
  if (!is_draft()) return;
  if (!set_deleted_on_close(descriptor_, false) || !::FlushFileBuffers(handle_of(descriptor_)))
    fail("write");
  // Virus scanners and indexers hold a file for a moment.
  const std::wstring destination = native_path(destination_);
  bool renamed = false;
  try_while_busy([&] {
    renamed = rename_over(descriptor_, destination);
    return renamed || !was_busy();
  });
  if (!renamed) fail("write");
  draft_path_.clear();
  // Most programs cannot open a file that is still open for writing.
  close_descriptor(std::exchange(descriptor_, -1));
}

}  // namespace parifold

// The compiler registers the destructor of each thread_local object with this.
extern "C" int __cxxabiv1::__cxa_thread_atexit(void (*destroy)(void*), void* object,
                                               void* /*library*/) noexcept {
  return parifold::thread_destructors.add(destroy, object);
}
