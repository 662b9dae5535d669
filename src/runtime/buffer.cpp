#include "parifold/buffer.hpp"

#include <cstring>
#include <new>

#include "backends/gpu/accelerator.hpp"
#include "core/errors.hpp"

namespace parifold {

Buffer::Buffer(std::shared_ptr<Accelerator> accelerator, std::size_t size, Memory memory)
    : accelerator_(std::move(accelerator)), size_(size) {
  if (accelerator_) {
    const ActiveDevice active(*accelerator_);
    data_ = accelerator_->allocate(size, memory);
  } else {
    static constexpr std::align_val_t kCacheLine{64};
    data_ = {::operator new(size, kCacheLine),
             [](void* data) { ::operator delete(data, kCacheLine); }};
  }
}

void Buffer::write(std::span<const std::byte> from) const {
  copy(data_.get(), from.data(), from.size());
}

void Buffer::read(std::span<std::byte> to) const { copy(to.data(), data_.get(), to.size()); }

void Buffer::copy(void* to, const void* from, std::size_t size) const {
  if (size > size_) refuse("cannot copy {} bytes with a buffer of {}", size, size_);
  if (size == 0) return;
  if (accelerator_) {
    const ActiveDevice active(*accelerator_);
    accelerator_->copy_now(to, from, size);
  } else {
    std::memcpy(to, from, size);
  }
}

}  // namespace parifold
