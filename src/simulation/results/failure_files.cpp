#include "simulation/results/failure_files.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <filesystem>

#include "codes/code_access.hpp"
#include "core/errors.hpp"
#include "core/os/files.hpp"
#include "io/stream/transaction.hpp"

namespace parifold {
namespace {

// The tag goes into file names, so that runs with other codes or seeds do not overwrite them.
std::uint32_t tag_of(const Settings& settings) {
  std::string text;
  for (const Setting& setting : settings) {
    if (setting.kind != Setting::Kind::remark) text += setting.value + '\n';
  }
  return XXH32(text.data(), text.size(), 0);
}

}  // namespace

FailureFiles::FailureFiles(const std::string& folder, const FrameSource& source,
                           const Channel& channel, const Settings& settings)
    : source_(source),
      channel_(channel, source.code()),
      start_(fmt::format("{}/{}_{}_{:08x}", folder, name_of(channel.noise), channel.value,
                         tag_of(settings))) {
  std::error_code error;
  std::filesystem::create_directories(native_path(folder), error);
  if (error) refuse("{}: cannot make this folder: {}", folder, error.message());
}

void FailureFiles::save(std::uint64_t frame) const {
  FrameSource::Scratch scratch;
  std::vector<float> llrs(source_.code().sent());
  std::vector<std::uint8_t> syndrome(source_.syndrome_bytes());
  std::vector<std::uint8_t> truth(packed_bytes(source_.counted_bits()));
  source_.make(channel_, frame, scratch, llrs, syndrome.data(), truth.data());
  const std::string name = fmt::format("{}_frame_{:012}", start_, frame);
  Transaction files;
  const auto write = [&](const char* ending, const auto& values) {
    if (values.empty()) return;
    files.open(name + ending, model_of(source_.code()).readers())
        .write(std::as_bytes(std::span(values)));
  };
  write(".syndrome.bin", syndrome);
  write(".truth.bin", truth);
  write(".f32", llrs);
  files.commit();
}

}  // namespace parifold
