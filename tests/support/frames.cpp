#include "support/frames.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>

#include "codes/code_access.hpp"
#include "codes/ldpc_code.hpp"

namespace parifold::test {
namespace {

template <class T>
std::vector<T> frames_of(const std::vector<T>& all, std::size_t count, std::size_t first,
                         std::size_t size) {
  const auto part = std::span(all).subspan(all.size() / count * first, all.size() / count * size);
  return {part.begin(), part.end()};
}

template <class T>
void extend(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

}  // namespace

std::vector<std::uint8_t> pack(const Bits& bits, std::size_t frame_bits) {
  std::vector<std::uint8_t> packed;
  for (std::size_t i = 0; i < bits.size(); ++i) {
    const std::size_t place = i % frame_bits % 8;
    if (place == 0) packed.push_back(0);
    if (bits[i] != 0) packed.back() |= static_cast<std::uint8_t>(0x80 >> place);
  }
  return packed;
}

Bits unpack(std::span<const std::uint8_t> packed, std::size_t frame_bits) {
  Bits bits;
  for (std::size_t first = 0; first < packed.size(); first += packed_bytes(frame_bits)) {
    for (std::size_t i = 0; i < frame_bits; ++i) {
      bits.push_back((packed[first + i / 8] & 0x80 >> i % 8) != 0 ? 1 : 0);
    }
  }
  return bits;
}

Bits random_bits(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Bits bits(count);
  for (auto& bit : bits) bit = random() & 1;
  return bits;
}

Bits encode(const Code& code, const Bits& messages) {
  std::vector<std::uint8_t> sent(messages.size() / code.k() * packed_bytes(code.sent()));
  Encoder(code).encode(pack(messages, code.k()), sent);
  return unpack(sent, code.sent());
}

Bits from_hex(const std::string& hex, std::size_t bits) {
  std::vector<std::uint8_t> bytes;
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    bytes.push_back(static_cast<std::uint8_t>(std::stoi(hex.substr(i, 2), nullptr, 16)));
  }
  return unpack(bytes, bits);
}

ParityChecks random_matrix(std::size_t variables, std::size_t checks,
                           const std::vector<std::size_t>& degrees, unsigned seed) {
  std::mt19937 random(seed);
  ParityChecks matrix{.variables = variables};
  matrix.rows.resize(checks);
  std::vector<std::size_t> deck;
  for (std::uint32_t column = 0; column < variables; ++column) {
    for (std::size_t placed = 0; placed < degrees[column % degrees.size()];) {
      if (deck.empty()) {
        deck.resize(checks);
        std::iota(deck.begin(), deck.end(), 0);
        std::ranges::shuffle(deck, random);
      }
      auto& row = matrix.rows[deck.back()];
      deck.pop_back();
      if (!row.empty() && row.back() == column) continue;
      row.push_back(column);
      ++placed;
    }
  }
  return matrix;
}

ParityChecks paths_of_checks(std::size_t variables, const std::vector<std::uint32_t>& degrees,
                             std::uint32_t longest) {
  ParityChecks matrix{.variables = variables};
  std::uint32_t next = 0;
  for (const std::uint32_t degree : degrees) {
    for (std::uint32_t length = 1; length <= longest; ++length, ++next) {
      for (std::uint32_t check = 0; check < length; ++check, next += degree - 1) {
        auto& row = matrix.rows.emplace_back(degree);
        std::iota(row.begin(), row.end(), next);
      }
    }
  }
  return matrix;
}

ParityChecks checks_of(const Code& code) {
  const SparseMatrix& sparse = model_of(code).ldpc().matrix();
  ParityChecks matrix{.variables = code.n()};
  for (std::size_t row = 0; row < sparse.rows(); ++row) {
    matrix.rows.emplace_back(sparse.row(row).begin(), sparse.row(row).end());
  }
  for (std::uint32_t variable = 0; variable < code.n(); ++variable) {
    if (!std::ranges::binary_search(model_of(code).sent_positions(), variable)) {
      matrix.punctured.push_back(variable);
    }
  }
  return matrix;
}

std::vector<std::uint32_t> sent_variables(const ParityChecks& matrix) {
  std::vector<std::uint32_t> sent(matrix.variables);
  std::iota(sent.begin(), sent.end(), 0);
  std::erase_if(sent,
                [&](auto variable) { return std::ranges::count(matrix.punctured, variable) != 0; });
  return sent;
}

Bits syndromes_of(const ParityChecks& matrix, const Bits& words) {
  Bits syndromes;
  for (std::size_t first = 0; first < words.size(); first += matrix.variables) {
    for (const auto& row : matrix.rows) {
      syndromes.push_back(0);
      for (const auto variable : row) syndromes.back() ^= words[first + variable];
    }
  }
  return syndromes;
}

Frames Frames::part(std::size_t first, std::size_t size) const {
  return {size, frames_of(words, count, first, size), frames_of(syndromes, count, first, size),
          frames_of(llrs, count, first, size)};
}

Frames through_awgn(const ParityChecks& matrix, Bits words, double sigma, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution noise(0.0, sigma);
  Frames frames;
  frames.count = words.size() / matrix.variables;
  frames.syndromes = pack(syndromes_of(matrix, words), matrix.rows.size());
  const auto sent = sent_variables(matrix);
  for (std::size_t first = 0; first < words.size(); first += matrix.variables) {
    for (const auto variable : sent) {
      const double sample = (words[first + variable] != 0 ? -1 : 1) + noise(random);
      frames.llrs.push_back(static_cast<float>(2 * sample / (sigma * sigma)));
    }
  }
  frames.words = std::move(words);
  return frames;
}

Frames noisy_words(const ParityChecks& matrix, std::size_t count, double sigma, unsigned seed) {
  return through_awgn(matrix, random_bits(count * matrix.variables, seed + 1000), sigma, seed);
}

Bits valid_messages(const Code& code, std::size_t frames, unsigned seed) {
  auto packed = pack(random_bits(frames * code.k(), seed), code.k());
  for (std::size_t frame = 0; frame < frames; ++frame) {
    model_of(code).complete_message(&packed[frame * packed_bytes(code.k())]);
  }
  return unpack(packed, code.k());
}

std::vector<float> received(const Code& code, const Bits& messages, double sigma, unsigned seed) {
  return through_awgn({.variables = code.sent(), .rows = {{}}}, encode(code, messages), sigma, seed)
      .llrs;
}

void Decoded::append(const Decoded& more) {
  extend(bits, more.bits);
  extend(soft, more.soft);
  extend(extrinsic, more.extrinsic);
  extend(outcomes, more.outcomes);
}

std::size_t Decoded::frames_ok() const {
  return static_cast<std::size_t>(std::ranges::count(outcomes, true, &Outcome::ok));
}

std::size_t Decoded::frames_unlike(const Bits& words) const {
  const std::size_t frames = outcomes.size();
  std::size_t unlike = 0;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    unlike += frames_of(bits, frames, frame, 1) != frames_of(words, frames, frame, 1) ? 1 : 0;
  }
  return unlike;
}

Decoded decode_all(Decoder& decoder, const DecodeInput& input, std::size_t frames) {
  // The buffers start with values that no decoder writes.
  constexpr float kPoison = std::numeric_limits<float>::quiet_NaN();
  const Code& code = decoder.code();
  std::vector<std::uint8_t> packed(frames * packed_bytes(code.n()), 0xFF);
  Decoded decoded{{},
                  std::vector(frames * code.n(), kPoison),
                  std::vector(frames * code.sent(), kPoison),
                  std::vector(frames, Outcome{true, ~0U, ~0U, ~0U})};
  decoder.decode(input, {.bits = packed,
                         .outcomes = decoded.outcomes,
                         .soft = decoded.soft,
                         .extrinsic = decoded.extrinsic,
                         .selection = Selection::codeword});
  decoded.bits = unpack(packed, code.n());
  if (pack(decoded.bits, code.n()) != packed) throw std::logic_error("padding bits are not 0");
  return decoded;
}

}  // namespace parifold::test
