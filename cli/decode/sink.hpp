#pragma once

#include "codes/framing/baseband.hpp"
#include "decode/report.hpp"
#include "io/frames/frame_writer.hpp"
#include "io/frames/padded_stream.hpp"
#include "options/arguments.hpp"

namespace parifold::cli {

// Room for the outputs of some frames. Memory that no frame uses is never touched.
struct OutputRoom {
  std::unique_ptr<std::byte[]> values;
  std::unique_ptr<std::byte[]> outcomes;
  std::unique_ptr<std::uint8_t[]> blocks_ok;
  std::unique_ptr<std::uint8_t[]> osd;
};

// The file that `decode` writes, and the shape of what goes into it.
class DecodeSink {
 public:
  DecodeSink(const DecodeArguments& arguments, const Code& code);

  // Before the first `write`.
  void open(Transaction& files, const Readers& readers);

  // All that a frame takes of an OutputRoom.
  std::size_t bytes_for_a_frame() const {
    return frame_bytes_ + sizeof(Outcome) + blocks_ + osd_bytes_;
  }
  OutputRoom make_room(std::size_t frames) const;

  DecodeOutput describe(const OutputRoom& room, std::size_t first, std::size_t frames) const;
  void write(const DecodeOutput& output, DecodeReport& report);
  // For frames that were searched for.
  void write(const DecodedStream& decoded, DecodeReport& report);
  void close(DecodeReport& report);

 private:
  void write_message(const Code& code, std::span<const std::uint8_t> message, bool ok,
                     bool follows);
  void write_packets();

  const DecodeArguments& arguments_;
  const Code& code_;
  OutputKind kind_;
  FrameShape shape_;
  std::size_t blocks_;
  std::size_t osd_bytes_;
  std::size_t frame_bytes_;
  // While it is open, one of the three is set.
  std::optional<FrameWriter> frames_;
  std::optional<UnpaddingWriter> bytes_;
  std::optional<dvb::BasebandDeframer> deframer_;
  OutputFile* file_ = nullptr;
  std::vector<std::uint8_t> packets_;
  bool last_is_ok_ = false;
};

}  // namespace parifold::cli
