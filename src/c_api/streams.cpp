// Constellations and streams.
#include "parifold/streams.hpp"

#include "c_api/boundary.hpp"
#include "c_api/decoding.hpp"

using namespace parifold;
using namespace parifold::c_api;

// NOLINTBEGIN(readability-identifier-naming)
struct parifold_stream_decoder {
  StreamDecoder stream;
  std::vector<parifold_stream_frame> frames = {};
};
struct parifold_stream_encoder {
  StreamEncoder stream;
};
// NOLINTEND(readability-identifier-naming)

namespace {

StreamOptions stream_options_from(const parifold_stream_options* theirs) {
  const auto options = current("parifold_stream_options", theirs);
  if (options.stream_id != 0 && !options.has_stream_id)
    refuse("the options set stream_id, so they must also set has_stream_id");
  return {options.sync,
          options.transport_stream,
          options.has_stream_id ? std::optional(options.stream_id) : std::nullopt,
          options.high_efficiency,
          options.symbols,
          modulation_from(options.modulation)};
}

void hand_out(parifold_stream_decoder& decoder, const DecodedStream& ours,
              parifold_decoded_stream* theirs) {
  decoder.frames.clear();
  for (const auto& [code, position, inverted, follows_a_gap, outcome, osd] : ours.frames)
    decoder.frames.push_back({code.name().c_str(),
                              code.k(),
                              position,
                              {outcome.ok, outcome.iterations, outcome.unsatisfied, outcome.nans},
                              inverted,
                              follows_a_gap,
                              osd});
  const StreamTotals totals = decoder.stream.totals();
  *theirs = {theirs->size,          decoder.frames.data(), decoder.frames.size(), ours.bytes.data(),
             ours.bytes.size(),     totals.skipped,        totals.skipped_at_end, totals.cut_off,
             totals.dummy_frames,   totals.vl_snr_frames,  totals.other_frames,   totals.packets,
             totals.damaged_packets};
}

void hand_out(const parifold_stream_encoder& encoder, const EncodedStream& ours,
              parifold_encoded_stream* theirs) {
  *theirs = {theirs->size, ours.frames, encoder.stream.frame_length(), ours.bits.data(),
             reinterpret_cast<const float*>(ours.symbols.data())};
}

}  // namespace

parifold_status parifold_constellation_named(const char* name,
                                             parifold_constellation** constellation) {
  return create(constellation, [&] { return Constellation::named(given("name", name)); });
}

parifold_status parifold_constellation_from_points(const float* points, size_t count,
                                                   parifold_constellation** constellation) {
  return create(constellation, [&] {
    return Constellation(
        frames_at("points", reinterpret_cast<const std::complex<float>*>(points), count, 1));
  });
}

void parifold_constellation_free(parifold_constellation* constellation) { delete constellation; }

parifold_status parifold_stream_decoder_create(parifold_decoder* decoder,
                                               const parifold_stream_options* options,
                                               parifold_stream_decoder** stream) {
  return create(stream, [&] {
    return StreamDecoder(given("decoder", decoder)->decoder, stream_options_from(options));
  });
}

parifold_status parifold_stream_decode(parifold_stream_decoder* stream, const parifold_input* piece,
                                       size_t count, parifold_decoded_stream* results) {
  return guarded([&] {
    with_room(results);
    hand_out(*given("stream", stream),
             given("stream", stream)->stream.decode(piece_from(piece, count)), results);
  });
}

parifold_status parifold_stream_decoder_finish(parifold_stream_decoder* stream,
                                               parifold_decoded_stream* results) {
  return guarded([&] {
    with_room(results);
    hand_out(*given("stream", stream), given("stream", stream)->stream.finish(), results);
  });
}

void parifold_stream_decoder_free(parifold_stream_decoder* stream) { delete stream; }

parifold_status parifold_stream_encoder_create(const parifold_code* code,
                                               const parifold_stream_options* options,
                                               parifold_stream_encoder** stream) {
  return create(stream, [&] {
    return StreamEncoder(given("code", code)->code, stream_options_from(options));
  });
}

parifold_status parifold_stream_encode(parifold_stream_encoder* stream, const uint8_t* bytes,
                                       size_t count, parifold_encoded_stream* results) {
  return guarded([&] {
    with_room(results);
    hand_out(*given("stream", stream),
             given("stream", stream)->stream.encode(frames_at("bytes", bytes, count, 1)), results);
  });
}

parifold_status parifold_stream_encoder_finish(parifold_stream_encoder* stream,
                                               parifold_encoded_stream* results) {
  return guarded([&] {
    with_room(results);
    hand_out(*given("stream", stream), given("stream", stream)->stream.finish(), results);
  });
}

void parifold_stream_encoder_free(parifold_stream_encoder* stream) { delete stream; }
