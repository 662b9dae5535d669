// Takes a party through the windows of its key.
#include <cmath>

#include "codes/construct/channel_codes.hpp"
#include "core/capacity.hpp"
#include "core/errors.hpp"
#include "parifold/reconcile.hpp"
#include "reconcile/window.hpp"

namespace parifold {
namespace {

using reconcile::MessageReader;
using reconcile::MessageWriter;

constexpr double kLeastSnr = 0.0001;
constexpr std::size_t kLeastKeyLength = 512;
constexpr std::size_t kWindowBits = std::size_t{1} << 24;
// One way, a receiver keeps no frame's state, so only the message limits the window.
constexpr std::size_t kOneWayWindowBits = std::size_t{1} << 29;
constexpr std::size_t kWindowSamples = std::size_t{1} << 26;

// The last window is shorter than `usual` plus `least`, and as long as `least` if the key is.
struct WindowLengths {
  std::size_t usual;
  std::size_t least;
};

WindowLengths longest_windows(bool has_samples, bool one_way) {
  if (has_samples) return {kWindowSamples, kWindowSamples / 8};
  return one_way ? WindowLengths{kOneWayWindowBits, kOneWayWindowBits}
                 : WindowLengths{kWindowBits, kWindowBits};
}

// At a higher SNR, fewer samples make as many frames.
WindowLengths windows_for(const ReconcileOptions& options) {
  constexpr double kMostInformation = 1 << 22;
  WindowLengths lengths = longest_windows(options.snr.has_value(), options.one_way);
  while (options.snr && !options.one_way &&
         static_cast<double>(lengths.usual) * gaussian_capacity(*options.snr) > kMostInformation)
    lengths = {lengths.usual / 2, lengths.least / 2};
  return lengths;
}

ReconcileOptions checked(const ReconcileOptions& options) {
  require_key_channel(options.qber, options.snr, {0, kLeastSnr});
  require_dimensions(options.dimensions);
  return options;
}

}  // namespace

struct Party::Exchange {
  Exchange(bool is_sender, RawKey raw, const ReconcileOptions& given)
      : is_sender(is_sender),
        options(checked(given)),
        write_key(std::move(raw.write_key)),
        input(std::move(raw), options.snr.has_value()),
        device(options.device, options.threads),
        transcript(is_sender ? reconcile::Role::sender : reconcile::Role::receiver) {}

  const char* unit() const { return options.snr ? "samples" : "bits"; }

  void open_window(MessageWriter& message) {
    const WindowLengths lengths = windows_for(options);
    const std::size_t ready = input.look_ahead(lengths.usual + lengths.least);
    if (ready < kLeastKeyLength)
      refuse("the key has {} {}, and needs at least {}", ready, unit(), kLeastKeyLength);
    is_last_window = ready < lengths.usual + lengths.least;
    window_length = is_last_window ? ready : lengths.usual;
    for (const bool flag : {options.snr.has_value(), options.one_way, is_last_window})
      message.add_number(flag ? 1 : 0);
    message.add_number(window_length);
    const reconcile::WindowSetting setting{device, input, options, window_length};
    window = options.snr ? make_sample_sender(setting) : make_bit_sender(setting);
  }

  void open_window(MessageReader& message) {
    const auto take_flag = [&] { return message.take_number("a flag", 0, 1) != 0; };
    const bool has_samples = take_flag();
    if (has_samples != options.snr.has_value())
      refuse("the sender has {}, and this party has {}", has_samples ? "samples" : "bits", unit());
    const bool one_way = take_flag();
    if (options.one_way && !one_way)
      refuse("this party works one way, and the sender does not; set that option for both");
    options.one_way = one_way;
    is_last_window = take_flag();
    const WindowLengths most = longest_windows(has_samples, one_way);
    window_length =
        message.take_number("a window's length", kLeastKeyLength, most.usual + most.least);
    if (!is_last_window && window_length % 8 != 0)
      refuse("the message is malformed: a window ends inside a byte");
    const std::size_t ready = input.look_ahead(window_length + 1);
    if (is_last_window ? ready != window_length : ready <= window_length)
      refuse_lengths(ready > window_length ? input.look_ahead(2 * window_length) : ready);
    const reconcile::WindowSetting setting{device, input, options, window_length};
    window = has_samples ? make_sample_receiver(setting) : make_bit_receiver(setting);
  }

  [[noreturn]] void refuse_lengths(std::size_t own) const {
    refuse("the keys differ in length: the sender has {}{} {}, and this party has {}{}",
           is_last_window ? "" : "more than ", counts.raw_values + window_length, unit(),
           own == 2 * window_length ? "at least " : "", counts.raw_values + own);
  }

