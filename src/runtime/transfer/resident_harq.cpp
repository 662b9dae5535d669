#include "runtime/transfer/resident_harq.hpp"

#include <utility>

namespace parifold {

ResidentHarq::ResidentHarq(std::shared_ptr<Accelerator> device) : device_(std::move(device)) {}

template <class Visit>
void ResidentHarq::for_each_array(HarqValues& host, Visit visit) const {
  const HarqArrays device = arrays(0);
  visit(host.soft, device.soft, frames_ * variables_);
  visit(host.passed, device.passed, frames_ * blocks_);
  visit(host.bits, device.bits, frames_ * blocks_ * block_bytes_);
}

ResidentHarq& ResidentHarq::adopt(const std::shared_ptr<Accelerator>& device, const BlockJob& job,
                                  Queue queue) {
  HarqState& harq = *job.harq;
  const bool fresh = harq.key.empty();
  auto* resident = dynamic_cast<ResidentHarq*>(harq.device.get());
  if (resident == nullptr || resident->device_ != device) {
    if (!fresh) harq.bring_to_host(*job.layout, job.batch.frames);
    auto made = std::make_shared<ResidentHarq>(device);
    resident = made.get();
    harq.device = std::move(made);
  }
  resident->fresh_ = fresh;

  const bool uploads = !fresh && !harq.is_on_device;
  if (!job.batch.stream || uploads) {
    resident->wait();
  } else if (resident->written_) {
    device->hold_until({*job.batch.stream}, *resident->written_);
  }
  resident->fit(job);
  const void* const earlier = resident->sides_[resident->side].get();
  if (!fresh) resident->side = 1 - resident->side;
  if (uploads) {
    resident->for_each_array(harq.host, [&](const auto& from, auto* to, std::size_t count) {
      device->copy_now(to, from.data(), count * sizeof(*to));
    });
  } else if (!fresh) {
    device->copy(queue, resident->sides_[resident->side].get(), earlier, resident->bytes());
  }
  harq.is_on_device = true;
  return *resident;
}

void ResidentHarq::fit(const BlockJob& job) {
  frames_ = job.batch.frames;
  variables_ = job.layout->variables;
  blocks_ = job.layout->blocks.size();
  block_bytes_ = job.layout->harq_block_bytes;
  if (bytes() <= bytes_in_a_side_) return;
  wait();
  sides_ = {};
  bytes_in_a_side_ = 0;
  for (auto& memory : sides_) memory = device_->allocate(bytes(), Memory::device);
  bytes_in_a_side_ = bytes();
}

std::size_t ResidentHarq::bytes() const {
  return frames_ * (variables_ * sizeof(float) + blocks_ * (block_bytes_ + 1));
}

// The sums come first, as kernels load four at a time.
HarqArrays ResidentHarq::arrays(std::size_t frame) const {
  auto* const soft = static_cast<float*>(sides_[side].get());
  auto* const passed = reinterpret_cast<std::uint8_t*>(soft + frames_ * variables_);
  std::uint8_t* const bits = passed + frames_ * blocks_;
  return {.soft = soft + frame * variables_,
          .passed = passed + frame * blocks_,
          .bits = bits + frame * blocks_ * block_bytes_,
          .block_bytes = static_cast<std::uint32_t>(block_bytes_),
          .fresh = fresh_};
}

void ResidentHarq::written_in(Queue queue) {
  if (!written_) written_ = device_->make_event();
  device_->record(queue, *written_);
}

void ResidentHarq::wait() const {
  if (written_) device_->wait(*written_);
}

HarqValues ResidentHarq::download() const {
  const ActiveDevice active(*device_);
  wait();
  HarqValues values;
  for_each_array(values, [&](auto& to, const auto* from, std::size_t count) {
    to.resize(count);
    device_->copy_now(to.data(), from, count * sizeof(*from));
  });
  return values;
}

}  // namespace parifold
