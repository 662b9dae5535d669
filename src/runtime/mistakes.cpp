#include "runtime/mistakes.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <vector>

#include "backends/host/host_input.hpp"
#include "codes/block_code.hpp"
#include "codes/code_access.hpp"
#include "codes/standards/lte/lte_codes.hpp"
#include "core/errors.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/host_view.hpp"

namespace parifold {
namespace {

// Another reading of the same frames.
struct Hypothesis {
  Code code;
  DecodeInput input;
  std::string change;
  std::string cure;
};

class MistakeSearch {
 public:
  MistakeSearch(Decoder& decoder, const Code& code, const DecodeInput& input,
                const OptionNames& names)
      : decoder_(decoder), code_(code), names_(names) {
    const bool input_all = decoder.options().input_all;
    const std::size_t values = input_values(model_of(code), input, input_all);
    // A model's own priors hold no mistake.
    const std::size_t all =
        uses_priors(model_of(code), input) ? 0 : frames_of(model_of(code), input, input_all);
    outcomes_.resize(std::min(all, frames_to_explain(values)));
    values_ = values;
    if (all == 0) return;
    input_ = part_of(input, values, all, 0, outcomes_.size());
    if (input_.unpacked_bits.size() == 0) return;
    bits_ = on_host(std::exchange(input_.unpacked_bits, {}), Conversion::Form::bit_values);
    input_.bits = bits_;
  }

  std::string explain() {
    const std::size_t frames = outcomes_.size();
    if (frames == 0) return {};
    if (may_pass_inverted(code_) && fits_better_with_the_other_sign())
      return fmt::format(
          "with the sign flipped, the frames fit their codewords better, and give the inverted "
          "bits: {}",
          cure_of_the_sign());
    const std::size_t failed = failures_of(code_, input_);
    if (failed == 0) return {};
    for (const Hypothesis& hypothesis : input_.symbols.size() != 0 ? list_for_symbols() : list()) {
      const std::size_t left = failures_of(hypothesis.code, hypothesis.input);
      // Near the waterfall, any change decodes a frame or two more by chance.
      if (3 * left <= failed && 4 * (failed - left) >= frames)
        return fmt::format("{}, {} of the first {} frames decode: {}", hypothesis.change,
                           frames - left, frames, hypothesis.cure);
    }
    return {};
  }

 private:
  // One mistake at a time comes first, and then their combinations.
  std::vector<Hypothesis> list() {
    std::vector<Hypothesis> hypotheses = {{code_, input_, {}, {}}};
    const auto also = [&](std::string_view change, const std::string& cure, auto apply) {
      for (Hypothesis hypothesis : std::vector(hypotheses)) {
        apply(hypothesis);
        hypothesis.change +=
            fmt::format("{} {}", hypothesis.change.empty() ? "with" : " and", change);
        hypothesis.cure += (hypothesis.cure.empty() ? "" : ", and ") + cure;
        hypotheses.push_back(std::move(hypothesis));
      }
    };
    const bool has_scale = input_.llrs.size() != 0 || input_.samples.size() != 0;
    if (has_scale) {
      also("the sign flipped", cure_of_the_sign(), [](Hypothesis& hypothesis) {
        hypothesis.input.positive_is_one = !hypothesis.input.positive_is_one;
      });
    } else {
      also("the sign flipped",
           input_.bits.empty() ? "they seem to be probabilities of a 0, and must be those of a 1"
                               : "the bits seem to be inverted",
           [&](Hypothesis& hypothesis) { invert(hypothesis.input); });
    }
    if (!has_syndromes(input_) && !decoder_.options().input_all) add_other_ccsds_codes(hypotheses);
    if (const std::optional<OtherOrder> other = other_stream_order(model_of(code_))) {
      also("the three streams in the other order",
           fmt::format("try order={} in the code's name", other->order),
           [&](Hypothesis& hypothesis) { hypothesis.code = Code::parse(other->name); });
    }
    if (has_scale && DecoderAccess::believes_scale(decoder_, code_, input_)) {
      also("the scale fitted",
           fmt::format("the values are not true LLRs; try {}", names_.auto_scale),
           [](Hypothesis& hypothesis) {
             hypothesis.input.scale.reset();
             hypothesis.input.auto_scale = true;
           });
    }
    if (std::ranges::any_of(floats_of(input_.probabilities),
                            [](float value) { return value < 0; })) {
      Hypothesis& first = hypotheses.front();
      first.input.llrs = std::exchange(first.input.probabilities, {});
      first.change = "as LLRs";
      first.cure =
          fmt::format("the values are not probabilities; try without {}", names_.probabilities);
    } else if (has_syndromes(input_) && are_fractions(input_.llrs)) {
      // These are exempt from UnitRangeCheck.
      Hypothesis& first = hypotheses.front();
      first.input.probabilities = std::exchange(first.input.llrs, {});
      first.input.scale.reset();
      first.input.auto_scale = first.input.positive_is_one = false;
      first.change = "as probabilities";
      first.cure = fmt::format("try {}", names_.probabilities);
    } else {
      hypotheses.erase(hypotheses.begin());
    }
    std::ranges::stable_sort(hypotheses, {}, [](const Hypothesis& hypothesis) {
      return std::ranges::count(hypothesis.cure, ',');
    });
    return hypotheses;
  }

