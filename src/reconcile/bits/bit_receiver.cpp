// The receiver decodes the error pattern, toward the sum of both parties' syndromes. So nothing
// that it says depends on the key itself.
#include <bit>
#include <cmath>
#include <optional>

#include "reconcile/bits/bit_rates.hpp"
#include "reconcile/bits/bit_window.hpp"
#include "reconcile/bits/error_rates.hpp"
#include "reconcile/confirmation.hpp"

namespace parifold::reconcile {
namespace {

std::size_t count_ones(std::span<const std::uint8_t> packed) {
  std::size_t ones = 0;
  for (std::size_t at = 0; at < packed.size(); at += sizeof(std::uint32_t)) {
    std::uint32_t word = 0;
    std::memcpy(&word, &packed[at], sizeof word);
    ones += static_cast<std::size_t>(std::popcount(word));
  }
  return ones;
}

class BitReceiver : public BitWindow {
 public:
  explicit BitReceiver(const WindowSetting& setting) : BitWindow(setting) {}

  void read(MessageReader& message) override {
    if (parts_.empty()) read_frames(message);
    if (phase_ == BitPhase::probing) answered_ = frames_to_probe();
    if (phase_ == BitPhase::probing) return read_probes(message);
    answered_ = open_parts();
    if (phase_ == BitPhase::revealing) return read_revealed(message);
    for (const std::vector<std::size_t>& run : open_runs()) read_syndromes(message, run);
    phase_ = BitPhase::revealing;
  }

  void write(MessageWriter& message) override {
    if (std::exchange(may_join_, false)) message.add_number(parts_.size());
    for (const std::size_t number : answered_) {
      const KeyPart& part = parts_[number];
      message.add_number(static_cast<std::uint8_t>(part.state));
      if (part.state == Reply::done) message.add_number(part.errors);
      if (!part.is_open()) continue;
      if (phase_ == BitPhase::probing) {
        message.add_number(shapes_[number].syndrome_rows);
        continue;
      }
      const std::vector<std::uint32_t>& asked = frames_[number].asked;
      message.add_number(asked.size());
      for (std::size_t i = 0; i < asked.size(); ++i)
        message.add_number(asked[i] - (i == 0 ? 0 : asked[i - 1] + 1));
    }
  }

 private:
  struct NoisyFrame {
    // The sum of both parties' parities, for all probes so far.
    std::vector<std::uint8_t> probed = {};
    RateEstimate error_rate = {};
    Confirmation confirmation = {};
    std::unique_ptr<Revealing> revealing = {};
    std::vector<std::uint32_t> asked = {};
  };

  void read_frames(MessageReader& message) {
    const std::uint32_t z = message.take_number("the size of a block", KEY_BUNDLE, 4096);
    const Probes probes{
        .rows = message.take_number("a probe's rows", options.one_way ? 0 : 1, 8),
        .first_degree = message.take_number("a probe's degree", 1, kMostBitColumns)};
    while (rest() != 0) {
      const std::size_t bits =
          message.take_number("a frame's length", std::size_t{z} * kLeastSyndromeRows + 1,
                              std::min(rest(), std::size_t{z} * kMostBitColumns));
      add_frame(bits, z, probes);
      KeyShape& shape = shapes_.back();
      if (z % KEY_BUNDLE != 0 || (bits % z != 0 && rest() != 0) ||
          probes.first_degree > shape.columns || parts_.size() > kMostFramesInAWindow)
        refuse("the message is malformed: its frames do not fit together");
      if (options.one_way) shape.syndrome_rows = take_rows(message, shape, false);
    }
    frames_.resize(parts_.size());
    for (NoisyFrame& frame : frames_) frame.error_rate = RateEstimate::given(qber());
  }

  // Adds the sender's parities to this party's own.
  std::span<const std::uint8_t> read_parities(MessageReader& message, KeyBatch& batch,
                                              std::size_t i, std::size_t number) {
    const std::span<std::uint8_t> own = new_parities(batch, i, number);
    flip_bits(message.take_bytes(own.size()), 8 * own.size(), own.data());
    parts_[number].leaked_bits += 8 * own.size();
    return own;
  }

