// HARQ buffers as .npz files. docs/lte.md has the format, which every later release must read.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "backends/host_input.hpp"
#include "core/errors.hpp"
#include "io/npz.hpp"
#include "parifold/harq_buffer.hpp"
#include "plan/frame_sample.hpp"
#include "plan/harq_state.hpp"
#include "runtime/harq.hpp"
#include "runtime/host_view.hpp"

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

// Format 1 brought a transmission of unknown scale to the mean magnitude of the first. The sums are
// brought to the transmission's instead, and later ones are then added as they come.
void migrate_harq(const BlockJob& job, Accelerator* device) {
  HarqState& harq = *job.harq;
  const Batch& batch = job.batch;
  if (std::ranges::all_of(harq.first_magnitudes, [](float first) { return first == 0; }) ||
      batch.format.scaling.mode != SCALE_UNKNOWN) {
    harq.first_magnitudes.clear();
    return;
  }
  if (batch.stream) {
    const ActiveDevice active(*device);
    device->finish({*batch.stream});
  }
  harq.bring_to_host(*job.layout, batch.frames);
  std::vector<std::byte> room(batch.format.frame_bytes());
  std::vector<float> values(job.layout->sent);
  for (std::size_t frame = 0; frame < batch.frames; ++frame) {
    float noise = 0;
    Batch on_host = batch.part(frame, 1);
    on_host.input.data = host_view(device, batch.input[frame], room);
    if (batch.noise)
      on_host.noise.data = reinterpret_cast<const float*>(
          host_view(device, batch.noise[frame], std::as_writable_bytes(std::span(&noise, 1))));
    read_values(batch.format, on_host.input.data, 0, values);
    apply_gain_for_sums(input_gain(on_host, 0), values);
    double total = 0;
    double count = 0;
    for (const float value : values) {
      if (value == 0 || std::abs(value) == LARGEST_SUM) continue;
      total += std::abs(value);
      ++count;
    }
    float& first = harq.first_magnitudes[frame];
    if (first == 0 || count == 0) continue;
    apply_gain_for_sums(
        static_cast<float>(total / count / std::exchange(first, 0.0F)),
        std::span(harq.host.soft).subspan(frame * job.layout->variables, job.layout->variables));
  }
}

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
                   {"soft", array_of(harq.soft, {frames, harq.soft.size() / frames})},
                   {"passed", array_of(harq.passed, {frames, blocks})},
                   {"bits",
                    array_of(harq.bits, {frames, blocks, harq.bits.size() / harq.passed.size()})}});
  file.commit();
}

}  // namespace parifold
