// The blocks that decode. gr_parifold/__init__.py describes their options.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <parifold/streams.hpp>
#include <string>

#include "batching_block.hpp"

namespace parifold::radio {

enum class BlockOutput : std::uint8_t { bits, bytes, ts };

struct BlockOptions {
  std::string name;
  DecoderOptions decoder;
  bool takes_symbols = false;
  // The block sets the values, and takes the other fields from here.
  DecodeInput input;
  BlockOutput output = BlockOutput::bits;
  bool sync = false;
  std::optional<std::uint8_t> stream_id;
  bool drop_failed = false;
  // The frames in a batch. 0 leaves the choice to the device.
  std::size_t batch = 0;
  double max_latency = 0;
};

// Decodes frames that follow one another, or that a `StreamDecoder` finds.
class DecoderBlock : public BatchingBlock {
 public:
  // Throws `InputError` if the options do not suit the code, so that the flowgraph never starts.
  DecoderBlock(const Code& code, BlockOptions options);

  const std::string& device() const { return decoder_.device(); }

 private:
  void decode(std::span<const std::byte> items, std::uint64_t first,
              std::vector<std::uint8_t>& bytes) override;
  void finish(std::vector<std::uint8_t>& bytes) override;

  bool needs_a_stream() const { return options_.sync || options_.output == BlockOutput::ts; }
  StreamDecoder new_stream();
  DecodeInput input_of(std::span<const std::byte> items) const;
  const DecodedStream& decode_frames(std::span<const std::byte> items, std::uint64_t first);
  pmt::pmt_t outcome_of(const StreamFrame& frame) const;
  void give_messages(const DecodedStream& decoded, std::vector<std::uint8_t>& bytes);
  void give_packets(const DecodedStream& decoded, std::vector<std::uint8_t>& bytes);
  void give(const DecodedStream& decoded, std::vector<std::uint8_t>& bytes);
  void look_for_a_mistake(const std::optional<DecodeInput>& input);
  void warn_of_failures();
  void warn_of_no_frames(const StreamDecoder& stream, std::uint64_t first, std::uint64_t end);

  BlockOptions options_;
  Decoder decoder_;
  std::size_t frame_items_;
  std::optional<StreamDecoder> stream_;
  // The results of `decode_frames`.
  DecodedStream decoded_;
  std::vector<Outcome> outcomes_;
  std::vector<std::uint8_t> osd_;
  // The search for a mistake runs again only when the count of failed frames has reached this.
  std::uint64_t next_search_ = 0;
  std::uint64_t failures_in_a_row_ = 0;
  // The next warning of such failures comes only when they have reached this.
  std::uint64_t next_warning_ = 0;
  bool has_warned_of_the_range_ = false;
};

}  // namespace parifold::radio
