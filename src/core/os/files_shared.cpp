#include <zlib.h>
#include <algorithm>

#include <atomic>
#include <chrono>
#include <map>
#include <random>
#include <thread>
#include <utility>

#include "core/errors.hpp"
#include "core/os/system_shared.hpp"
#include "core/stopwatch.hpp"

namespace parifold {
namespace {

namespace fs = std::filesystem;

std::atomic<void (*)(const std::string&, double)> waiting_handler = nullptr;

// Every build must choose the same byte. Two names may share one, and then merely take turns.
std::uint32_t byte_to_lock(std::string name) {
  // Some file systems ignore the case of letters.
  for (char& letter : name) letter |= 'a' - 'A';
  return crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size()) & 0xFFFFFF;
}

}  // namespace

std::optional<FileFacts> facts_of_input(const std::string& path) { return facts_of(path, false); }
std::optional<FileFacts> facts_of_output(const std::string& path) { return facts_of(path, true); }

void on_waiting_for_a_lock(void (*handler)(const std::string&, double)) {
  waiting_handler = handler;
}

// A file is replaced when it is written, and would lose a lock of its own. So each folder has a
// lock file, in which a byte stands for each name. Folders are taken in order, against deadlock.
FileLocks::FileLocks(std::span<const std::string> paths) {
  using namespace std::chrono_literals;
  // The system searches a file's locks one by one, so more than these lock the whole folder.
  constexpr std::size_t kMostBytes = 64;
  constexpr std::size_t kMostDescriptors = 16;
  struct Folder {
    const std::string* user;
    std::vector<std::uint32_t> bytes = {};
  };
  std::map<fs::path, Folder> folders;
  for (const std::string& path : paths) {
    const fs::path file = final_path(path);
    folders.try_emplace(file.parent_path(), Folder{&path})
        .first->second.bytes.push_back(byte_to_lock(text_of_path(file.filename())));
  }
  for (auto& [path, folder] : folders) {
    if (folder.bytes.size() > kMostBytes) folder.bytes.clear();
    const Stopwatch stopwatch;
    auto& held = held_.emplace_back();
    while (!(held = try_to_lock(path / ".parifold-lock", folder.bytes,
                                held_.size() > kMostDescriptors, *folder.user))) {
      unwind_if_interrupted();
      if (const auto handler = waiting_handler.load()) handler(*folder.user, stopwatch.seconds());
      std::this_thread::sleep_for(stopwatch.seconds() < 0.1 ? 1ms : 10ms);
    }
  }
}

std::string unused_name_in(const fs::path& folder) {
  std::random_device random;
  return text_of_path(folder / fmt::format(".parifold-{:08x}{:08x}", random(), random()));
}

void refuse_folder(const std::string& path) { refuse("{}: is a folder, not a file", path); }

SystemFile::SystemFile(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)) {}

SystemFile::SystemFile(SystemFile&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      name_(std::move(other.name_)),
      destination_(std::move(other.destination_)),
      draft_path_(std::exchange(other.draft_path_, {})),
      backup_path_(std::exchange(other.backup_path_, {})),
      is_published_(other.is_published_),
      mode_in_place_(other.mode_in_place_) {}

SystemFile::~SystemFile() {
  if (descriptor_ >= 0) close_descriptor(descriptor_);
  std::error_code ignored;
  for (const std::string* const path : {&draft_path_, &backup_path_}) {
    if (!path->empty()) fs::remove(native_path(*path), ignored);
  }
}

void SystemFile::fail(const char* action) const {
  refuse("{}: cannot {}: {}", name_, action, last_system_error());
}

const std::string& SystemFile::close() {
  if (descriptor_ < 0) return draft_path_;
  if (is_draft()) finish_draft();
  close_descriptor(std::exchange(descriptor_, -1));
  return draft_path_;
}

void SystemFile::publish(bool may_withdraw) {
  close();
  if (!is_draft()) return;
  const fs::path destination = native_path(destination_);
  std::error_code error;
  const bool exists = fs::exists(destination, error);
  if (exists && (may_withdraw || mode_in_place_)) {
    backup_path_ = unused_name_in(destination.parent_path());
    if (!mode_in_place_) fs::create_hard_link(destination, native_path(backup_path_), error);
    if (mode_in_place_ || error) fs::copy_file(destination, native_path(backup_path_), error);
    if (error) refuse("{}: cannot write: {}", name_, error.message());
  }
  // Overwriting may fail halfway.
  is_published_ = mode_in_place_.has_value();
  if (!replace_destination(draft_path_)) fail("write");
  is_published_ = !exists || !backup_path_.empty();
}

void SystemFile::withdraw() noexcept {
  if (!std::exchange(is_published_, false)) return;
  std::error_code ignored;
  if (backup_path_.empty()) {
    fs::remove(native_path(destination_), ignored);
  } else if (!replace_destination(backup_path_)) {
    // The old content is then not removed.
    backup_path_.clear();
  }
}

}  // namespace parifold
