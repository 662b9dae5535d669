#include "parifold/harq_buffer.hpp"

#include "core/errors.hpp"
#include "runtime/harq.hpp"

namespace parifold {

HarqBuffer::HarqBuffer() : state_(std::make_unique<HarqState>()) {}
HarqBuffer::HarqBuffer(HarqBuffer&&) noexcept = default;
HarqBuffer& HarqBuffer::operator=(HarqBuffer&&) noexcept = default;
HarqBuffer::~HarqBuffer() = default;

void HarqBuffer::clear() {
  state_->key.clear();
  state_->first_magnitudes.clear();
}
bool HarqBuffer::empty() const { return state_->key.empty(); }

void check_harq(const HarqState& harq, const CodeModel& code, std::size_t frames) {
  if (code.harq_key().empty()) refuse("{}: only LTE and NR codes have HARQ", code.name());
  if (harq.key.empty()) return;
  if (harq.key != code.harq_key()) {
    refuse("the HARQ buffer holds {}, not {}; clear it for new data", harq.key, code.harq_key());
  }
  if (harq.frames != frames) {
    refuse("the HARQ buffer holds {} frames, not {}; clear it for new data", harq.frames, frames);
  }
  if (harq.is_on_device) return;
  const std::size_t blocks = frames * code.layout()->blocks.size();
  if (harq.host.soft.size() != frames * code.n() || harq.host.passed.size() != blocks ||
      harq.host.bits.size() != blocks * code.layout()->harq_block_bytes) {
    refuse("the HARQ buffer is damaged: its arrays do not fit {}", harq.key);
  }
}

}  // namespace parifold
