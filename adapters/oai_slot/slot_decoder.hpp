// Decodes the segments of a slot from the host's HARQ memory.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "parifold/decoder.hpp"
#include "segment_shape.hpp"

namespace parifold::oai {

// It serves one thread at a time, and keeps nothing of one slot for the next.
class SlotDecoder {
 public:
  explicit SlotDecoder(const DecoderOptions& options);

  // Forgets the blocks of the last slot.
  void begin();
  // Combines a block with its earlier transmissions, and queues the segments that need decoding.
  // Throws InputError for an invalid block, before it changes any of the host's memory.
  void add(OaiReceivedBlock& block);
  // Decodes the queued segments in one call, and reports those that pass.
  void finish();

 private:
  struct QueuedSegment {
    OaiReceivedBlock* block;
    OaiReceivedSegment* segment;
    Code code;
    std::size_t first_value;
    std::size_t first_byte;
  };

  void queue(OaiReceivedBlock& block, OaiReceivedSegment& segment, const SegmentShape& shape);

  Decoder decoder_;
  std::unordered_map<std::string, Code> codes_;
  std::vector<QueuedSegment> queued_;
  // These two only grow, and the counts say how much of them this slot uses.
  std::vector<std::int16_t> values_;
  std::vector<std::uint8_t> messages_;
  std::size_t values_used_ = 0;
  std::size_t bytes_used_ = 0;
  std::vector<Job> jobs_;
  std::vector<Outcome> outcomes_;
};

}  // namespace parifold::oai