  // With another randomizer or none, and without the CRC that a mission may not have.
  void add_other_ccsds_codes(std::vector<Hypothesis>& hypotheses) const {
    if (model_of(code_).framing().standard != Framing::Standard::ccsds) return;
    const auto without = [](std::string name, std::string_view parameter) {
      const std::size_t start = name.find(parameter);
      if (start == std::string::npos) return name;
      const std::size_t end = std::min(name.find(',', start), name.size());
      return end == name.size() ? name.erase(start - 1) : name.erase(start, end + 1 - start);
    };
    const std::string bare = without(without(code_.name(), "randomizer="), "crc=");
    if (const std::string unchecked = without(code_.name(), "crc="); unchecked != code_.name())
      hypotheses.push_back({Code::parse(unchecked), input_, "without the CRC",
                            "they seem to have none; leave out crc=16"});
    for (const char* const randomizer : {"255", "131071", "tc"}) {
      hypotheses.push_back({Code::parse(bare, {.randomizer = randomizer}), input_,
                            fmt::format("with the randomizer {} undone", randomizer),
                            fmt::format("try randomizer={} in the code's name", randomizer)});
    }
    if (without(code_.name(), "randomizer=") == code_.name()) return;
    // The bare name of an LDPC code is a plain matrix, which only its own decoder takes.
    CodeBlock block = model_of(Code::parse(bare, {.randomizer = "tc"})).layout()->blocks.front();
    block.sent_flips = {};
    const FrameLayout layout{.blocks = {block}, .message_bits = block.k - block.fillers};
    auto plain = std::make_shared<BlockCode>(bare, "", layout);
    plain->set_framing(model_of(code_).framing());
    hypotheses.push_back(
        {CodeAccess::wrap(std::move(plain)), input_, "without a randomizer", "leave it out"});
  }

  // A receiver can lock at any quarter turn, and a mixer can invert the spectrum.
  std::vector<Hypothesis> list_for_symbols() {
    const std::vector<float> values = floats_of(input_.symbols);
    std::vector<Hypothesis> hypotheses;
    add_other_ccsds_codes(hypotheses);
    std::complex<float> factor = 1;
    for (std::size_t way = 1; way < turned_.size(); ++way) {
      const bool is_conjugate = way >= 4;
      factor *= std::complex<float>(0, 1);
      for (std::size_t i = 0; i < values.size(); i += 2)
        turned_[way].push_back(
            factor * std::complex(values[i], is_conjugate ? -values[i + 1] : values[i + 1]));
      Hypothesis& hypothesis = hypotheses.emplace_back(Hypothesis{code_, input_, {}, {}});
      hypothesis.input.symbols = turned_[way];
      hypothesis.change = way == 4
                              ? "with the symbols conjugated"
                              : fmt::format("with the symbols {}turned by {} degrees",
                                            is_conjugate ? "conjugated and " : "", way % 4 * 90);
      hypothesis.cure = is_conjugate ? "the spectrum seems inverted, or I and Q swapped"
                                     : "the carrier's phase seems to be off by that much";
    }
    return hypotheses;
  }

