#include "slot_encoder.hpp"

#include <algorithm>
#include <array>

#include "parifold/error.hpp"
#include "segment_shape.hpp"

namespace parifold::oai {
namespace {

// A scheduler can make very many sizes, so the cache of their encoders starts anew when it is full.
constexpr std::size_t kMostEncoders = 256;

constexpr auto kReversed = [] {
  std::array<std::uint8_t, 256> table = {};
  for (unsigned byte = 0; byte < 256; ++byte)
    for (unsigned bit = 0; bit < 8; ++bit) table[byte] |= (byte >> bit & 1) << (7 - bit);
  return table;
}();

// Writes `count` packed bits after the first `written` bits of `output`, lowest bit first.
void append(const std::uint8_t* bits, std::size_t count, std::uint8_t* output,
            std::size_t written) {
  const std::size_t shift = written % 8;
  const std::size_t bytes = packed_bytes(count);
  output += written / 8;
  unsigned carry = shift == 0 ? 0 : output[0];
  for (std::size_t i = 0; i < bytes; ++i) {
    carry |= unsigned{kReversed[bits[i]]} << shift;
    output[i] = static_cast<std::uint8_t>(carry);
    carry >>= 8;
  }
  if (packed_bytes(shift + count) > bytes) output[bytes] = static_cast<std::uint8_t>(carry);
}

}  // namespace

const Encoder& SlotEncoder::encoder_of(const std::string& name) {
  if (const auto known = encoders_.find(name); known != encoders_.end()) return known->second;
  if (encoders_.size() == kMostEncoders) encoders_.clear();
  return encoders_.emplace(name, Encoder(Code::parse(name), {.threads = 1})).first->second;
}

void SlotEncoder::encode(const OaiSentBlock& block) {
  const SegmentShape shape(block.format);
  if (block.segments == nullptr || block.output == nullptr)
    throw InputError("the pointer to its segments or its output is null");
  const std::span segments(block.segments, block.format.segments);
  for (const OaiSentSegment& segment : segments) {
    shape.check_sent_bits(segment.e);
    if (segment.bits == nullptr) throw InputError("a segment has a null pointer");
  }

  // Segments of the same length follow each other, and share a call.
  std::size_t written = 0;
  for (auto segment = segments.begin(); segment != segments.end();) {
    const int e = segment->e;
    const auto bits = static_cast<std::size_t>(e);
    std::size_t frames = 0;
    messages_.clear();
    for (; segment != segments.end() && segment->e == e; ++segment, ++frames)
      messages_.insert(messages_.end(), segment->bits, segment->bits + shape.message_bytes());
    sent_.resize(frames * packed_bytes(bits));
    encoder_of(shape.name_for_encoding(e)).encode(messages_, sent_);
    for (std::size_t frame = 0; frame < frames; ++frame, written += bits)
      append(&sent_[frame * packed_bytes(bits)], bits, block.output, written);
  }
}

}  // namespace parifold::oai