  void close_window() {
    const ReconcileCounts before = counts;
    for (const reconcile::KeyPart& part : window->parts()) {
      ++counts.frames;
      counts.nans += part.nans;
      if (part.state == reconcile::Reply::drop) {
        ++counts.dropped_frames;
        continue;
      }
      counts.key_bits += part.key_bits;
      counts.leaked_bits += part.leaked_bits;
      counts.kept_values += part.length;
      counts.errors += part.errors;
      const std::uint64_t first = counts.raw_values + part.first;
      if (kept_ranges.empty() || kept_ranges.back().end != first)
        kept_ranges.push_back({first, first});
      kept_ranges.back().end += part.length;
      const auto packed = std::span(part.key).first(ceil_div(part.key_bits, 8));
      if (write_key) {
        write_key(packed, part.key_bits);
      } else {
        key.insert(key.end(), packed.begin(), packed.end());
      }
    }
    // The next window is cut for this one's error rate. One way, the given margin must stay.
    if (options.qber && !options.one_way && counts.kept_values != before.kept_values)
      options.qber = static_cast<double>(counts.errors - before.errors) /
                     static_cast<double>(counts.kept_values - before.kept_values);
    counts.raw_values += window_length;
    window.reset();
    input.advance(window_length);
    is_done = is_last_window;
  }

  // Takes in a message, if there is one, and makes the next.
  std::span<const std::uint8_t> take_turn(std::optional<MessageReader> message) {
    has_failed = true;
    if (message) {
      if (!window) open_window(*message);
      window->read(*message);
      message->require_end();
      ++counts.round_trips;
    }
    if (is_sender && window && window->is_done()) close_window();
    outgoing = {};
    if (!is_done) {
      MessageWriter next;
      if (!window) open_window(next);
      window->write(next);
      outgoing = transcript.seal(std::move(next));
    }
    if (!is_sender && window->is_done()) close_window();
    has_failed = false;
    return outgoing;
  }

  void require_going_on() const {
    if (has_failed) refuse("this party has failed; start again with new parties");
    if (is_done) refuse("the key is complete, so this message is repeated or one too many");
  }

  const bool is_sender;
  ReconcileOptions options;
  const decltype(RawKey::write_key) write_key;
  reconcile::KeyInput input;
  reconcile::KeyDevice device;
  reconcile::Transcript transcript;

  std::unique_ptr<reconcile::KeyWindow> window;
  std::size_t window_length = 0;
  bool is_last_window = false;
  bool is_done = false;
  bool has_failed = false;

  std::vector<std::uint8_t> outgoing;
  std::vector<std::uint8_t> key;
  std::vector<RawRange> kept_ranges;
  ReconcileCounts counts;
};

static_assert(Party::kHeaderSize == reconcile::kHeaderBytes);

std::size_t Party::message_size(std::span<const std::uint8_t> header) {
  return reconcile::size_of_message(header);
}

Party::Party(bool is_sender, RawKey key, const ReconcileOptions& options)
    : exchange_(std::make_unique<Exchange>(is_sender, std::move(key), options)) {}
Party::Party(Party&&) noexcept = default;
Party& Party::operator=(Party&&) noexcept = default;
Party::~Party() = default;

std::span<const std::uint8_t> Party::step(std::span<const std::uint8_t> message) {
  exchange_->require_going_on();
  if (exchange_->is_sender && exchange_->transcript.messages() == 0)
    refuse("a sender must start before it takes a message");
  return exchange_->take_turn(exchange_->transcript.open(message));
}

bool Party::done() const { return exchange_->is_done; }

std::span<const std::uint8_t> Party::key() const {
  if (!done()) refuse("there is no key until the exchange is complete");
  return exchange_->key;
}

const ReconcileCounts& Party::counts() const { return exchange_->counts; }
std::span<const RawRange> Party::kept_ranges() const { return exchange_->kept_ranges; }
std::string Party::device() const { return exchange_->device.name(); }
const std::string& Party::device_warning() const { return exchange_->device.warning(); }

Sender::Sender(RawKey key, const ReconcileOptions& options)
    : Party(true, std::move(key), options) {}

std::span<const std::uint8_t> Sender::start() {
  if (exchange_->transcript.messages() != 0) refuse("this sender has started already");
  exchange_->require_going_on();
  return exchange_->take_turn({});
}

Receiver::Receiver(RawKey key, const ReconcileOptions& options)
    : Party(false, std::move(key), options) {}

}  // namespace parifold
