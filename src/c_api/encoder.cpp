#include "c_api/boundary.hpp"
#include "codes/code_access.hpp"
#include "codes/modulation/constellation.hpp"
#include "runtime/encoding/encoding_job.hpp"

using namespace parifold;
using namespace parifold::c_api;

struct parifold_encoder {  // NOLINT(readability-identifier-naming)
  Encoder encoder;
};

namespace {

EncodingJob encoding_job(const CodeModel& code, EncodingTask task, std::size_t frames,
                         const std::uint8_t* input, std::uint8_t* output, bool unpacked) {
  const auto bytes_for = [&](std::size_t bits) { return unpacked ? bits : packed_bytes(bits); };
  return {code, task,
          BitValues(frames_at("the input", input, frames, bytes_for(input_bits_of(code, task)))),
          frames_at("the output", output, frames, bytes_for(output_bits_of(code, task))), unpacked};
}

parifold_status encode_here(const parifold_code* code, EncodingTask task, std::size_t frames,
                            const std::uint8_t* input, std::uint8_t* output) {
  return guarded([&] {
    encode_on_cpu(
        encoding_job(model_of(given("code", code)->code), task, frames, input, output, false),
        nullptr);
  });
}

}  // namespace

parifold_status parifold_encode(const parifold_code* code, size_t frames, const uint8_t* messages,
                                uint8_t* sent) {
  return encode_here(code, EncodingTask::encode, frames, messages, sent);
}

parifold_status parifold_syndrome(const parifold_code* code, size_t frames, const uint8_t* words,
                                  uint8_t* syndromes) {
  return encode_here(code, EncodingTask::syndrome, frames, words, syndromes);
}

parifold_status parifold_syndrome_from_sent(const parifold_code* code, size_t frames,
                                            const uint8_t* sent, uint8_t* syndromes) {
  return encode_here(code, EncodingTask::syndrome_from_sent, frames, sent, syndromes);
}

parifold_status parifold_encoder_create(const parifold_code* code, const char* device,
                                        parifold_encoder** encoder) {
  return create(encoder, [&] {
    return Encoder(given("code", code)->code, {.device = device != nullptr ? device : "cpu"});
  });
}

parifold_status parifold_encoder_run(const parifold_encoder* encoder, parifold_encoding encoding,
                                     size_t frames, const uint8_t* input, uint8_t* output,
                                     bool unpacked, const parifold_call_options* call) {
  return guarded([&] {
    const Encoder& ours = given("encoder", encoder)->encoder;
    const auto task = chosen("encoding", encoding, EncodingTask::syndrome_from_sent);
    EncoderAccess::run(
        ours, encoding_job(EncoderAccess::code(ours), task, frames, input, output, unpacked),
        call_from(call).stream);
  });
}

parifold_status parifold_encode_symbols(const parifold_encoder* encoder,
                                        const parifold_constellation* modulation, size_t frames,
                                        const uint8_t* messages, float* symbols, bool unpacked,
                                        const parifold_call_options* call) {
  return guarded([&] {
    const Encoder& ours = given("encoder", encoder)->encoder;
    const CodeModel& code = EncoderAccess::code(ours);
    const EncodeOptions options{unpacked, call_from(call).stream, modulation_from(modulation)};
    const std::size_t k = input_bits_of(code, EncodingTask::encode);
    ours.encode_symbols(
        frames_at("messages", messages, frames, unpacked ? k : packed_bytes(k)),
        frames_at("symbols", reinterpret_cast<std::complex<float>*>(symbols), frames,
                  constellation_for(code, options.modulation).symbols(code.sent())),
        options);
  });
}

void parifold_encoder_free(parifold_encoder* encoder) { delete encoder; }
