// What the sender says about a frame once: the code that it uses, and a hash of its key.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "reconcile/key_code.hpp"
#include "reconcile/message.hpp"

namespace parifold::reconcile {

// Lets libsodium use this CPU's vectors.
void choose_fastest_ciphers();

// The hash is Poly1305. Under a random seed, two keys of L bytes have the same hash with a chance
// of at most 8 ceil(L / 16) / 2^106.
class Confirmation {
 public:
  static constexpr std::size_t kLeakedBits = 128;

  // Each key gets a fresh seed.
  static std::vector<Confirmation> with_fresh_seeds(std::size_t count);
  void write(MessageWriter& message, const KeyCode& code, std::span<const std::uint8_t> key) const;

  // It refuses a message that names another code.
  void read(MessageReader& message, const KeyCode& code);
  bool confirms(std::span<const std::uint8_t> key) const { return hash_of(key) == hash_; }

 private:
  using SixteenBytes = std::array<std::uint8_t, 16>;
  SixteenBytes hash_of(std::span<const std::uint8_t> key) const;

  SixteenBytes seed_{};
  SixteenBytes hash_{};
};

}  // namespace parifold::reconcile
