#include "reconcile/confirmation.hpp"

#include <sodium.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold::reconcile {

void choose_fastest_ciphers() { [[maybe_unused]] static const int ready = sodium_init(); }

std::vector<Confirmation> Confirmation::with_fresh_seeds(std::size_t count) {
  std::vector<SixteenBytes> seeds(count);
  fill_with_secret_randomness(std::as_writable_bytes(std::span(seeds)));
  std::vector<Confirmation> confirmations(count);
  for (std::size_t i = 0; i < count; ++i) confirmations[i].seed_ = seeds[i];
  return confirmations;
}

void Confirmation::write(MessageWriter& message, const KeyCode& code,
                         std::span<const std::uint8_t> key) const {
  message.add_plain(code.fingerprint);
  message.add_plain(seed_);
  message.add_plain(hash_of(key));
}

void Confirmation::read(MessageReader& message, const KeyCode& code) {
  if (const auto named = message.take_plain<std::uint64_t>(); named != code.fingerprint)
    refuse(
        "the sender's code has the fingerprint {:016x}, and this party's has {:016x}; use the "
        "same release",
        named, code.fingerprint);
  seed_ = message.take_plain<SixteenBytes>();
  hash_ = message.take_plain<SixteenBytes>();
}

Confirmation::SixteenBytes Confirmation::hash_of(std::span<const std::uint8_t> key) const {
  choose_fastest_ciphers();
  // The second half of Poly1305's key only hides the hash, which is counted as leaked instead.
  std::array<std::uint8_t, crypto_onetimeauth_poly1305_KEYBYTES> whole_seed{};
  std::ranges::copy(seed_, whole_seed.begin());
  SixteenBytes hash;
  crypto_onetimeauth_poly1305(hash.data(), key.data(), key.size(), whole_seed.data());
  return hash;
}

}  // namespace parifold::reconcile
