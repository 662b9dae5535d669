#include <map>

#include "codes/code_access.hpp"
#include "codes/framing/baseband.hpp"
#include "codes/framing/cltus.hpp"
#include "codes/framing/markers.hpp"
#include "codes/framing/pl_frames.hpp"
#include "parifold/streams.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/mistakes.hpp"
#include "runtime/streams/stream_input.hpp"
#include "runtime/streams/stream_options.hpp"

namespace parifold {
namespace {

// Frames that simply follow one another.
class AlignedFinder : public FrameFinder {
 public:
  explicit AlignedFinder(std::size_t length) : length_(length) {}

  std::optional<FoundFrame> next(const StreamWindow& window) override {
    if (next_ + (window.is_last ? 1 : length_) > window.end()) return std::nullopt;
    next_ += length_;
    return FoundFrame{next_ - length_, next_};
  }
  void extract(const StreamWindow& window, const FoundFrame& frame,
               std::span<float> values) const override {
    std::copy_n(window.at(frame.position), length_, values.begin());
  }
  std::uint64_t first_needed() const override { return next_; }
  std::string why_none() const override { return "the stream is shorter than one frame"; }

 private:
  std::size_t length_;
  std::uint64_t next_ = 0;
};

}  // namespace

// The frames of one mode that wait to be decoded.
struct ModeFrames {
  Code code;
  std::size_t frame_values;
  std::vector<float> values = {};
  std::vector<std::uint8_t> messages = {};
  std::vector<Outcome> outcomes = {};
  // Empty unless the decoder has OSD.
  std::vector<std::uint8_t> osd = {};
};

struct StreamOutcome : Outcome {
  bool osd;
};

// A codeword of a CLTU that failed. It is only noise after the CLTU, unless more follows it.
struct HeldCodeword {
  FoundFrame frame;
  StreamOutcome outcome;
  std::vector<std::uint8_t> message;
};

struct StreamDecoder::Reception {
  Reception(Decoder& decoder, const StreamOptions& options)
      : decoder(decoder), code(model_of(decoder.code())), syncs(is_synced(code, options)) {
    check_stream_options(code, options);
    // A stream gives messages, so this throws for a code that has none.
    if (code.k_is_bound()) code.message_positions();
    if (options.transport_stream) deframer.emplace(options.stream_id);
  }

  bool has_pl_frames() const { return syncs && code.framing().has_bbframes(); }
  bool has_cltus() const { return syncs && code.framing().has_cltus; }

  void begin(const DecodeInput& piece) {
    const StreamInput reading(code, piece, syncs && !has_pl_frames());
    if (has_pl_frames() && !reading.has_symbols())
      refuse(
          "{}: a stream of PLFRAMEs has complex symbols, and these values are real; if they are I "
          "and Q in turn, give them as such, as in a ci16 file",
          code.name());
    if (has_pl_frames() && piece.modulation)
      refuse("{}: each PLFRAME's header gives its modulation, so leave that out", code.name());
    own_values = reading.has_symbols() ? input_values(code, piece, false) : code.sent();
    if (has_pl_frames()) {
      finder = std::make_unique<dvb::HeaderFinder>(code.framing().gold);
    } else if (has_cltus()) {
      finder =
          std::make_unique<ccsds::CltuFinder>(code.framing().marker, own_values, reading.is_qpsk());
    } else if (syncs) {
      finder = std::make_unique<ccsds::MarkerFinder>(code.framing().marker, own_values,
                                                     reading.is_qpsk());
    } else {
      finder = std::make_unique<AlignedFinder>(own_values);
    }
    input = std::make_unique<StreamInput>(reading);
  }

  ModeFrames& mode_of(const FoundFrame& frame) {
    const std::uint32_t key = frame.pls / 2;
    if (const auto known = modes.find(key); known != modes.end()) return known->second;
    if (!has_pl_frames())
      return modes.emplace(key, ModeFrames{decoder.code(), own_values}).first->second;
    const dvb::SignalledMode mode =
        dvb::mode_signalled_by(frame.pls).value_or(dvb::SignalledMode());
    return modes.emplace(key, ModeFrames{Code::parse(mode.name), std::size_t{2} * mode.symbols})
        .first->second;
  }

  // Decodes the frames that are complete in `floats`, and drops what is no longer needed of those.
  void advance(bool is_last) {
    const StreamWindow window{floats, first, is_last};
    found.clear();
    while (const std::optional<FoundFrame> frame = finder->next(window)) {
      if (frame->end > window.end()) {
        if (!frame->is_doubtful)
          cut_at = std::min(cut_at.value_or(frame->position), frame->position);
        continue;
      }
      found.push_back(*frame);
      if (frame->cargo != FoundFrame::Cargo::data) continue;
      ModeFrames& mode = mode_of(*frame);
      mode.values.resize(mode.values.size() + mode.frame_values);
      const std::span values = std::span(mode.values).last(mode.frame_values);
      finder->extract(window, *frame, values);
      if (!has_pl_frames() && !frame->is_doubtful &&
          first_frames.size() < frames_to_explain(own_values) * own_values)
        first_frames.insert(first_frames.end(), values.begin(), values.end());
    }
    decode_modes();
    for (const FoundFrame& frame : found) deliver(frame);
    const std::uint64_t needed = finder->first_needed() / input->width() * input->width();
    const std::size_t done = std::clamp(needed, first, window.end()) - first;
    floats.erase(floats.begin(), floats.begin() + static_cast<std::ptrdiff_t>(done));
    first += done;
  }

