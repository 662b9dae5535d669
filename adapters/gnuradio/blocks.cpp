#include "blocks.hpp"

#include <algorithm>
#include <limits>
#include <parifold/error.hpp>
#include <utility>

namespace parifold::radio {
namespace {

constexpr std::size_t kPacketBytes = 188;
constexpr std::size_t kMostAutomaticItems = std::size_t{1} << 24;
constexpr std::size_t kMostItems = std::size_t{1} << 28;
// A live stream never ends, so a block warns after so many failed frames in a row, and after so
// many items without a first frame.
constexpr std::uint64_t kFailuresToWarnOf = 16;
constexpr std::uint64_t kItemsToWarnOf = 1'000'000;

std::size_t item_bytes_of(const BlockOptions& options) {
  return options.takes_symbols ? sizeof(gr_complex) : sizeof(float);
}

std::size_t frame_items_of(const Code& code, const BlockOptions& options) {
  if (!options.takes_symbols) return code.sent();
  if (options.input.modulation) return options.input.modulation->symbols(code.sent());
  if (const std::optional<Constellation> own = code.constellation())
    return own->symbols(code.sent());
  // PLFRAMEs may have any constellation, so their batches are sized for QPSK.
  if (options.sync) return code.sent() / 2;
  throw InputError(code.name() + " has no constellation of its own, so give a modulation");
}

std::size_t message_bits(const Code& code) { return code.k_is_bound() ? code.n() : code.k(); }

// The likely causes of failures for which the library has no hint.
std::string what_to_check(const Code& code, const BlockOptions& options) {
  const bool has_plframes = options.sync && code.name().starts_with("dvb");
  std::string text = has_plframes ? "the Gold code" : "the code";
  text += options.takes_symbols ? ", and that the modulation is right and the carrier is locked"
                                : ", and that the values are LLRs, of both signs";
  if (!options.sync) text += "; a lost item also shifts every later frame";
  return text;
}

// Interning a name takes a lock, so it is done once.
struct OutcomeKeys {
  pmt::pmt_t ok = pmt::intern("ok");
  pmt::pmt_t iterations = pmt::intern("iterations");
  pmt::pmt_t position = pmt::intern("position");
  pmt::pmt_t length = pmt::intern("packet_len");
  pmt::pmt_t osd = pmt::intern("osd");
  pmt::pmt_t code = pmt::intern("code");
  pmt::pmt_t inverted = pmt::intern("inverted");
  pmt::pmt_t gap = pmt::intern("gap");
};

const OutcomeKeys& keys() {
  static const OutcomeKeys keys;
  return keys;
}

}  // namespace

DecoderBlock::DecoderBlock(const Code& code, BlockOptions options)
    : BatchingBlock(options.name, item_bytes_of(options), options.max_latency),
      options_(std::move(options)),
      decoder_(code, options_.decoder),
      frame_items_(frame_items_of(code, options_)) {
  if (!decoder_.device_warning().empty()) warn(decoder_.device_warning());
  if (options_.batch > kMostItems / frame_items_)
    throw InputError(fmt::format("batch must be at most {} for this code, not {}",
                                 kMostItems / frame_items_, options_.batch));
  const std::size_t frames =
      options_.batch != 0
          ? options_.batch
          : std::clamp<std::size_t>(kMostAutomaticItems / frame_items_, 1, decoder_.batch_size());
  const std::size_t unit = needs_a_stream() ? 1 : frame_items_;
  set_batch(decoder_.allocate(frames * frame_items_ * item_bytes_of(options_), Memory::pinned),
            unit);

  // The library checks how the input is described only when it gets some.
  const std::vector<std::byte> zeros(unit * item_bytes_of(options_));
  if (needs_a_stream()) {
    new_stream().decode(input_of(zeros));
  } else {
    Outcome outcome;
    decoder_.decode(input_of(zeros), {.outcomes = {&outcome, 1}}, {.iterations = 1});
  }
}

StreamDecoder DecoderBlock::new_stream() {
  return StreamDecoder(decoder_, {.sync = options_.sync,
                                  .transport_stream = options_.output == BlockOutput::ts,
                                  .stream_id = options_.stream_id});
}

DecodeInput DecoderBlock::input_of(std::span<const std::byte> items) const {
  DecodeInput input = options_.input;
  if (options_.takes_symbols) {
    input.symbols = {items.data(), items.size() / sizeof(float), SoftType::f32};
  } else {
    input.llrs = {items.data(), items.size() / sizeof(float), SoftType::f32};
  }
  return input;
}

void DecoderBlock::decode(std::span<const std::byte> items, std::uint64_t first,
                          std::vector<std::uint8_t>& bytes) {
  if (needs_a_stream()) {
    StreamDecoder& stream = first != 0 && stream_ ? *stream_ : stream_.emplace(new_stream());
    give(stream.decode(input_of(items)), bytes);
    look_for_a_mistake(stream.first_frames());
    warn_of_no_frames(stream, first, first + items.size() / item_bytes_of(options_));
  } else {
    give(decode_frames(items, first), bytes);
    look_for_a_mistake(input_of(items));
  }
  warn_of_failures();
}

void DecoderBlock::finish(std::vector<std::uint8_t>& bytes) {
  std::optional<StreamDecoder> stream = std::exchange(stream_, std::nullopt);
  if (!stream) return;
  give(stream->finish(), bytes);
  warn_of_a_cut_frame(stream->totals().cut_off);
}

// Without a stream between, a GPU reads the batch where it lies.
const DecodedStream& DecoderBlock::decode_frames(std::span<const std::byte> items,
                                                 std::uint64_t first) {
  const Code& code = decoder_.code();
  const std::size_t frames = items.size() / item_bytes_of(options_) / frame_items_;
  decoded_.bytes.resize(frames * packed_bytes(message_bits(code)));
  outcomes_.resize(frames);
  osd_.resize(options_.decoder.osd ? frames : 0);
  try {
    decoder_.decode(input_of(items), {.bits = decoded_.bytes,
                                      .outcomes = outcomes_,
                                      .selection = Selection::message,
                                      .osd = osd_});
  } catch (const InputError&) {
    // The constructor has tried the options, so these values all lie between 0 and 1. That may be
    // only a pause in the signal, which must not end the stream.
    std::ranges::fill(decoded_.bytes, 0);
    std::ranges::fill(outcomes_, Outcome{});
    std::ranges::fill(osd_, 0);
    if (!std::exchange(has_warned_of_the_range_, true))
      warn(
          "a batch fails because its values all lie between 0 and 1; LLRs have both signs, so "
          "map hard bits to -1 and +1");
  }
  decoded_.frames.clear();
  for (std::size_t i = 0; i < frames; ++i)
    decoded_.frames.push_back({.code = code,
                               .position = first + i * frame_items_,
                               .outcome = outcomes_[i],
                               .osd = !osd_.empty() && osd_[i] != 0});
  return decoded_;
}

pmt::pmt_t DecoderBlock::outcome_of(const StreamFrame& frame) const {
  pmt::pmt_t outcome = pmt::make_dict();
  const auto add = [&](const pmt::pmt_t& key, const pmt::pmt_t& value) {
    outcome = pmt::dict_add(outcome, key, value);
  };
  if (options_.sync) {
    add(keys().code, pmt::intern(frame.code.name()));
    add(keys().inverted, pmt::from_bool(frame.inverted));
    add(keys().gap, pmt::from_bool(frame.follows_a_gap));
  }
  if (options_.decoder.osd) add(keys().osd, pmt::from_bool(frame.osd));
  add(keys().position, pmt::from_uint64(frame.position));
  add(keys().iterations, pmt::from_long(frame.outcome.iterations));
  add(keys().ok, pmt::from_bool(frame.outcome.ok));
  return outcome;
}

void DecoderBlock::give(const DecodedStream& decoded, std::vector<std::uint8_t>& bytes) {
  for (const StreamFrame& frame : decoded.frames)
    failures_in_a_row_ = frame.outcome.ok ? 0 : failures_in_a_row_ + 1;
  if (options_.output == BlockOutput::ts) {
    give_packets(decoded, bytes);
  } else {
    give_messages(decoded, bytes);
  }
}

void DecoderBlock::give_messages(const DecodedStream& decoded, std::vector<std::uint8_t>& bytes) {
  const std::uint8_t* next = decoded.bytes.data();
  for (const StreamFrame& frame : decoded.frames) {
    const std::size_t bits = message_bits(frame.code);
    const std::uint8_t* const message = std::exchange(next, next + packed_bytes(bits));
    const pmt::pmt_t outcome = outcome_of(frame);
    report(outcome, frame.outcome.ok);
    if (options_.drop_failed && !frame.outcome.ok) continue;
    const std::size_t start = bytes.size();
    if (options_.output == BlockOutput::bytes) {
      bytes.insert(bytes.end(), message, next);
    } else {
      bytes.resize(start + bits);
      std::uint8_t* const unpacked = bytes.data() + start;
      for (std::size_t i = 0; i < bits; ++i) unpacked[i] = message[i / 8] >> (7 - i % 8) & 1;
    }
    const pmt::pmt_t length = pmt::from_long(static_cast<long>(bytes.size() - start));
    tag(pmt::dict_add(outcome, keys().length, length), start);
  }
}

// Packets straddle frames, and a stream does not say which frame completed each of them. So the
// frames share the batch's packets in proportion to their sizes.
void DecoderBlock::give_packets(const DecodedStream& decoded, std::vector<std::uint8_t>& bytes) {
  bytes = decoded.bytes;
  const std::uint64_t packets = bytes.size() / kPacketBytes;
  std::uint64_t all_bits = 0;
  for (const StreamFrame& frame : decoded.frames) all_bits += frame.code.k();
  std::uint64_t earlier_bits = 0;
  for (const StreamFrame& frame : decoded.frames) {
    const pmt::pmt_t outcome = outcome_of(frame);
    report(outcome, frame.outcome.ok);
    if (packets != 0) tag(outcome, packets * earlier_bits / all_bits * kPacketBytes);
    earlier_bits += frame.code.k();
  }
}

// The first frames are always searched, because the wrong sign can pass a turbo code's test. The
// first failures may be only noise before the signal, so the search is repeated, ever more rarely.
void DecoderBlock::look_for_a_mistake(const std::optional<DecodeInput>& input) {
  const bool many_fail = failed() >= next_search_ && 4 * failed() >= frames();
  if (!input || (next_search_ != 0 && !many_fail)) return;
  const std::string hint = decoder_.explain_failures(decoder_.code(), *input);
  next_search_ = 8 * failed() + 1;
  if (hint.empty()) return;
  next_search_ = next_warning_ = std::numeric_limits<std::uint64_t>::max();
  if (hint.find("without positive_is_one") != std::string::npos) {
    warn(hint + ", which is positive_is_one=False, or Positive Means 0 in the Companion");
  } else if (options_.takes_symbols && !options_.sync) {
    warn(hint + "; if a constellation of GNU Radio made the symbols, give its points()");
  } else {
    warn(hint);
  }
}

void DecoderBlock::warn_of_failures() {
  if (failures_in_a_row_ < std::max(next_warning_, kFailuresToWarnOf)) return;
  next_warning_ = 8 * failures_in_a_row_;
  warn(fmt::format("the last {} frames all failed; if the signal is strong enough, check {}",
                   failures_in_a_row_, what_to_check(decoder_.code(), options_)));
}

// It warns once, in the batch whose items from `first` to `end` pass the limit.
void DecoderBlock::warn_of_no_frames(const StreamDecoder& stream, std::uint64_t first,
                                     std::uint64_t end) {
  const bool passes_the_limit = first < kItemsToWarnOf && end >= kItemsToWarnOf;
  if (options_.sync && passes_the_limit && frames() + stream.totals().dummy_frames == 0)
    warn(fmt::format("no frame has been found in the first {} items", end));
}

}  // namespace parifold::radio
