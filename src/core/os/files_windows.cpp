// Only wide calls, as the DLL cannot choose its program's code page.
#include <windows.h>
// This needs windows.h first.
#include <sddl.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "core/errors.hpp"
#include "core/os/system_shared.hpp"
#include "core/stopwatch.hpp"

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

// Resolves the links of a file or a folder. Returns an empty path if it does not exist.
fs::path without_links(const fs::path& path) {
  const int descriptor = ::HandleToLong(::CreateFileW(
      path.c_str(), 0, kShareAll, nullptr, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  if (descriptor < 0) return {};
  const std::wstring target = final_path_of(descriptor);
  close_descriptor(descriptor);
  // Without its prefix, it is a path that std::filesystem can take apart.
  return target.starts_with(LR"(\\?\UNC\)") ? LR"(\\)" + target.substr(8)
                                            : target.substr(target.empty() ? 0 : 4);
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

// A file that takes no permissions from its folder has been made private on purpose.
bool is_private(const fs::path& path) {
  std::vector<std::byte> permissions = permissions_of(path);
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  return !permissions.empty() &&
         ::GetSecurityDescriptorControl(permissions.data(), &control, &revision) &&
         (control & SE_DACL_PROTECTED) != 0;
}

// For the file's owner and the system alone.
std::vector<std::byte> private_permissions() {
  void* made = nullptr;
  ULONG size = 0;
  if (!::ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:P(A;;FA;;;OW)(A;;FA;;;SY)",
                                                              SDDL_REVISION_1, &made, &size))
    throw std::bad_alloc();
  std::vector<std::byte> permissions(size);
  std::memcpy(permissions.data(), made, size);
  ::LocalFree(made);
  return permissions;
}

}  // namespace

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

fs::path final_path(const std::string& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(native_path(path), error);
  if (fs::path target = without_links(whole); !target.empty()) return target;
  const fs::path folder = without_links(whole.parent_path());
  return folder.empty() ? whole : folder / whole.filename();
}

std::optional<FileFacts> facts_of(const std::string& path, bool is_output) {
  const DWORD standard_stream = is_output ? STD_OUTPUT_HANDLE : STD_INPUT_HANDLE;
  // Opening a pipe by its name would use up its connection.
  if (path.starts_with(R"(\\.\)")) return std::nullopt;
  const int descriptor =
      path == "-" ? duplicate(standard_stream) : open_existing(native_path(path), 0);
  if (descriptor < 0) return std::nullopt;
  BY_HANDLE_FILE_INFORMATION file{};
  std::optional<FileFacts> facts;
  if (is_regular(descriptor) && ::GetFileInformationByHandle(handle_of(descriptor), &file)) {
    const std::string identity =
        fmt::format("{}:{}:{}", file.dwVolumeSerialNumber, file.nFileIndexHigh, file.nFileIndexLow);
    facts = {identity,
             fmt::format("{} {} {}:{}", identity, file.nFileSizeLow,
                         file.ftLastWriteTime.dwHighDateTime, file.ftLastWriteTime.dwLowDateTime),
             {.everyone = !is_private(final_path_of(descriptor))}};
  }
  close_descriptor(descriptor);
  return facts;
}

// Windows has no shortage of handles. Deleting the lock file fails while another holder uses it.
std::shared_ptr<void> try_to_lock(const fs::path& lock, std::span<const std::uint32_t> bytes,
                                  bool /*spare_descriptors*/, const std::string& user) {
  const HANDLE file =
      ::CreateFileW(lock.c_str(), GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                    nullptr, OPEN_ALWAYS, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) {
    if (!was_busy()) refuse("{}: cannot write: {}", user, last_system_error());
    // A file that is being deleted gives the error of a folder that cannot be written to.
    SystemFile::for_writing(user, {});
    return nullptr;
  }
  std::shared_ptr<void> held(file, [lock](HANDLE open) {
    ::CloseHandle(open);
    ::DeleteFileW(lock.c_str());
  });
  // A byte cannot be locked twice, even by one holder.
  const std::set distinct(bytes.begin(), bytes.end());
  const auto take = [&](DWORD byte) { return ::LockFile(file, byte, 0, 1, 0) != 0; };
  if (bytes.empty() ? ::LockFile(file, 0, 0, MAXLONG, 0) != 0 : std::ranges::all_of(distinct, take))
    return held;
  if (::GetLastError() != ERROR_LOCK_VIOLATION)
    refuse("{}: cannot lock it: {}; use a folder on a file system that has locks", user,
           last_system_error());
  return nullptr;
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

SystemFile SystemFile::for_writing(const std::string& path, const Readers& readers) {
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

  const fs::path destination = final_path(path);
  std::vector<std::byte> permissions = readers.everyone || is_private(destination)
                                           ? permissions_of(destination)
                                           : private_permissions();
  file.destination_ = text_of_path(destination);
  file.draft_path_ = unused_name_in(destination.parent_path());
  file.descriptor_ =
      open_new(file.draft_path_, 0, permissions.empty() ? nullptr : permissions.data());
  if (file.descriptor_ < 0) file.fail("write");
  // So that nothing is left behind if the process is killed.
  set_deleted_on_close(file.descriptor_, true);
  return file;
}

SystemFile SystemFile::scratch(bool needs_a_name) {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  SystemFile file(-1, fmt::format("a scratch file in {}", text_of_path(folder)));
  file.draft_path_ = unused_name_in(folder);
  file.descriptor_ = open_new(
      file.draft_path_, FILE_ATTRIBUTE_TEMPORARY | (needs_a_name ? 0 : FILE_FLAG_DELETE_ON_CLOSE));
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

std::size_t SystemFile::read_some_at(std::uint64_t at, std::span<std::byte> bytes) const {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(at);
  place.OffsetHigh = static_cast<DWORD>(at >> 32);
  DWORD count = 0;
  if (!::ReadFile(handle_of(descriptor_), bytes.data(), size_for_one_call(bytes), &count, &place) &&
      ::GetLastError() != ERROR_HANDLE_EOF)
    fail("read");
  return count;
}

std::uint64_t SystemFile::position() const {
  LARGE_INTEGER at{};
  if (!::SetFilePointerEx(handle_of(descriptor_), {}, &at, FILE_CURRENT)) fail("read");
  return static_cast<std::uint64_t>(at.QuadPart);
}

void SystemFile::write(std::span<const std::byte> bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes = bytes.subspan(count)) {
    unwind_if_interrupted();
    if (!::WriteFile(handle_of(descriptor_), bytes.data(), size_for_one_call(bytes), &count,
                     nullptr))
      fail("write");
  }
}

void SystemFile::rewind() {
  if (!::SetFilePointerEx(handle_of(descriptor_), {}, nullptr, FILE_BEGIN)) fail("rewind");
}

void SystemFile::finish_draft() {
  if (!set_deleted_on_close(descriptor_, false) || !::FlushFileBuffers(handle_of(descriptor_)))
    fail("write");
}

// Virus scanners and indexers hold a file for a moment.
bool SystemFile::replace_destination(const std::string& by) {
  constexpr double kPatienceInSeconds = 2;
  for (const Stopwatch stopwatch;; ::Sleep(2)) {
    const int descriptor = open_existing(native_path(by), DELETE);
    const bool is_done = descriptor >= 0 && rename_over(descriptor, native_path(destination_));
    const DWORD cause = ::GetLastError();
    if (descriptor >= 0) close_descriptor(descriptor);
    ::SetLastError(cause);
    if (is_done || !was_busy() || stopwatch.seconds() > kPatienceInSeconds) return is_done;
  }
}

}  // namespace parifold
