// Raw keys, and an exchange of messages in which a relay may rewrite them.
#pragma once

#include <cmath>
#include <functional>
#include <random>
#include <vector>

#include "parifold/reconcile.hpp"
#include "reconcile/message.hpp"

namespace parifold::test {

using KeyBytes = std::vector<std::uint8_t>;

template <class Value>
struct RawKeys {
  std::vector<Value> sender;
  std::vector<Value> receiver;
};

// Packed.
inline RawKeys<std::uint8_t> noisy_bits(std::size_t bytes, double qber, unsigned seed) {
  std::mt19937 random(seed);
  KeyBytes key(bytes);
  for (std::uint8_t& byte : key) byte = static_cast<std::uint8_t>(random());
  RawKeys<std::uint8_t> keys{key, key};
  std::geometric_distribution<std::size_t> gap(qber);
  for (std::size_t bit = gap(random); bit < 8 * bytes; bit += 1 + gap(random))
    keys.receiver[bit / 8] ^= 1U << bit % 8;
  return keys;
}

inline RawKeys<float> noisy_samples(std::size_t count, double snr, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> gaussian;
  RawKeys<float> keys;
  for (std::size_t i = 0; i < count; ++i) {
    keys.receiver.push_back(gaussian(random));
    keys.sender.push_back(keys.receiver.back() * static_cast<float>(std::sqrt(snr)) +
                          gaussian(random));
  }
  return keys;
}

inline KeyBytes key_of(const Party& party) { return {party.key().begin(), party.key().end()}; }

inline void exchange_all(Sender& sender, Receiver& receiver) {
  for (auto message = sender.start(); !message.empty();)
    message = sender.step(receiver.step(message));
}

// `rewrite` gets each message's number and body. The relay seals the result anew, so that the
// checksums hold and the body reaches the parser.
inline void exchange_through(Sender& sender, Receiver& receiver,
                             const std::function<void(unsigned, KeyBytes&)>& rewrite) {
  reconcile::Transcript with_sender(reconcile::Role::receiver);
  reconcile::Transcript with_receiver(reconcile::Role::sender);
  unsigned number = 0;
  const auto relayed = [&](std::span<const std::uint8_t> message, reconcile::Transcript& from,
                           reconcile::Transcript& to) {
    from.open(message);
    KeyBytes body(message.begin() + Party::kHeaderSize, message.end());
    rewrite(number++, body);
    reconcile::MessageWriter writer;
    writer.add_bytes(body);
    return to.seal(std::move(writer));
  };
  for (auto message = sender.start(); !message.empty();) {
    const auto answer = receiver.step(relayed(message, with_sender, with_receiver));
    message = sender.step(relayed(answer, with_receiver, with_sender));
  }
}

}  // namespace parifold::test
