// Key reconciliation. Alice's and Bob's keys differ in a few percent of their bits, and end equal.
#include <algorithm>
#include <iostream>
#include <parifold/parifold.hpp>
#include <random>
#include <vector>

int main() try {
  // This stands in for the quantum channel. The bits are packed.
  std::vector<std::uint8_t> alices(125'000);
  std::mt19937 random(1);
  std::ranges::generate(alices, [&] { return static_cast<std::uint8_t>(random()); });
  std::vector<std::uint8_t> bobs = alices;
  std::bernoulli_distribution differs(0.048);
  for (std::size_t i = 0; i < 8 * bobs.size(); ++i) {
    if (differs(random)) bobs[i / 8] ^= 0x80 >> (i % 8);
  }

  // A rough figure for the error rate will do.
  parifold::Sender alice({.bits = alices}, {.qber = 0.04});
  parifold::Receiver bob({.bits = bobs}, {.qber = 0.04});
  for (auto message = alice.start(); !message.empty();) message = alice.step(bob.step(message));

  const bool agree = std::ranges::equal(alice.key(), bob.key());
  std::cout << (agree ? "equal" : "different") << " keys of " << bob.counts().key_bits
            << " bits, of which " << bob.counts().leaked_bits << " have leaked\n";
  return agree ? 0 : 1;
} catch (const parifold::Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
