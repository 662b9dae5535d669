#pragma once

#include "decode/report.hpp"
#include "io/frames/frame_writer.hpp"
#include "io/frames/padded_stream.hpp"
#include "options/arguments.hpp"

namespace parifold::cli {

// The file that `decode` writes, and the shape of what goes into it.
class DecodeSink {
 public:
  DecodeSink(const DecodeArguments& arguments, const Code& code);

  // Before the first `write`.
  void open(Transaction& files, const Readers& readers);

  // For each frame. The buffer of outcomes has those of the frames, and then those of their blocks.
  std::size_t output_bytes() const { return frame_bytes_; }
  std::size_t outcome_bytes() const { return sizeof(Outcome) + blocks_; }

  DecodeOutput describe(const Buffer& output, const Buffer& outcomes, std::size_t frames) const;
  void write(const Buffer& output, const Buffer& outcomes, std::size_t frames,
             DecodeReport& report);
  void close();

 private:
  const DecodeArguments& arguments_;
  const Code& code_;
  OutputKind kind_;
  FrameShape shape_;
  std::size_t blocks_;
  std::size_t frame_bytes_;
  // While it is open, one of the two is set.
  std::optional<FrameWriter> frames_;
  std::optional<UnpaddingWriter> bytes_;
  bool last_is_ok_ = false;
};

}  // namespace parifold::cli