  std::string cure_of_the_sign() const {
    return fmt::format("try {}{}", input_.positive_is_one ? "without " : "",
                       names_.positive_is_one);
  }

  // An inverted word differs from a codeword in a group bits or more: where turbo's trellises start
  // and end, and in the parity of NR's later rows. So the wrong sign leaves that many more values
  // against the codeword of the message that it decodes to.
  bool fits_better_with_the_other_sign() {
    constexpr std::ptrdiff_t kLeastInAFrame = 3;
    constexpr std::ptrdiff_t kLeastInAll = 8;
    if (input_.llrs.size() == 0 && input_.samples.size() == 0) return false;
    if (has_syndromes(input_)) return false;
    const std::vector<float> values = floats_of(soft_values_of(input_));
    const auto given = wrong_signs(values, input_.positive_is_one);
    const auto other = wrong_signs(values, !input_.positive_is_one);
    std::ptrdiff_t saved = 0;
    std::ptrdiff_t frames = 0;
    for (std::size_t frame = 0; frame < given.size(); ++frame) {
      // A frame that settles on no codeword has wrong signs all over, whichever sign is right.
      if (given[frame] < 0 || other[frame] < 0) continue;
      saved += given[frame] - other[frame];
      ++frames;
    }
    return saved >= std::max(kLeastInAFrame * frames, kLeastInAll);
  }

  // For each frame, how many values contradict its decoded message; -1 if it is not ok.
  std::vector<std::ptrdiff_t> wrong_signs(std::span<const float> values, bool positive_is_one) {
    const CodeModel& model = model_of(code_);
    const std::size_t count = values.size() / outcomes_.size();
    std::vector<std::uint8_t> messages(outcomes_.size() * packed_bytes(model.k()));
    DecodeInput input = input_;
    input.positive_is_one = positive_is_one;
    DecoderAccess::decode_unchecked(decoder_,
                                    {code_, input, {.bits = messages, .outcomes = outcomes_}});
    std::vector<std::uint8_t> word(packed_bytes(model.n()));
    std::vector<std::uint8_t> sent(packed_bytes(model.sent()));
    std::vector<std::ptrdiff_t> wrong(outcomes_.size(), -1);
    for (std::size_t frame = 0; frame < wrong.size(); ++frame) {
      if (!outcomes_[frame].ok) continue;
      model.encode(&messages[frame * packed_bytes(model.k())], word.data());
      model.pick_sent_bits(word.data(), sent.data());
      wrong[frame] = 0;
      for (std::size_t i = 0; i < count; ++i) {
        const bool is_one = get_bit((decoder_.options().input_all ? word : sent).data(), i);
        const float value = values[frame * count + i];
        wrong[frame] += (is_one == positive_is_one ? value < 0 : value > 0) ? 1 : 0;
      }
    }
    return wrong;
  }

  // In the kernels' form.
  std::vector<std::uint8_t> on_host(const SoftValues& values, Conversion::Form form) const {
    const Conversion conversion(form, values, values_, "hard bits");
    std::vector<std::uint8_t> bytes(values.size() / values_ * conversion.frame_bytes());
    const auto room = std::as_writable_bytes(std::span(bytes));
    std::memmove(room.data(),
                 host_values(DecoderAccess::gpu(decoder_), values.data(), conversion, 0, room),
                 room.size());
    return bytes;
  }

  std::vector<float> floats_of(const SoftValues& values) const {
    if (values.size() == 0) return {};
    std::vector<float> floats(values.size());
    read_values({.encoding = encoding_of(values.type())},
                on_host(values, Conversion::Form::soft_values).data(), 0, floats);
    return floats;
  }

  bool are_fractions(const SoftValues& values) const {
    return values.size() != 0 && std::ranges::all_of(floats_of(values), [](float value) {
             return value > 0 && value < 1;
           });
  }

