#include "parifold/harq_buffer.hpp"

#include "codes/code_model.hpp"
#include "core/errors.hpp"
#include "runtime/calls/call_queue.hpp"
#include "runtime/harq/harq_state.hpp"

namespace parifold {

HarqBuffer::HarqBuffer() : state_(std::make_unique<HarqState>()) {}
HarqBuffer::HarqBuffer(HarqBuffer&&) noexcept = default;
HarqBuffer& HarqBuffer::operator=(HarqBuffer&&) noexcept = default;
HarqBuffer::~HarqBuffer() = default;

void HarqBuffer::clear() {
  HarqState& state = HarqAccess::state(*this);
  state.key.clear();
  state.first_magnitudes.clear();
  state.loaded.reset();
}
bool HarqBuffer::empty() const { return HarqAccess::state(*this).key.empty(); }

HarqState& HarqAccess::state(const HarqBuffer& buffer) {
  CallQueue::wait_quietly(buffer.state_->in_flight);
  return *buffer.state_;
}

HarqState::~HarqState() { CallQueue::outwait(in_flight); }

void HarqState::reserve(const std::shared_ptr<Device>& device, const common::FrameFacts& most) {
  constexpr std::size_t kLongestKey = 80;
  key.reserve(kLongestKey);
  before_.key.reserve(kLongestKey);
  if (!resident || resident->device != device)
    resident = std::make_shared<ResidentHarq>(ResidentHarq{device});
  frames = 1;
  frame = most;
  const ActiveDevice active(*device);
  make_room();
}

void HarqState::make_room() {
  if (bytes() <= resident->capacity) return;
  resident->wait();
  resident->copies = {};
  resident->capacity = 0;
  for (auto& room : resident->copies) room = resident->device->allocate(bytes(), Memory::device);
  resident->capacity = bytes();
}

HarqValues HarqState::values() const {
  if (loaded) return *loaded;
  Device& device = *resident->device;
  const ActiveDevice active(device);
  resident->wait();
  HarqValues values{std::vector<float>(passed_at() / sizeof(float)),
                    std::vector<std::uint8_t>(bits_at() - passed_at()),
                    std::vector<std::uint8_t>(bytes() - bits_at())};
  device.copy_now(values.soft.data(), memory(), passed_at());
  device.copy_now(values.passed.data(), memory() + passed_at(), values.passed.size());
  device.copy_now(values.bits.data(), memory() + bits_at(), values.bits.size());
  return values;
}

void HarqState::check(const CodeModel& code, std::size_t frame_count) const {
  if (code.harq_key().empty()) refuse("{}: only LTE and NR codes have HARQ", code.name());
  if (key.empty()) return;
  if (key != code.harq_key())
    refuse("the HARQ buffer holds {}, not {}; clear it for new data", key, code.harq_key());
  if (frames != frame_count)
    refuse("the HARQ buffer holds {} frames, not {}; clear it for new data", frames, frame_count);
  const std::size_t blocks = frames * code.layout()->blocks.size();
  if (loaded && (loaded->soft.size() != frames * code.n() || loaded->passed.size() != blocks ||
                 loaded->bits.size() != blocks * code.layout()->harq_block_bytes))
    refuse("the HARQ buffer is damaged: its arrays do not fit {}", key);
}

void HarqState::begin_call(std::uint64_t number) {
  if (call == number) refuse("two jobs of one call share a HARQ buffer");
  before_ = static_cast<const HarqFacts&>(*this);
  call = number;
}

void HarqState::bring_to(const std::shared_ptr<Device>& device, const CheckedJob& job,
                         Queue queue) {
  const bool is_fresh = key.empty();
  if (!resident || resident->device != device) {
    if (!is_fresh && !loaded) loaded = std::make_shared<const HarqValues>(values());
    resident = std::make_shared<ResidentHarq>(ResidentHarq{device});
  }
  frames = job.batch.frames;
  frame = job.layout->facts;
  if (!job.batch.stream || loaded) {
    resident->wait();
  } else if (resident->written) {
    device->hold_until(queue, *resident->written);
  }
  make_room();
  if (is_fresh) return;
  const std::uint8_t* const earlier = memory();
  copy = 1 - copy;
  if (const auto values = std::exchange(loaded, nullptr)) {
    device->copy_now(memory(), values->soft.data(), passed_at());
    device->copy_now(memory() + passed_at(), values->passed.data(), values->passed.size());
    device->copy_now(memory() + bits_at(), values->bits.data(), values->bits.size());
  } else {
    device->copy(queue, memory(), earlier, bytes());
  }
}

void HarqState::describe(std::size_t first_frame, DeviceJob& job) const {
  job.harq = memory();
  job.facts.harq_sums_at = first_frame * frame.variables * sizeof(float);
  job.facts.harq_passed_at = passed_at() + first_frame * frame.blocks;
  job.facts.harq_bits_at = bits_at() + first_frame * frame.blocks * frame.harq_block_bytes;
  job.facts.has_earlier = key.empty() ? 0 : 1;
}

void HarqState::written_in(Queue queue) {
  if (!resident->written) resident->written = resident->device->make_event();
  resident->device->record(queue, *resident->written);
}

}  // namespace parifold