  void decode_modes() {
    jobs.clear();
    for (auto& [key, mode] : modes) {
      const std::size_t frames = mode.values.size() / mode.frame_values;
      mode.messages.resize(frames * packed_bytes(mode.code.k()));
      mode.outcomes.resize(frames);
      mode.osd.resize(decoder.options().osd ? frames : 0);
      if (frames != 0)
        jobs.push_back({mode.code,
                        input->describe(mode.values),
                        {.bits = mode.messages, .outcomes = mode.outcomes, .osd = mode.osd}});
    }
    if (has_pl_frames()) {
      DecoderAccess::decode_jobs_unchecked(decoder, jobs);
    } else if (!jobs.empty()) {
      DecoderAccess::decode_unchecked(decoder, jobs.front());
    }
    for (auto& [key, mode] : modes) {
      mode.values.clear();
      delivered[key] = 0;
    }
  }

  // Returns whether only idle, or nothing, lies between the frame and the one before it.
  bool account_for(const FoundFrame& frame) {
    const bool follows = frame.position >= covered && frame.position <= std::max(covered, idle_end);
    skipped += frame.position - std::min(frame.position, covered);
    covered = std::max(covered, frame.end);
    return follows;
  }

  void deliver(const FoundFrame& frame) {
    if (frame.cargo == FoundFrame::Cargo::idle) {
      // If the held codewords are released below, add_frame resets this.
      if (!held.empty() && !first_lost &&
          frame.position - held.front().frame.position <= kLongestCltu)
        first_lost = held.front();
      release_held(frame.position);
      if (frame.position == std::max(covered, idle_end)) idle_end = frame.end;
      return;
    }
    if (frame.cargo != FoundFrame::Cargo::data) {
      const bool is_dummy = frame.cargo == FoundFrame::Cargo::dummy;
      ++(is_dummy ? counts.dummy_frames : counts.vl_snr_frames);
      has_gap |= !account_for(frame) || !is_dummy;
      return;
    }
    const ModeFrames& mode = mode_of(frame);
    const std::size_t index = delivered[frame.pls / 2]++;
    const StreamOutcome outcome{mode.outcomes[index], !mode.osd.empty() && mode.osd[index] != 0};
    const std::size_t bytes = packed_bytes(mode.code.k());
    const auto message = std::span(mode.messages).subspan(index * bytes, bytes);
    if (frame.shares_marker && held.size() > kMostHeld) {
      if (frame.position - held.front().frame.position <= kLongestCltu)
        hold_after_a_break({frame, outcome, {message.begin(), message.end()}});
      return;
    }
    if (!frame.is_doubtful || outcome.ok) {
      release_held(frame.position);
      add_frame(frame, outcome, message);
    } else if (has_cltus()) {
      if (!frame.shares_marker) held.clear();
      held.push_back({frame, outcome, {message.begin(), message.end()}});
    }
  }

  // Past a CLTU's end, noise decodes once in a long while, but not twice in a row.
  void hold_after_a_break(HeldCodeword codeword) {
    const bool goes_on = codeword.outcome.ok && held.back().outcome.ok;
    held.push_back(std::move(codeword));
    if (goes_on) add_held();
  }

  // The held codewords were sent, if something that is no noise starts where they end.
  void release_held(std::uint64_t position) {
    if (!held.empty() && (held.size() <= kMostHeld || held.back().outcome.ok) &&
        held.back().frame.end == position)
      add_held();
    held.clear();
  }

  void add_held() {
    for (const auto& [frame, outcome, message] : held) add_frame(frame, outcome, message);
    held.clear();
  }

  void add_frame(const FoundFrame& frame, const StreamOutcome& outcome,
                 std::span<const std::uint8_t> message) {
    const Code& own_code = mode_of(frame).code;
    const bool follows = account_for(frame) && !has_gap;
    has_gap = false;
    has_frames = true;
    first_lost.reset();
    const auto [turns, is_conjugate] = frame.rotation;
    result.frames.push_back({own_code, frame.position / input->width(),
                             is_conjugate || (!has_pl_frames() && turns >= 2), !follows, outcome,
                             outcome.osd});
    if (deframer) {
      deframer->add(message.data(), own_code.k(), outcome.ok, follows, result.bytes);
    } else {
      result.bytes.insert(result.bytes.end(), message.begin(), message.end());
    }
  }

