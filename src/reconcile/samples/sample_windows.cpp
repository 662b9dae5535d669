// Both parties' sides of a window of Gaussian samples.
//
// The sender draws a frame's key, which is the core variables of a code. It hides the sent ones and
// the leaves in rotations of its samples, and publishes the syndrome of the core checks.
#include <cmath>

#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "reconcile/confirmation.hpp"
#include "reconcile/samples/normalising.hpp"
#include "reconcile/samples/sample_rates.hpp"
#include "reconcile/window.hpp"

namespace parifold::reconcile {
namespace {

class SampleWindow : public KeyWindow {
 protected:
  using KeyWindow::KeyWindow;

  // The frames are of equal length, and the few samples that are left over are not used.
  KeyBatch make_frames(const SampleCut& cut, std::uint32_t dimensions, KeyBatch::Work work) {
    const auto samples =
        static_cast<std::uint32_t>(length / cut.frames / MOST_DIMENSIONS * MOST_DIMENSIONS);
    const KeyShape shape{.z = cut.z,
                         .secret_columns = cut.secret_columns,
                         .sent_columns = static_cast<std::uint32_t>(
                             ceil_div(samples, std::size_t{cut.z} * cut.repeats))};
    if (cut.z % KEY_BUNDLE != 0 || shape.sent_columns < shape.secret_columns + kLeastSyndromeRows ||
        shape.sent_columns > kMostSentColumns)
      refuse("frames of {} samples do not suit a code with {} secret bits", samples,
             cut.z * cut.secret_columns);
    const auto code = codes_of({&shape, 1}, device.threads()).front();
    KeyBatch batch(device, KeyCodes(cut.frames, code), work, std::vector(cut.frames, samples));
    for (std::size_t i = 0; i < cut.frames; ++i) {
      add_part(samples);
      parts_.back().key_bits = code->variables();
      parts_.back().leaked_bits = code->syndrome_bits() + Confirmation::kLeakedBits;
      batch.frame(i).dimensions = dimensions;
    }
    return batch;
  }

  // `prepare(part, normalised)` fills in a frame's samples. Several threads call it at once.
  template <class Prepare>
  void load_samples(KeyBatch& batch, Prepare prepare) {
    WorkQueue numbers(parts_.size());
    device.threads().run(parts_.size(), [&](std::size_t /*worker*/) {
      std::vector<std::int16_t> normalised(parts_.front().length);
      while (const auto number = numbers.take()) {
        prepare(parts_[*number], normalised);
        batch.write_samples(*number, normalised);
      }
    });
  }
  SoftValues samples_of(const KeyPart& part) const {
    return input.samples(part.first, part.length);
  }

  // Takes the next bytes of the keys that have not been revealed, and returns the first of them.
  std::size_t reveal_bytes(std::size_t count) {
    for (const std::size_t number : open_parts()) parts_[number].leaked_bits += 8 * count;
    return std::exchange(next_revealed_, next_revealed_ + count);
  }
  std::size_t hidden_bytes() const { return parts_.front().key_bits / 8 - next_revealed_; }

 private:
  static constexpr std::uint32_t kMostSentColumns = 16384;

  std::size_t next_revealed_ = 0;
};

class SampleSender : public SampleWindow {
 public:
  explicit SampleSender(const WindowSetting& setting) : SampleWindow(setting) {}

  void write(MessageWriter& message) override {
    if (parts_.empty()) return write_frames(message);
    const std::size_t count =
        std::min(ceil_div(bits_for_more(secret_bits_, rounds_++), 8), hidden_bytes());
    message.add_number(count);
    const std::size_t first = reveal_bytes(count);
    for (const std::size_t number : open_parts())
      message.add_bytes(std::span(parts_[number].key).subspan(first, count));
  }

  void read(MessageReader& message) override {
    for (const std::size_t number : open_parts())
      parts_[number].state = take_reply(message, options.one_way || hidden_bytes() == 0);
  }

 private:
  void write_frames(MessageWriter& message) {
    const SampleCut cut = cut_for_samples(length, options);
    const auto dimensions = static_cast<std::uint32_t>(options.dimensions);
    for (const std::size_t number : {std::size_t{dimensions}, cut.frames})
      message.add_number(number);
    for (const std::uint32_t number : {cut.z, cut.secret_columns, cut.repeats})
      message.add_number(number);
    secret_bits_ = std::size_t{cut.z} * cut.secret_columns;
    KeyBatch batch = make_frames(cut, dimensions, KeyBatch::Work::encoding);
    write_exposures(message, batch);
    for (std::size_t i = 0; i < batch.size(); ++i) {
      fill_with_secret_randomness(std::as_writable_bytes(batch.bits(i)));
      parts_[i].key.assign(batch.bits(i).begin(), batch.bits(i).end());
    }
    batch.run(KEY_SYNDROMES);
    batch.run(KEY_ROTATE);
    const auto confirmations = Confirmation::with_fresh_seeds(batch.size());
    for (std::size_t i = 0; i < batch.size(); ++i) {
      confirmations[i].write(message, batch.code(i), parts_[i].key);
      message.add_bytes(batch.syndrome(i));
    }
    message.expect(length);
    for (std::size_t i = 0; i < batch.size(); ++i)
      batch.read_rotations(i, message.extend(parts_[i].length));
  }

