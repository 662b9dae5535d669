#include "parifold/harq_buffer.hpp"

#include "core/errors.hpp"
#include "runtime/harq.hpp"

namespace parifold {

HarqBuffer::HarqBuffer() : state_(std::make_unique<HarqState>()) {}
HarqBuffer::HarqBuffer(HarqBuffer&&) noexcept = default;
HarqBuffer& HarqBuffer::operator=(HarqBuffer&&) noexcept = default;
HarqBuffer::~HarqBuffer() = default;

void HarqBuffer::clear() { state_->key.clear(); }
bool HarqBuffer::empty() const { return state_->key.empty(); }

void check_harq(const HarqState& harq, const CodeModel& code, std::size_t frames) {
  if (harq.key.empty()) return;
  if (harq.key != code.harq_key()) {
    refuse("the HARQ buffer holds {}, not {}; clear it for new data", harq.key, code.harq_key());
  }
  if (harq.scales.size() != frames) {
    refuse("the HARQ buffer holds {} frames, not {}; clear it for new data", harq.scales.size(),
           frames);
  }
  const std::size_t blocks = frames * code.turbo()->blocks.size();
  if (harq.soft.size() != frames * code.n() || harq.passed.size() != blocks ||
      harq.bits.size() != blocks * kTurboBlockBytes) {
    refuse("the HARQ buffer is damaged: its arrays do not fit {}", harq.key);
  }
}

void prepare_harq(HarqState& harq, const CodeModel& code, std::size_t frames) {
  if (!harq.key.empty()) return;
  const std::size_t blocks = frames * code.turbo()->blocks.size();
  harq.scales.assign(frames, 0);
  harq.soft.assign(frames * code.n(), 0);
  harq.passed.assign(blocks, 0);
  harq.bits.assign(blocks * kTurboBlockBytes, 0);
  harq.key = code.harq_key();
}

}  // namespace parifold
