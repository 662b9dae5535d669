// HARQ buffers as .npz files. docs/lte.md has the format, which every later release must read.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/errors.hpp"
#include "io/npz.hpp"
#include "parifold/harq_buffer.hpp"
#include "plan/harq_state.hpp"

namespace parifold {
namespace {

constexpr std::int32_t kFormatVersion = 2;

template <class T>
std::vector<T> values_of(const NpzArrays& arrays, const std::string& name,
                         const std::string& path) {
  const auto found = arrays.find(name);
  if (found == arrays.end() || found->second.header.element != kElementOf<T> ||
      found->second.header.fortran_order || found->second.data.empty()) {
    refuse("{}: not a HARQ buffer: it has no array '{}' of type {}{} in C order", path, name,
           kElementOf<T>.kind, sizeof(T));
  }
  const auto& bytes = found->second.data;
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

}  // namespace

HarqBuffer HarqBuffer::load(const std::string& path) {
  InputFile file(path);
  const NpzArrays arrays = read_npz(file);
  const std::int32_t version = values_of<std::int32_t>(arrays, "version", path).front();
  if (version < 1 || version > kFormatVersion) {
    refuse("{}: a HARQ buffer of format {}, but this release reads formats 1 to {}", path, version,
           kFormatVersion);
  }
  const auto key = values_of<std::uint8_t>(arrays, "parameters", path);
  HarqBuffer buffer;
  HarqState& harq = *buffer.state_;
  harq.key.assign(key.begin(), key.end());
  harq.host = {.soft = values_of<float>(arrays, "soft", path),
               .passed = values_of<std::uint8_t>(arrays, "passed", path),
               .bits = values_of<std::uint8_t>(arrays, "bits", path)};
  harq.first_magnitudes = values_of<float>(arrays, "scale", path);
  if (version > 1)
    harq.integer_bits = values_of<std::int32_t>(arrays, "integer_bits", path).front();
  harq.frames = harq.first_magnitudes.size();
  if (!std::ranges::all_of(harq.first_magnitudes,
                           [](float scale) { return std::isfinite(scale) && scale >= 0; })) {
    refuse("{}: a scale is negative or not finite", path);
  }
  return buffer;
}

void HarqBuffer::save(const std::string& path) const {
  if (empty()) refuse("{}: an empty HARQ buffer cannot be saved", path);
  const HarqValues harq = state_->is_on_device ? state_->device->download() : state_->host;
  const std::vector<std::uint8_t> key(state_->key.begin(), state_->key.end());
  const std::uint64_t frames = state_->frames;
  std::vector<float> first_magnitudes = state_->first_magnitudes;
  first_magnitudes.resize(frames);
  const std::uint64_t blocks = harq.passed.size() / frames;
  OutputFile file(path);
  write_npz(file, {{"version", array_of(std::vector{kFormatVersion}, {})},
                   {"parameters", array_of(key, {key.size()})},
                   {"scale", array_of(first_magnitudes, {frames})},
                   {"integer_bits", array_of(std::vector{state_->integer_bits}, {})},
                   {"soft", array_of(harq.soft, {frames, harq.soft.size() / frames})},
                   {"passed", array_of(harq.passed, {frames, blocks})},
                   {"bits",
                    array_of(harq.bits, {frames, blocks, harq.bits.size() / harq.passed.size()})}});
  file.commit();
}

}  // namespace parifold
