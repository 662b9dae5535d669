#include "parifold/buffer.hpp"

#include "backends/device.hpp"
#include "core/errors.hpp"

namespace parifold {

Buffer::Buffer(std::shared_ptr<Device> device, std::size_t size, Memory memory)
    : device_(std::move(device)), size_(size) {
  const ActiveDevice active(*device_);
  data_ = device_->allocate(size, memory);
}

void Buffer::write(std::span<const std::byte> from) const {
  copy(data_.get(), from.data(), from.size());
}

void Buffer::read(std::span<std::byte> to) const { copy(to.data(), data_.get(), to.size()); }

void Buffer::copy(void* to, const void* from, std::size_t size) const {
  if (size > size_) refuse("cannot copy {} bytes with a buffer of {}", size, size_);
  if (size == 0) return;
  const ActiveDevice active(*device_);
  device_->copy_now(to, from, size);
}

}  // namespace parifold
