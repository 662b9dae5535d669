#include "runtime/transfer/mailbox.hpp"

#include <cstring>

namespace parifold {
namespace {

// No more, as kernels write across the link in small pieces.
constexpr std::size_t kBytes = std::size_t{32} << 10;
constexpr std::size_t kLetterAlignment = 64;

}  // namespace

Mailbox::Mailbox(Accelerator& device) {
  if (!device.kernels_reach_pinned()) return;
  memory_ = device.allocate(kBytes, Memory::pinned);
  letters_.reserve(kBytes / kLetterAlignment);
}

void Mailbox::clear() {
  used_ = 0;
  letters_.clear();
}

void* Mailbox::take_bytes(void* host, std::size_t bytes) {
  if (!memory_ || bytes == 0 || bytes > kBytes - used_) return nullptr;
  void* const pinned = static_cast<std::byte*>(memory_.get()) + used_;
  used_ += round_up(bytes, kLetterAlignment);
  letters_.push_back({host, pinned, bytes});
  return pinned;
}

void Mailbox::deliver() const {
  for (const Letter& letter : letters_) std::memcpy(letter.host, letter.pinned, letter.bytes);
}

}  // namespace parifold
