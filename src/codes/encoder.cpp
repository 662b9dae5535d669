#include "parifold/encoder.hpp"

#include <utility>
#include <vector>

#include "codes/code_access.hpp"
#include "codes/ldpc_code.hpp"
#include "core/bits.hpp"
#include "core/frames.hpp"
#include "core/os/system.hpp"

namespace parifold {

Encoder::Encoder(Code code) : code_(std::move(code)) {}

void Encoder::encode(std::span<const std::uint8_t> messages, std::span<std::uint8_t> sent) const {
  const std::size_t message_bytes = packed_bytes(code_.message_positions().size());
  if (message_bytes == 0) refuse("{}: the code has no message bits", code_.name());
  const std::size_t sent_bytes = packed_bytes(code_.sent());
  const std::size_t frames = count_frames("messages", messages.size(), message_bytes, "bytes");
  require_frames("sent", sent.size(), sent_bytes, "bytes", frames);
  require_zero_padding("messages", messages, code_.k());

  // Kept between calls, so that a stream of them allocates nothing.
  thread_local std::vector<std::uint8_t> codeword;
  codeword.resize(packed_bytes(code_.n()));
  for (std::size_t frame = 0; frame < frames; ++frame) {
    model_of(code_).encode(&messages[frame * message_bytes], codeword.data());
    model_of(code_).pick_sent_bits(codeword.data(), &sent[frame * sent_bytes]);
  }
}

void Encoder::syndrome(std::span<const std::uint8_t> words,
                       std::span<std::uint8_t> syndromes) const {
  const LdpcCode& code = model_of(code_).ldpc();
  const std::size_t word_bytes = packed_bytes(code.n());
  const std::size_t syndrome_bytes = packed_bytes(code_.m());
  const std::size_t frames = count_frames("words", words.size(), word_bytes, "bytes");
  require_frames("syndromes", syndromes.size(), syndrome_bytes, "bytes", frames);
  require_zero_padding("words", words, code.n());
  for (std::size_t frame = 0; frame < frames; ++frame)
    code.find_syndrome(&words[frame * word_bytes], &syndromes[frame * syndrome_bytes]);
}

void Encoder::syndrome_from_sent(std::span<const std::uint8_t> sent,
                                 std::span<std::uint8_t> syndromes) const {
  const LdpcCode& code = model_of(code_).ldpc();
  const auto positions = code.sent_positions();
  const std::size_t sent_bytes = packed_bytes(positions.size());
  const std::size_t syndrome_bytes = packed_bytes(code_.m());
  const std::size_t frames = count_frames("sent", sent.size(), sent_bytes, "bytes");
  require_frames("syndromes", syndromes.size(), syndrome_bytes, "bytes", frames);
  require_zero_padding("sent", sent, positions.size());
  const bool has_punctured = positions.size() + code.shortened_positions().size() < code.n();

  thread_local std::vector<std::uint8_t> word;
  word.resize(packed_bytes(code.n()));
  for (std::size_t frame = 0; frame < frames; ++frame) {
    if (has_punctured) fill_with_secret_randomness(std::as_writable_bytes(std::span(word)));
    code.clear_shortened(word.data());
    for (std::size_t i = 0; i < positions.size(); ++i)
      set_bit(word.data(), positions[i], get_bit(&sent[frame * sent_bytes], i));
    code.find_syndrome(word.data(), &syndromes[frame * syndrome_bytes]);
  }
}

}  // namespace parifold