  void start_call() {
    if (has_ended) refuse("the stream has ended; start a new one");
    result.frames.clear();
    result.bytes.clear();
  }

  Decoder& decoder;
  const CodeModel& code;
  bool syncs;
  std::optional<dvb::BasebandDeframer> deframer;
  // The first piece gives these three.
  std::unique_ptr<StreamInput> input;
  std::unique_ptr<FrameFinder> finder;
  std::size_t own_values = 0;

  // The stream from position `first` on.
  std::vector<float> floats;
  std::uint64_t first = 0;
  std::vector<FoundFrame> found;
  // By the header's value without its pilots, or 0 for the decoder's own code.
  std::map<std::uint32_t, ModeFrames> modes;
  std::map<std::uint32_t, std::size_t> delivered;
  std::vector<Job> jobs;
  DecodedStream result;
  // Kept for the search for mistakes, in case many frames fail.
  std::vector<float> first_frames;
  // A CLTU seems to have ended once more codewords than this have failed in a row.
  static constexpr std::size_t kMostHeld = 2;
  std::vector<HeldCodeword> held;
  // The longest transfer frame has 1024 bytes, which are sent at rate 1/2.
  static constexpr std::uint64_t kLongestCltu = 16384;
  // Where a CLTU broke off before its tail. The next frame shows that as a gap. If the stream has
  // no next frame, this codeword is given as a failed one, so that the loss is seen.
  std::optional<HeldCodeword> first_lost;

  // These count floats: where the last frame ended, and the idle after it; what lay between frames;
  // and where a frame starts that the stream cuts short.
  std::uint64_t covered = 0;
  std::uint64_t idle_end = 0;
  std::uint64_t skipped = 0;
  std::optional<std::uint64_t> cut_at;
  StreamTotals counts;
  bool has_gap = false;
  bool has_frames = false;
  bool has_ended = false;
};

StreamDecoder::StreamDecoder(Decoder& decoder, const StreamOptions& options)
    : reception_(std::make_unique<Reception>(decoder, options)) {}
StreamDecoder::StreamDecoder(StreamDecoder&&) noexcept = default;
StreamDecoder& StreamDecoder::operator=(StreamDecoder&&) noexcept = default;
StreamDecoder::~StreamDecoder() = default;

const DecodedStream& StreamDecoder::decode(const DecodeInput& piece) {
  Reception& stream = *reception_;
  stream.start_call();
  const bool is_empty =
      soft_values_of(piece).size() == 0 && piece.symbols.size() == 0 && !has_hard_bits(piece);
  if (!stream.input && is_empty) return stream.result;
  if (!stream.input) stream.begin(piece);
  // A GPU needs many frames at a time, and a CPU is faster while they stay in its cache.
  const std::size_t most = std::size_t{1} << (stream.decoder.on_gpu() ? 23 : 20);
  const std::size_t size = stream.input->size_of(piece);
  for (std::size_t done = 0; done < size; done += most) {
    stream.input->append(piece, done, std::min(most, size - done), stream.floats);
    stream.advance(false);
  }
  return stream.result;
}

const DecodedStream& StreamDecoder::finish() {
  Reception& stream = *reception_;
  stream.start_call();
  stream.has_ended = true;
  if (!stream.input) refuse("the stream is empty");
  const std::uint64_t end = stream.first + stream.floats.size();
  stream.advance(true);
  stream.release_held(end);
  if (const std::optional<HeldCodeword> lost = stream.first_lost)
    stream.add_frame(lost->frame, lost->outcome, lost->message);
  const std::uint64_t cut_at = std::max(stream.cut_at.value_or(end), stream.covered);
  stream.skipped += cut_at - stream.covered;
  stream.counts.skipped_at_end =
      (cut_at - std::clamp(stream.idle_end, stream.covered, cut_at)) / stream.input->width();
  stream.counts.cut_off = (end - cut_at) / stream.input->width();
  if (stream.deframer) stream.deframer->finish(stream.result.bytes);
  if (stream.has_frames) return stream.result;
  if (stream.counts.vl_snr_frames != 0)
    refuse("the stream has {} VL-SNR frames, which the search passes over, and no others",
           stream.counts.vl_snr_frames);
  refuse("{}",
         stream.cut_at ? "the stream ends inside its first frame" : stream.finder->why_none());
}

std::optional<DecodeInput> StreamDecoder::first_frames() const {
  if (reception_->first_frames.empty()) return std::nullopt;
  return reception_->input->describe(reception_->first_frames);
}

StreamTotals StreamDecoder::totals() const {
  StreamTotals totals = reception_->counts;
  if (reception_->input) totals.skipped = reception_->skipped / reception_->input->width();
  if (reception_->deframer) reception_->deframer->count(totals);
  return totals;
}

}  // namespace parifold
