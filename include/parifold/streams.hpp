/// \file
/// Streams as a radio sends and receives them: markers, PLFRAMEs and transport streams.
#pragma once

#include <complex>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "parifold/decoder.hpp"

namespace parifold {

/// Describes the layers around a stream's frames. See docs/codes/dvb.md and docs/codes/ccsds.md.
struct StreamOptions {
  /// Each frame follows a CCSDS marker, or is a PLFRAME of DVB-S2. A decoder then searches for the
  /// frames. `dvb-s2:modcod=auto` implies this.
  bool sync = false;
  /// The payload is an MPEG transport stream in DVB's BBFRAMEs, instead of the messages.
  bool transport_stream = false;
  /// For a decoder: the identifier (ISI) of the transport stream to take, if the signal carries
  /// several. The default is the first that arrives.
  std::optional<std::uint8_t> stream_id = {};
  /// For an encoder: sends the transport stream in DVB-T2's high-efficiency mode.
  bool high_efficiency = false;
  /// For an encoder: gives complex symbols instead of bits.
  bool symbols = false;
  /// For an encoder: the constellation of those symbols, unless `Code::constellation` gives one.
  std::optional<Constellation> modulation = {};
};

/// One frame that a `StreamDecoder` has found and decoded.
struct StreamFrame {
  /// The frame's code. In a stream of PLFRAMEs, this is the mode that its header gave.
  Code code;
  /// The number of input values or symbols before the frame, or before its marker or header.
  std::uint64_t position = 0;
  /// Whether the spectrum, or a CCSDS frame's sign, was inverted.
  bool inverted = false;
  /// Whether input was skipped just before this frame, so that frames may be missing there.
  bool follows_a_gap = false;
  /// The result of decoding the frame.
  Outcome outcome = {};
  /// Whether the frame's bits came from OSD.
  bool osd = false;
};

/// The results of one call of a `StreamDecoder`.
struct DecodedStream {
  /// The frames that the call completed, in their order.
  std::vector<StreamFrame> frames;
  /// Their packed messages, each padded to a whole byte, or else transport packets of 188 bytes.
  std::vector<std::uint8_t> bytes;
};

/// Counts of what a `StreamDecoder` has met so far, besides the frames that it returned.
struct StreamTotals {
  /// The input values or symbols that belong to no frame, apart from those in `cut_off`.
  std::uint64_t skipped = 0;
  /// Those of them that follow the last frame. They may be frames that faded away.
  std::uint64_t skipped_at_end = 0;
  /// The values or symbols of a last frame that the end of the stream cut short.
  std::uint64_t cut_off = 0;
  /// DVB-S2's dummy frames, which carry nothing.
  std::uint64_t dummy_frames = 0;
  /// DVB-S2X's frames for very low SNR, which a search of PLFRAMEs passes over.
  std::uint64_t vl_snr_frames = 0;
  /// The decoded BBFRAMEs that hold another stream than the transport stream which is taken.
  std::uint64_t other_frames = 0;
  /// The transport packets that were returned.
  std::uint64_t packets = 0;
  /// Those of them whose error flag was set, because they touch a frame that failed or is missing.
  std::uint64_t damaged_packets = 0;
};

/// Finds the frames in a stream of LLRs, hard bits or symbols, and decodes them.
///
/// The stream may arrive in pieces of any size, which do not affect the results. Only one thread at
/// a time may use a stream decoder.
class StreamDecoder {
 public:
  /// Starts a stream of the decoder's code. The decoder must outlive this object.
  /// \throws InputError if the options do not suit the code.
  explicit StreamDecoder(Decoder& decoder, const StreamOptions& options = {});
  /// Takes over another stream. Streams can be moved, but not copied.
  StreamDecoder(StreamDecoder&&) noexcept;
  /// Replaces this stream with another.
  StreamDecoder& operator=(StreamDecoder&&) noexcept;
  /// Drops any input that has not been decoded yet.
  ~StreamDecoder();

  /// Takes the next piece of the stream, and decodes the frames that are then complete.
  ///
  /// The piece is in host memory, and has `llrs`, `samples`, `symbols` or hard bits, without
  /// syndromes. Its noise can be given only for the whole piece. Every piece must be of one kind.
  /// \returns The results, which are valid until the next call.
  const DecodedStream& decode(const DecodeInput& piece);
  /// Ends the stream, and returns what was held back until then.
  /// \throws InputError if the stream had no frame at all.
  const DecodedStream& finish();

  /// Returns the counts so far.
  StreamTotals totals() const;
  /// Returns the first few frames that were found, for `Decoder::explain_failures`. They are valid
  /// until the next call. A stream of PLFRAMEs gives none.
  std::optional<DecodeInput> first_frames() const;

 private:
  struct Reception;
  std::unique_ptr<Reception> reception_;
};

/// The results of one call of a `StreamEncoder`.
struct EncodedStream {
  /// The number of frames.
  std::size_t frames = 0;
  /// Their packed bits, each frame padded to a whole byte. It is empty with
  /// `StreamOptions::symbols`.
  std::vector<std::uint8_t> bits;
  /// Their symbols, with `StreamOptions::symbols`.
  std::vector<std::complex<float>> symbols;
};

/// Turns messages or a transport stream into the bits or symbols to send, on the CPU.
class StreamEncoder {
 public:
  /// Starts a stream of `code`.
  /// \throws InputError if the options do not suit the code.
  explicit StreamEncoder(const Code& code, const StreamOptions& options = {});
  /// Takes over another stream. Streams can be moved, but not copied.
  StreamEncoder(StreamEncoder&&) noexcept;
  /// Replaces this stream with another.
  StreamEncoder& operator=(StreamEncoder&&) noexcept;
  /// Drops any input that has not been encoded yet.
  ~StreamEncoder();

  /// Takes whole packed messages, or the next bytes of the transport stream.
  /// \returns The frames that are then complete. They are valid until the next call.
  const EncodedStream& encode(std::span<const std::uint8_t> bytes);
  /// Ends the stream. Returns the last BBFRAME of a transport stream, which may be partly filled.
  /// \throws InputError if a transport stream ends inside a packet.
  const EncodedStream& finish();

  /// Returns the number of bits or symbols in a frame, with its marker, or its header and pilots.
  std::size_t frame_length() const;

 private:
  struct Transmission;
  std::unique_ptr<Transmission> transmission_;
};

}  // namespace parifold
