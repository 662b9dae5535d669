#include "slot_decoder.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "parifold/error.hpp"

namespace parifold::oai {
namespace {

// A slot of 273 resource blocks with two layers of 256-QAM. A larger one allocates, once.
constexpr JobLimits kUsualSlot = {.frames = 80, .message_bits = 680'000, .sent_bits = 2'100'000};
// A scheduler can make very many sizes, so the cache of their codes starts anew when it is full.
constexpr std::size_t kMostCodes = 4096;

constexpr auto kCrc24bTable = [] {
  std::array<std::uint32_t, 256> table = {};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t rest = byte << 16;
    for (int bit = 0; bit < 8; ++bit) rest = rest << 1 ^ (rest >> 23 != 0 ? 0x1800063 : 0);
    table[byte] = rest;
  }
  return table;
}();

bool crc24b_holds(std::span<const std::uint8_t> bytes) {
  std::uint32_t rest = 0;
  for (const std::uint8_t byte : bytes)
    rest = (rest << 8 & 0xFFFFFF) ^ kCrc24bTable[rest >> 16 ^ byte];
  return rest == 0;
}

// The decoder would refuse a whole call of such values, as hard bits that were given for LLRs.
bool are_zeros_and_ones(std::span<const std::int16_t> values) {
  return std::ranges::all_of(values, [](std::int16_t value) { return value == 0 || value == 1; });
}

// Silence that was rounded leans to one sign, and so decodes to zeros, which pass every CRC. The
// decoder recognises one such transmission, but not the sum of several. Each has a mean LLR of at
// most 1, whereas zeros that were really sent have the mean of the signal.
bool is_silence(const OaiReceivedSegment& segment, std::span<const std::uint8_t> message) {
  return std::ranges::all_of(message, [](std::uint8_t byte) { return byte == 0; }) &&
         std::accumulate(segment.llrs, segment.llrs + segment.e, std::int64_t{0}) <= segment.e;
}

}  // namespace

SlotDecoder::SlotDecoder(const DecoderOptions& options)
    : decoder_(Family::nr, kUsualSlot, options),
      values_(kUsualSlot.sent_bits),
      messages_(kUsualSlot.message_bits / 8) {}

void SlotDecoder::begin() {
  queued_.clear();
  values_used_ = bytes_used_ = 0;
  if (codes_.size() > kMostCodes) codes_.clear();
}

void SlotDecoder::add(OaiReceivedBlock& block) {
  const SegmentShape shape(block.format);
  if (block.iterations < 1)
    throw InputError("the iteration limit is " + std::to_string(block.iterations) +
                     ", but must be at least 1");
  if (block.segments == nullptr) throw InputError("the pointer to its segments is null");
  const std::span segments(block.segments, block.format.segments);
  for (const OaiReceivedSegment& segment : segments) {
    shape.check_sent_bits(segment.e);
    if (segment.llrs == nullptr || segment.sums == nullptr || segment.is_stale == nullptr ||
        segment.bits == nullptr)
      throw InputError("a segment has a null pointer");
  }

  // If every segment had passed and the block is sent again, one of them may have passed wrongly.
  const bool keeps_passed = block.passed_before > 0 && block.passed_before < segments.size();
  for (OaiReceivedSegment& segment : segments) {
    const bool is_new = *segment.is_stale;
    if (is_new) std::fill_n(segment.sums, shape.places(), 0);
    *segment.is_stale = false;
    shape.add({segment.llrs, static_cast<std::size_t>(segment.e)}, segment.sums);

    if (keeps_passed && !is_new && crc24b_holds({segment.bits, shape.message_bytes()})) {
      segment.ok = true;
      ++block.passed;
      continue;
    }
    // Zeros alone would have a valid CRC.
    std::fill_n(segment.bits, block.format.k / 8, 0);
    segment.bits[shape.message_bytes() - 1] = 1;
    queue(block, segment, shape);
  }
}

void SlotDecoder::queue(OaiReceivedBlock& block, OaiReceivedSegment& segment,
                        const SegmentShape& shape) {
  values_.resize(std::max(values_.size(), values_used_ + shape.places()));
  messages_.resize(std::max(messages_.size(), bytes_used_ + shape.message_bytes()));
  const std::size_t count = shape.gather(segment.sums, &values_[values_used_]);
  if (are_zeros_and_ones({&values_[values_used_], count})) return;

  const std::string name = shape.name_for_decoding(count);
  auto known = codes_.find(name);
  if (known == codes_.end()) known = codes_.emplace(name, Code::parse(name)).first;
  queued_.push_back({&block, &segment, known->second, values_used_, bytes_used_});
  values_used_ += count;
  bytes_used_ += shape.message_bytes();
}

void SlotDecoder::finish() {
  if (queued_.empty()) return;
  jobs_.clear();
  outcomes_.resize(queued_.size());
  for (const QueuedSegment& item : queued_) {
    jobs_.push_back(
        {.code = item.code,
         .input = {.llrs = std::span(values_).subspan(item.first_value, item.code.sent())},
         .output = {.bits = std::span(messages_).subspan(item.first_byte, item.code.k() / 8),
                    .outcomes = {&outcomes_[jobs_.size()], 1}},
         .iterations = item.block->iterations});
  }
  decoder_.decode_jobs(jobs_);

  for (std::size_t i = 0; i < queued_.size(); ++i) {
    OaiReceivedSegment& segment = *queued_[i].segment;
    const std::span message = jobs_[i].output.bits;
    if (!outcomes_[i].ok || is_silence(segment, message)) continue;
    std::ranges::copy(message, segment.bits);
    segment.ok = true;
    ++queued_[i].block->passed;
  }
}

}  // namespace parifold::oai