  void read_probes(MessageReader& message) {
    for (const std::size_t number : answered_) ++shapes_[number].probes.count;
    KeyBatch batch = own_syndromes(answered_, KeyBatch::Work::encoding);
    const Probes probes = shapes_[answered_.front()].probes;
    ProbeResults results{
        probes.degree_of(probes.count - 1), std::size_t{probes.rows} * shapes_.front().z, {}};
    for (std::size_t i = 0; i < answered_.size(); ++i) {
      const auto parities = read_parities(message, batch, i, answered_[i]);
      std::ranges::copy(parities, std::back_inserter(frames_[answered_[i]].probed));
      results.odd_checks.push_back(count_ones(parities));
    }
    auto estimates = estimates_from_probe(results, may_join_ ? options.qber : std::nullopt);
    if (may_join_) join_if_errors_are_rare(estimates);
    for (std::size_t i = 0; i < answered_.size(); ++i) {
      KeyShape& shape = shapes_[answered_[i]];
      if (const auto& estimate = estimates[i]) {
        frames_[answered_[i]].error_rate = *estimate;
        shape.syndrome_rows = rows_to_begin_with(shape, *estimate);
      }
      if (shape.syndrome_rows == 0 && (estimates[i] || !probes.can_go_on()))
        parts_[answered_[i]].state = Reply::drop;
    }
  }

  // The sender has cut the frames for the given error rate, and a lower one needs longer frames.
  void join_if_errors_are_rare(RateEstimates& estimates) {
    const std::optional<RateEstimate> all = mean_of(estimates);
    if (!all) return;
    const std::size_t count = cut_for_bits(length, all->value, false).frames;
    if (2 * count > parts_.size()) return;
    std::vector<NoisyFrame> frames(count);
    std::vector<RateEstimates> of_pieces(count);
    for (std::size_t number = 0; number < parts_.size(); ++number) {
      const std::size_t joined = joined_number(number, count);
      std::ranges::copy(frames_[number].probed, std::back_inserter(frames[joined].probed));
      of_pieces[joined].push_back(estimates[number]);
    }
    join_frames(count);
    frames_ = std::move(frames);
    answered_ = open_parts();
    estimates.resize(count);
    std::ranges::transform(of_pieces, estimates.begin(), mean_of);
  }

  void read_syndromes(MessageReader& message, const std::vector<std::size_t>& run) {
    batch_.reset();
    batch_ = std::make_unique<KeyBatch>(own_syndromes(run, KeyBatch::Work::decoding));
    in_batch_ = run;
    for (std::size_t i = 0; i < run.size(); ++i) {
      NoisyFrame& frame = frames_[run[i]];
      const KeyCode& code = batch_->code(i);
      frame.confirmation.read(message, code);
      parts_[run[i]].leaked_bits += Confirmation::kLeakedBits;
      read_parities(message, *batch_, i, run[i]);
      std::ranges::copy(frame.probed, batch_->syndrome(i).begin());
    }
    device.threads().share_out(run.size(), [&](std::size_t i) { prepare_frame(i); });
    batch_->run(KEY_START_BITS);
    decode();
  }

  void prepare_frame(std::size_t i) {
    const KeyPart& part = parts_[in_batch_[i]];
    NoisyFrame& frame = frames_[in_batch_[i]];
    const KeyCode& code = batch_->code(i);
    const double rate =
        estimate_from_syndrome(code, count_ones(batch_->syndrome(i)), frame.error_rate);
    frame.revealing = std::make_unique<Revealing>(part.length, code.syndrome_bits(), rate,
                                                  frame.error_rate.spread);
    batch_->frame(i).llr = static_cast<float>(std::log((1 - rate) / rate));
    // The zeros that fill the last block column have no errors.
    std::ranges::fill(batch_->bits(i), 0);
    for (std::size_t bit = part.length; bit < code.variables(); ++bit)
      set_bit(batch_->marks(i).data(), bit, true);
  }

