// A file holds the key, the binary, and a CRC of both.
#include "backends/opencl/device/binary_cache.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>

#include "codes/outer/crc.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "io/stream/transaction.hpp"

namespace parifold::opencl {
namespace {

constexpr Crc kCrc = Crc::crc24a;
constexpr std::size_t kCrcBytes = length_of(kCrc) / 8;

std::filesystem::path path_for(const std::string& key) {
  return native_path(cache_folder()) / fmt::format("{:016x}.opencl", std::hash<std::string>()(key));
}

std::uint8_t* bytes_of(std::string& text) { return reinterpret_cast<std::uint8_t*>(text.data()); }

}  // namespace

std::optional<std::string> read_cached_binary(const std::string& key) {
  std::error_code error;
  if (cache_folder().empty() || !std::filesystem::is_regular_file(path_for(key), error))
    return std::nullopt;
  std::ifstream file(path_for(key), std::ios::binary);
  std::string content(std::istreambuf_iterator<char>(file), {});
  if (content.size() <= key.size() + kCrcBytes || !content.starts_with(key) ||
      crc_of(kCrc, bytes_of(content), 8 * content.size()) != 0)
    return std::nullopt;
  return content.substr(key.size(), content.size() - key.size() - kCrcBytes);
}

void write_cached_binary(const std::string& key, const std::string& binary) {
  if (cache_folder().empty() || binary.empty()) return;
  std::string content = key + binary + std::string(kCrcBytes, '\0');
  end_with_crc(kCrc, bytes_of(content), 8 * content.size());
  std::error_code error;
  std::filesystem::create_directories(native_path(cache_folder()), error);
  try {
    Transaction files;
    files.open(text_of_path(path_for(key)), {}).write(content);
    files.commit();
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the next run builds again.
  }
}

}  // namespace parifold::opencl
