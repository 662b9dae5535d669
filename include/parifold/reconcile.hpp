/// \file
/// Key reconciliation: two parties turn correlated raw data into one key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "parifold/soft_values.hpp"

namespace parifold {

/// The options of a `Sender` or a `Receiver`. Set exactly one of `qber` and `snr`.
struct ReconcileOptions {
  /// For keys of bits: roughly the share of bits in which they differ, from 0 to 0.25. The receiver
  /// measures the true share, unless `one_way` is set.
  std::optional<double> qber = {};
  /// For Gaussian samples: the signal-to-noise ratio, from 0.0001 to 10. It is not in decibels.
  std::optional<double> snr = {};
  /// The number of samples that are rotated together: 1, 2, 4 or 8. The sender's choice counts.
  int dimensions = 8;
  /// Allows only one message and its answer. More bits are then leaked, and a frame that fails is
  /// dropped. A receiver follows the sender, and with this option refuses any other sender.
  bool one_way = false;
  /// The device: "auto", "cpu", "cuda[:N]" or "opencl[:N]". The two parties' devices may differ.
  std::string device = "auto";
  /// The number of threads on the host. 0 means one thread for each core.
  int threads = 0;
};

/// A party's data in host memory. Set exactly one of `bits`, `unpacked_bits`, `samples`,
/// `read_bits` and `read_samples`.
struct RawKey {
  /// Packed bits. The party copies them.
  std::span<const std::uint8_t> bits = {};
  /// The number of bits in `bits`, if the last byte is not full.
  std::optional<std::size_t> length = {};
  /// One value for each bit. The party copies them.
  BitValues unpacked_bits = {};
  /// Gaussian samples, or the two quadratures in turn, of any scale and mean. They must stay valid
  /// until the party is done.
  SoftValues samples = {};

  /// For a key that is too long for memory. The function fills its argument with the next packed
  /// bits, and returns their number. It returns fewer than fit only at the key's end.
  std::function<std::size_t(std::span<std::uint8_t>)> read_bits = {};
  /// The same for samples.
  std::function<std::size_t(std::span<float>)> read_samples = {};
  /// If this is set, it gets the reconciled key piece by piece, and `Party::key` stays empty. Its
  /// arguments are packed bits and their number. Only the last piece can end inside a byte.
  std::function<void(std::span<const std::uint8_t>, std::size_t)> write_key = {};
};

/// What a reconciliation has done so far. Both parties end with the same counts, except for `nans`.
struct ReconcileCounts {
  /// The length of the reconciled key.
  std::uint64_t key_bits = 0;
  /// The bits that the messages reveal about that key: syndromes, revealed bits, hashes, and
  /// what correlated samples expose.
  std::uint64_t leaked_bits = 0;
  /// The number of the sender's messages that have been answered.
  std::uint64_t round_trips = 0;
  /// The number of frames that are finished.
  std::uint64_t frames = 0;
  /// The number of those frames that failed, and are left out of the key.
  std::uint64_t dropped_frames = 0;
  /// The raw bits or samples in the finished frames.
  std::uint64_t raw_values = 0;
  /// The raw bits or samples in the frames that are kept.
  std::uint64_t kept_values = 0;
  /// For a key of bits, the errors that were corrected in the kept frames.
  std::uint64_t errors = 0;
  /// The number of this party's samples that were NaN or infinite. They count as unknown.
  std::uint64_t nans = 0;
};

/// A run of raw bits or samples, counted from 0.
struct RawRange {
  std::uint64_t first = 0;  ///< The first of them.
  std::uint64_t end = 0;    ///< The one after the last.
};

/// What a `Sender` and a `Receiver` have in common. Only one thread at a time may use a party.
class Party {
 public:
  /// The number of bytes at a message's start that `message_size` needs.
  static constexpr std::size_t kHeaderSize = 40;
  /// Returns the size of the message that starts with `header`, for those who read from a stream.
  /// \throws InputError if the header is damaged, or claims more than a message can have.
  static std::size_t message_size(std::span<const std::uint8_t> header);

  /// Takes over another party. Parties can be moved, but not copied.
  Party(Party&&) noexcept;
  /// Replaces this party with another.
  Party& operator=(Party&&) noexcept;
  /// Frees the party's memory.
  ~Party();

  /// Takes the other party's message, and returns the one to send back. The result is valid until
  /// the next call. It is empty once a sender is done.
  /// \throws InputError if the message is damaged, cut, repeated or too long. The party can then
  /// still take the right message. After any other error, it takes no more.
  /// \throws DeviceError if the device fails or runs out of memory.
  std::span<const std::uint8_t> step(std::span<const std::uint8_t> message);

  /// Returns whether the key is complete. A receiver must still send its last message.
  bool done() const;
  /// Returns the reconciled key, as `ReconcileCounts::key_bits` packed bits.
  /// \throws InputError unless the party is `done`.
  std::span<const std::uint8_t> key() const;
  /// Returns the counts.
  const ReconcileCounts& counts() const;
  /// Returns the raw values that have gone into the key, in rising order.
  std::span<const RawRange> kept_ranges() const;
  /// Returns the name of the device in use. The name is never "auto".
  std::string device() const;
  /// Returns a warning if "auto" had to skip a faster device, as `Decoder::device_warning` does.
  const std::string& device_warning() const;

 private:
  friend class Sender;
  friend class Receiver;
  Party(bool is_sender, RawKey key, const ReconcileOptions& options);

  struct Exchange;
  std::unique_ptr<Exchange> exchange_;
};

/// The party whose data defines the key. That is Alice for a key of bits, and Bob in the reverse
/// reconciliation of samples. See docs/how-to/reconcile-keys.md.
class Sender : public Party {
 public:
  /// Creates a sender.
  /// \throws InputError if an option is invalid, or if the data does not suit the options.
  /// \throws DeviceError if the named device is absent or failing.
  Sender(RawKey key, const ReconcileOptions& options);

  /// Returns the first message, which is valid until the next call.
  /// \throws InputError if the key is too short, or if this is called twice.
  std::span<const std::uint8_t> start();
};

/// The party that decodes, and so needs the faster device.
class Receiver : public Party {
 public:
  /// Creates a receiver. It throws as the constructor of `Sender` does.
  Receiver(RawKey key, const ReconcileOptions& options);
};

}  // namespace parifold