  void read_revealed(MessageReader& message) {
    std::vector<std::span<const std::uint8_t>> revealed(in_batch_.size());
    for (std::size_t i = 0; i < in_batch_.size(); ++i) {
      if (parts_[in_batch_[i]].is_open())
        revealed[i] = message.take_bytes(ceil_div(frames_[in_batch_[i]].asked.size(), 8));
    }
    device.threads().share_out(in_batch_.size(), [&](std::size_t i) {
      KeyPart& part = parts_[in_batch_[i]];
      if (!part.is_open()) return;
      const std::vector<std::uint32_t>& asked = frames_[in_batch_[i]].asked;
      for (std::size_t j = 0; j < asked.size(); ++j) {
        const bool differs = get_bit(revealed[i].data(), j) != input.bit(part.first + asked[j]);
        set_bit(batch_->bits(i).data(), asked[j], differs);
      }
      part.leaked_bits += asked.size();
    });
    decode();
  }

  void decode() {
    for (std::size_t i = 0; i < in_batch_.size(); ++i) {
      batch_->frame(i).is_active = parts_[in_batch_[i]].is_open() ? 1 : 0;
      set_patience_for_bits(batch_->frame(i), options.one_way);
    }
    batch_->decode();
    device.threads().share_out(in_batch_.size(), [&](std::size_t i) { judge_frame(i); });
    batch_->run(KEY_SELECT);
    device.threads().share_out(in_batch_.size(), [&](std::size_t i) { list_marks(i); });
  }

  // Leaves the frame active if it is to ask for bits.
  void judge_frame(std::size_t i) {
    KeyPart& part = parts_[in_batch_[i]];
    NoisyFrame& frame = frames_[in_batch_[i]];
    common::KeyFrame& result = batch_->frame(i);
    if (!part.is_open()) return;
    const std::span<const std::uint8_t> errors = batch_->bits(i);
    if (result.progress.is_solved != 0) {
      part.key.resize(errors.size());
      input.copy_bits_to(part.first, part.length, part.key);
      flip_bits(errors, 8 * errors.size(), part.key.data());
      if (frame.confirmation.confirms(part.key)) {
        part.state = Reply::done;
        part.errors = count_ones(errors);
      }
    }
    if (part.is_open()) {
      const bool is_improving =
          result.progress.idle < result.patience && result.progress.is_solved == 0;
      result.wanted =
          options.one_way ? 0 : frame.revealing->next_count(result.progress.doubt, is_improving);
      if (result.wanted == 0) part.state = Reply::drop;
    }
    result.is_active = part.is_open() ? 1 : 0;
  }

  void list_marks(std::size_t i) {
    KeyPart& part = parts_[in_batch_[i]];
    if (!part.is_open()) return;
    std::vector<std::uint32_t>& asked = frames_[in_batch_[i]].asked;
    asked.clear();
    const std::span<std::uint8_t> marks = batch_->marks(i);
    for (std::uint32_t byte = 0; byte < marks.size(); ++byte) {
      for (std::uint32_t bit = 8 * byte; marks[byte] != 0 && bit < 8 * byte + 8; ++bit) {
        if (bit >= part.length) set_bit(marks.data(), bit, false);
        if (get_bit(marks.data(), bit)) asked.push_back(bit);
      }
    }
    if (asked.empty()) part.state = Reply::drop;
  }

  std::vector<NoisyFrame> frames_;
  // The frames that the last message was about.
  std::vector<std::size_t> answered_;
  // Only one way does a window need more than one batch, and then none is used again.
  std::unique_ptr<KeyBatch> batch_;
  std::vector<std::size_t> in_batch_;
};

}  // namespace

std::unique_ptr<KeyWindow> make_bit_receiver(const WindowSetting& setting) {
  return std::make_unique<BitReceiver>(setting);
}

}  // namespace parifold::reconcile
