#include "simulation/frames/frame_source.hpp"

#include <algorithm>

#include "codes/code_access.hpp"
#include "codes/ldpc_code.hpp"
#include "core/errors.hpp"
#include "runtime/calls/call.hpp"
#include "simulation/channel/noise.hpp"

namespace parifold {
namespace {

Selection resolved(Selection count, const Code& code) {
  if (count == Selection::message && code.k_is_bound()) {
    refuse(
        "{}: the message positions are unknown for more than {} variables; count the errors in the "
        "codeword",
        code.name(), EchelonForm::kMostColumns);
  }
  if (count == Selection::observables)
    refuse("a simulation counts the errors in the message, the codeword or the sent bits");
  if (count != Selection::automatic) return count;
  return model_of(code).is_users_matrix() ? Selection::codeword : Selection::message;
}

}  // namespace

FrameSource::FrameSource(const Decoder& decoder, std::uint64_t seed, Selection count)
    : code_(decoder.code()),
      seed_(seed),
      selection_(resolved(count, code_)),
      counted_(select_bits(model_of(code_), selection_)),
      counted_bits_(
          counts_the_encoders_input() || selection_ == Selection::sent ? 0 : counted_.count,
          [&](std::size_t i) { return counted_[i]; }) {
  model_of(code_).require_one_mode();
  if (!code_.priors().empty())
    refuse(
        "{}: a detector error model has noise of its own; sample its shots with Stim or sinter, "
        "and decode those",
        code_.name());
  if (decoder.options().input_all)
    refuse("a simulation gives only the sent bits, so its decoder cannot have input_all");
}

std::size_t FrameSource::syndrome_bytes() const {
  return counts_the_encoders_input() || !code_.has_matrix() ? 0 : packed_bytes(code_.m());
}

bool FrameSource::counts_the_encoders_input() const {
  return selection_ == Selection::message && !model_of(code_).is_users_matrix();
}

std::size_t FrameSource::counted_variable(std::size_t index) const {
  return selection_ == Selection::message ? code_.message_positions()[index] : counted_[index];
}

void FrameSource::make(const ChannelModel& channel, std::uint64_t frame, Scratch& scratch,
                       std::span<float> llrs, std::uint8_t* syndrome, std::uint8_t* truth) const {
  const CodeModel& code = model_of(code_);
  const FrameRandom random(seed_, channel.channel(), frame);
  scratch.word.resize(packed_bytes(code.n()));
  scratch.sent.resize(packed_bytes(code_.sent()));
  std::uint8_t* const word = scratch.word.data();
  if (syndrome_bytes() == 0) {
    scratch.message.resize(packed_bytes(code.k()));
    random.fill_with_bits(scratch.message.data(), code.k());
    code.complete_message(scratch.message.data());
    code.encode(scratch.message.data(), word);
  } else {
    random.fill_with_bits(word, code.n());
    code.ldpc().clear_shortened(word);
    code.ldpc().find_syndrome(word, syndrome);
  }
  code.pick_sent_bits(word, scratch.sent.data());
  if (counts_the_encoders_input() || selection_ == Selection::sent) {
    std::ranges::copy(selection_ == Selection::sent ? scratch.sent : scratch.message, truth);
  } else {
    counted_bits_.pick(word, truth);
  }
  if (!llrs.empty() && !channel.needs_symbols())
    return receive(channel.noise_level(), random, scratch.sent.data(), llrs);
  channel.symbols().receive(random, scratch.sent.data(), code.sent(), scratch.received);
  if (!llrs.empty()) channel.symbols().demap(scratch.received, llrs);
}

}  // namespace parifold
