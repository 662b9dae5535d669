#include "codes/code_access.hpp"
#include "codes/framing/markers.hpp"
#include "codes/framing/pl_frames.hpp"
#include "codes/modulation/constellation.hpp"
#include "core/frames.hpp"
#include "parifold/encoder.hpp"
#include "runtime/encoding/encoding_job.hpp"
#include "runtime/streams/stream_options.hpp"

namespace parifold {

struct StreamEncoder::Transmission {
  Transmission(const Code& of, const StreamOptions& options)
      : encoder(of), code(model_of(of)), k(input_bits_of(code, EncodingTask::encode)) {
    check_stream_options(code, options);
    if (options.transport_stream) framer.emplace(k, options.high_efficiency);
    if (options.symbols) constellation = constellation_for(code, options.modulation);
    if (options.modulation && !options.symbols)
      refuse("a modulation applies only to complex symbols");
    if (options.sync) marker = ccsds::marker_bytes(code.framing().marker);
    frame_bits = 8 * marker.size() + code.sent();
    length = constellation ? constellation->symbols(frame_bits) : frame_bits;
    if (!options.sync || !code.framing().has_bbframes()) return;
    const auto mode = dvb::mode_signalled_by(code.framing().pls);
    if (!mode || mode->is_vl_snr)
      refuse("{}: a VL-SNR mode is encoded only without sync", code.name());
    if (!constellation) refuse("{}: a PLFRAME has complex symbols, not bits", code.name());
    scrambler.emplace(code.framing().gold);
    length = dvb::pl_frame_symbols(*mode);
  }

  const EncodedStream& send(std::span<const std::uint8_t> messages) {
    const std::size_t frames = result.frames =
        count_frames("messages", messages.size(), packed_bytes(k), "bytes");
    const std::size_t sent_bytes = packed_bytes(code.sent());
    sent.resize(frames * sent_bytes);
    encoder.encode(messages, sent);
    result.bits.clear();
    for (std::size_t frame = 0; frame < frames; ++frame) {
      result.bits.insert(result.bits.end(), marker.begin(), marker.end());
      std::ranges::copy(std::span(sent).subspan(frame * sent_bytes, sent_bytes),
                        std::back_inserter(result.bits));
    }
    if (!constellation) return result;
    result.symbols.resize(frames * length);
    unframed.resize(constellation->symbols(frame_bits));
    for (std::size_t frame = 0; frame < frames; ++frame) {
      std::complex<float>* const symbols = &result.symbols[frame * length];
      map_bits(*constellation, &result.bits[frame * packed_bytes(frame_bits)], frame_bits,
               scrambler ? unframed.data() : symbols);
      if (scrambler) scrambler->make_frame(code.framing().pls, unframed.data(), symbols);
    }
    result.bits.clear();
    return result;
  }

  // It keeps the code.
  Encoder encoder;
  const CodeModel& code;
  std::size_t k;
  std::optional<dvb::BasebandFramer> framer;
  std::vector<std::uint8_t> marker;
  std::optional<Constellation> constellation;
  std::optional<dvb::PlScrambler> scrambler;
  // With the marker, and as `frame_length` has it.
  std::size_t frame_bits = 0;
  std::size_t length = 0;

  std::vector<std::uint8_t> bbframes;
  std::vector<std::uint8_t> sent;
  std::vector<std::complex<float>> unframed;
  EncodedStream result;
};

StreamEncoder::StreamEncoder(const Code& code, const StreamOptions& options)
    : transmission_(std::make_unique<Transmission>(code, options)) {}
StreamEncoder::StreamEncoder(StreamEncoder&&) noexcept = default;
StreamEncoder& StreamEncoder::operator=(StreamEncoder&&) noexcept = default;
StreamEncoder::~StreamEncoder() = default;

const EncodedStream& StreamEncoder::encode(std::span<const std::uint8_t> bytes) {
  Transmission& stream = *transmission_;
  if (!stream.framer) return stream.send(bytes);
  stream.bbframes.clear();
  stream.framer->add(bytes, stream.bbframes);
  return stream.send(stream.bbframes);
}

const EncodedStream& StreamEncoder::finish() {
  Transmission& stream = *transmission_;
  stream.bbframes.clear();
  if (stream.framer) stream.framer->finish(stream.bbframes);
  return stream.send(stream.bbframes);
}

std::size_t StreamEncoder::frame_length() const { return transmission_->length; }

}  // namespace parifold
