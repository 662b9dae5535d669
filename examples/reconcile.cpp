// Key reconciliation. Alice and Bob hold keys that differ in 4.8% of their bits. Alice sends a
// syndrome, Bob recovers her key from it, and a hash confirms that they agree.
#include <iostream>
#include <parifold/parifold.hpp>
#include <random>
#include <vector>

namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr double kErrorRate = 0.048;
constexpr int kHashBits = 64;

// Each party builds this for itself. 0.68 suits that error rate, and no built-in code has it.
parifold::Code agreed_code() {
  return parifold::Code::parse("long:rate=0.7,n=100000").adapted({.rate = 0.68});
}

// A Toeplitz hash: with a random `seed`, two different keys agree once in 2^64 times.
std::uint64_t hash_of(const Bytes& key, const Bytes& seed) {
  const auto bit = [](const Bytes& bytes, std::size_t i) { return bytes[i / 8] >> (i % 8) & 1U; };
  std::uint64_t window = 0;
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < 8 * seed.size(); ++i) {
    window = window << 1 | bit(seed, i);
    if (i >= kHashBits && bit(key, i - kHashBits) != 0) hash ^= window;
  }
  return hash;
}

// All that goes over the public channel.
struct Message {
  std::string fingerprint;
  Bytes syndrome;
  Bytes hash_seed;
  std::uint64_t hash = 0;
};

Message alice_sends(const Bytes& key) {
  const parifold::Code code = agreed_code();
  Message message{code.fingerprint(), Bytes(parifold::packed_bytes(code.m())),
                  Bytes(key.size() + kHashBits / 8)};
  parifold::Encoder(code).syndrome_from_sent(key, message.syndrome);
  std::random_device random;
  for (std::uint8_t& byte : message.hash_seed) byte = static_cast<std::uint8_t>(random());
  message.hash = hash_of(key, message.hash_seed);
  return message;
}

// Empty unless it is confirmed.
Bytes bob_recovers(const Bytes& noisy_key, const Message& message) {
  const parifold::Code code = agreed_code();
  if (code.fingerprint() != message.fingerprint) return {};
  Bytes key(noisy_key.size());
  parifold::Decoder(code).decode(
      {.bits = noisy_key, .crossover = kErrorRate, .syndromes = message.syndrome},
      {.bits = key, .selection = parifold::Selection::sent});
  return hash_of(key, message.hash_seed) == message.hash ? key : Bytes();
}

}  // namespace

int main() try {
  // This stands in for the quantum channel.
  const parifold::Code code = agreed_code();
  Bytes alices(parifold::packed_bytes(code.sent()));
  Bytes bobs(alices.size());
  std::mt19937 random(1);
  std::bernoulli_distribution is_one;
  std::bernoulli_distribution differs(kErrorRate);
  for (std::size_t i = 0; i < code.sent(); ++i) {
    const bool bit = is_one(random);
    if (bit) alices[i / 8] |= 0x80 >> (i % 8);
    if (bit != differs(random)) bobs[i / 8] |= 0x80 >> (i % 8);
  }

  const bool agree = bob_recovers(bobs, alice_sends(alices)) == alices;
  std::cout << (agree ? "confirmed" : "failed") << ": a key of " << code.sent()
            << " bits, of which " << code.leaked_bits() + kHashBits << " have leaked\n";
  return agree ? 0 : 1;
} catch (const parifold::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