  void invert(DecodeInput& input) {
    complements_ = floats_of(input.probabilities);
    for (float& probability : complements_) probability = 1 - probability;
    input.probabilities = complements_;
    if (input.bits.empty()) return;
    std::vector<std::byte> room(input.bits.size());
    const std::byte* const bytes = host_view(DecoderAccess::gpu(decoder_), input.bits.data(), room);
    inverted_.resize(input.bits.size());
    std::ranges::transform(
        std::span(reinterpret_cast<const std::uint8_t*>(bytes), inverted_.size()),
        inverted_.begin(), std::bit_not());
    input.bits = inverted_;
  }

  std::size_t failures_of(const Code& code, const DecodeInput& input) {
    DecoderAccess::decode_unchecked(decoder_, {code, input, {.outcomes = outcomes_}});
    return static_cast<std::size_t>(std::ranges::count(outcomes_, false, &Outcome::ok));
  }

  Decoder& decoder_;
  const Code& code_;
  const OptionNames& names_;
  std::size_t values_ = 0;
  DecodeInput input_;
  std::vector<std::uint8_t> bits_;
  std::vector<Outcome> outcomes_;
  std::array<std::vector<std::complex<float>>, 8> turned_;
  std::vector<float> complements_;
  std::vector<std::uint8_t> inverted_;
};

}  // namespace

void UnitRangeCheck::add(const DecodeInput& input, std::size_t frame_values, Device* device) {
  // Real LLRs end this within the first piece, which is therefore short.
  constexpr std::size_t kFirstPiece = 16;
  constexpr std::size_t kPiece = 1024;
  // Constant input would otherwise be read to its end.
  constexpr std::size_t kMostConstantValues = 16 * kPiece;
  const SoftValues values = soft_values_of(input);
  has_passed_ |= has_hard_bits(input) || input.probabilities.size() != 0 || has_syndromes(input);
  if (has_passed_ || values.size() == 0) return;
  const Conversion conversion(Conversion::Form::soft_values, values, frame_values);
  const std::size_t value_bytes = size_of(narrowed(values.type()));
  std::array<float, kPiece> room;
  std::array<float, kPiece> floats;
  float previous = 0;
  for (std::size_t first = 0;
       !has_passed_ && first < values.size() && (varies_ || first < kMostConstantValues);) {
    const auto piece =
        std::span(floats).first(std::min(first == 0 ? kFirstPiece : kPiece, values.size() - first));
    const auto bytes = std::as_writable_bytes(std::span(room)).first(piece.size() * value_bytes);
    const std::byte* const source =
        host_values(device, values.data(), conversion, first * value_bytes, bytes);
    read_values({.encoding = encoding_of(values.type())}, source, 0, piece);
    for (const float value : piece) {
      has_passed_ |= value < 0 || value > 1;
      if (has_passed_) return;
      varies_ |= (value < previous || value > previous) && first % frame_values != 0;
      has_fractions_ |= value > 0 && value < 1;
      previous = value;
      ++first;
    }
  }
}

void UnitRangeCheck::refuse_if_mistaken(const OptionNames& names, std::string_view source) const {
  if (!seems_mistaken()) return;
  const char* const colon = source.empty() ? "" : ": ";
  if (has_fractions_) {
    refuse(
        "{}{}the values all lie between 0 and 1, so they seem to be probabilities and not LLRs; "
        "give {}",
        source, colon, names.probabilities);
  }
  refuse("{}{}the values are all 0 or 1, so they seem to be hard bits and not LLRs; give {}",
         source, colon, names.crossover);
}

bool may_pass_inverted(const Code& code) {
  const CodeModel& model = model_of(code);
  return !model.harq_key().empty() && model.layout()->blocks.front().crc == Crc::none;
}

std::string explain_failures(Decoder& decoder, const Code& code, const DecodeInput& input,
                             const OptionNames& names) {
  return MistakeSearch(decoder, code, input, names).explain();
}

}  // namespace parifold