  // Loads the samples, and says how much each frame's rotations will expose.
  void write_exposures(MessageWriter& message, KeyBatch& batch) {
    const std::size_t before = parts_.front().leaked_bits;
    const std::size_t all = parts_.front().key_bits - before;
    load_samples(batch, [&](KeyPart& part, std::span<std::int16_t> normalised) {
      part.nans = normalise_samples(samples_of(part), true, normalised);
      const std::size_t bits = exposed_bits(normalised);
      // Past this, the estimate is no longer safe, so the frame is given up.
      const bool is_spoilt = bits > std::min<std::size_t>(all / 2, part.length / 32);
      if (is_spoilt) std::ranges::fill(normalised, 0);
      part.leaked_bits += is_spoilt ? all : bits;
    });
    for (const KeyPart& part : parts_) message.add_number(part.leaked_bits - before);
    if (std::ranges::all_of(parts_,
                            [](const KeyPart& part) { return part.leaked_bits == part.key_bits; }))
      refuse(
          "the samples are too predictable to hide a key, as each correlates with its neighbours; "
          "remove any column of times or indices, any oversampling and any pilot tone");
  }

  std::size_t secret_bits_ = 0;
  int rounds_ = 0;
};

class SampleReceiver : public SampleWindow {
 public:
  explicit SampleReceiver(const WindowSetting& setting) : SampleWindow(setting) {}

  void read(MessageReader& message) override {
    batch_ ? read_revealed(message) : read_frames(message);
    answered_ = open_parts();
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      batch_->frame(i).is_active = parts_[i].is_open() ? 1 : 0;
      set_patience_for_samples(batch_->frame(i), options.one_way);
    }
    batch_->decode();
    for (const std::size_t number : answered_) judge_frame(number);
  }

  void write(MessageWriter& message) override {
    for (const std::size_t number : answered_)
      message.add_number(static_cast<std::uint8_t>(parts_[number].state));
  }

 private:
  void read_frames(MessageReader& message) {
    const std::uint32_t dimensions = message.take_number("the dimensions", 1, MOST_DIMENSIONS);
    if (MOST_DIMENSIONS % dimensions != 0)
      refuse("the message is malformed: there is no rotation in {} dimensions", dimensions);
    const std::size_t frames = message.take_number("the number of frames", 1, kMostFramesInAWindow);
    const SampleCut cut{.z = message.take_number("the size of a block", KEY_BUNDLE, 8192),
                        .secret_columns = message.take_number("the secret columns", 1, 256),
                        .repeats = message.take_number("the repeats", 1, 1024),
                        .frames = frames};
    batch_ = std::make_unique<KeyBatch>(make_frames(cut, dimensions, KeyBatch::Work::decoding));
    load_samples(*batch_, [&](KeyPart& part, std::span<std::int16_t> normalised) {
      part.nans = normalise_samples(samples_of(part), false, normalised);
    });
    for (KeyPart& part : parts_)
      part.leaked_bits += message.take_number("the exposed bits", 0, part.key_bits);
    confirmations_.resize(frames);
    // Samples of variance 1 have this correlation, and the rest of the variance is noise.
    const double correlation = std::sqrt(snr() / (1 + snr()));
    for (std::size_t i = 0; i < frames; ++i) {
      confirmations_[i].read(message, batch_->code(i));
      std::ranges::copy(message.take_bytes(batch_->syndrome(i).size()),
                        batch_->syndrome(i).begin());
      batch_->frame(i).llr = static_cast<float>(2 * correlation * (1 + snr()));
    }
    for (std::size_t i = 0; i < frames; ++i)
      batch_->write_rotations(i, message.take_bytes(parts_[i].length));
    batch_->run(KEY_START_SAMPLES);
  }

  void read_revealed(MessageReader& message) {
    const std::size_t count = message.take_number("the revealed bytes", 1, hidden_bytes());
    const std::size_t first = reveal_bytes(count);
    for (const std::size_t number : open_parts()) {
      std::ranges::copy(message.take_bytes(count), batch_->bits(number).subspan(first).begin());
      std::ranges::fill(batch_->marks(number), 0);
      std::ranges::fill(batch_->marks(number).subspan(first, count), 0xFF);
    }
  }

  void judge_frame(std::size_t number) {
    KeyPart& part = parts_[number];
    const std::span<const std::uint8_t> bits = batch_->bits(number);
    if (batch_->frame(number).progress.is_solved != 0 && confirmations_[number].confirms(bits)) {
      part.key.assign(bits.begin(), bits.end());
      part.state = part.leaked_bits < part.key_bits ? Reply::done : Reply::drop;
    } else if (options.one_way || hidden_bytes() == 0 || part.leaked_bits >= part.key_bits) {
      part.state = Reply::drop;
    }
  }

  std::unique_ptr<KeyBatch> batch_;
  std::vector<Confirmation> confirmations_;
  // The frames that the last message was about.
  std::vector<std::size_t> answered_;
};

}  // namespace

std::unique_ptr<KeyWindow> make_sample_sender(const WindowSetting& setting) {
  return std::make_unique<SampleSender>(setting);
}

std::unique_ptr<KeyWindow> make_sample_receiver(const WindowSetting& setting) {
  return std::make_unique<SampleReceiver>(setting);
}

}  // namespace parifold::reconcile
