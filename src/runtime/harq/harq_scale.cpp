// Transmissions are added as they come, unless the buffer's sums are known to have another scale.
#include <algorithm>
#include <cmath>
#include <utility>

#include "backends/host/host_input.hpp"
#include "core/errors.hpp"
#include "runtime/harq/harq_state.hpp"
#include "runtime/host_view.hpp"
#include "stages/frame_scale.h"

namespace parifold {
namespace {

// As in HarqState.
std::int32_t integer_bits_of(const InputFormat& format) {
  if (format.scaling.mode != SCALE_UNKNOWN) return 0;
  return format.encoding == ENCODING_I8 ? 8 : format.encoding == ENCODING_I16 ? 16 : 0;
}

// A receiver fills the range of its integers, and floats tend to be true LLRs. So values that are
// much larger in a type that usually has larger ones have another scale. The reverse is a fade.
bool is_explained_by_types(std::int32_t earlier_bits, std::int32_t later_bits, double growth) {
  constexpr double kLeastChange = 4;
  const bool expects_growth = later_bits > earlier_bits;
  return (expects_growth ? growth : 1 / growth) > kLeastChange;
}

// Of the values that are neither unsent nor known; 0 if there are none.
double mean_magnitude(std::span<const float> values) {
  double total = 0;
  double count = 0;
  for (const float value : values) {
    if (value == 0 || std::abs(value) == LARGEST_SUM) continue;
    total += std::abs(value);
    ++count;
  }
  return total / std::max(count, 1.0);
}

// At its given scale.
double magnitude_of_input(const CheckedJob& job, std::size_t frame, Device* device) {
  const Batch& batch = job.batch;
  std::vector<std::byte> room(bytes_in_a_frame(batch.format));
  float noise = 0;
  Batch on_host = batch;
  on_host.input.data =
      host_values(device, batch.input.data, job.of_input, frame * room.size(), room);
  if (batch.noise)
    on_host.noise.data = reinterpret_cast<const float*>(
        host_view(device, batch.noise[frame], std::as_writable_bytes(std::span(&noise, 1))));
  std::vector<float> values(batch.format.sizes.count);
  read_values(batch.format, on_host.input.data, 0, values);
  apply_gain_for_sums(input_gain(on_host.input_of(0)), values);
  return mean_magnitude(values);
}

}  // namespace

// Format 1 brought a transmission of unknown scale to the mean magnitude of the first. The sums are
// brought to the transmission's instead, and later ones are then added as they come.
void match_harq_scale(const CheckedJob& job, Device& device) {
  HarqState& harq = *job.harq;
  const Batch& batch = job.batch;
  if (std::ranges::all_of(harq.first_magnitudes, [](float first) { return first == 0; }) ||
      batch.format.scaling.mode != SCALE_UNKNOWN)
    harq.first_magnitudes.clear();
  const bool is_of_format_1 = !harq.first_magnitudes.empty();
  const std::int32_t bits = integer_bits_of(batch.format);
  const std::int32_t earlier_bits = std::exchange(harq.integer_bits, bits);
  const bool changes_type = !harq.key.empty() && earlier_bits != bits;
  if (!is_of_format_1 && !changes_type) return;
  if (job.constellation)
    refuse("the HARQ buffer holds integers of unknown scale, to which symbols cannot be added");
  if (batch.stream) {
    const ActiveDevice active(device);
    device.finish({*batch.stream});
  }
  HarqValues values = harq.values();
  const std::size_t variables = job.layout->facts.variables;
  for (std::size_t frame = 0; frame < batch.frames; ++frame) {
    const auto sums = std::span(values.soft).subspan(frame * variables, variables);
    const double later = magnitude_of_input(job, frame, &device);
    if (later == 0) continue;
    const double earlier =
        is_of_format_1 ? std::exchange(harq.first_magnitudes[frame], 0.0F) : mean_magnitude(sums);
    if (earlier != 0 &&
        (is_of_format_1 || is_explained_by_types(earlier_bits, bits, later / earlier)))
      apply_gain_for_sums(static_cast<float>(later / earlier), sums);
  }
  harq.loaded = std::make_shared<const HarqValues>(std::move(values));
}

}  // namespace parifold
