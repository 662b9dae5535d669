#include "reconcile/key_input.hpp"

#include <algorithm>

#include "core/bits.hpp"
#include "core/errors.hpp"
#include "core/soft_types.hpp"
#include "parifold/bits.hpp"
#include "runtime/transfer/staging.hpp"

namespace parifold::reconcile {
namespace {

// Such bytes would make a key that is 8 times too long, and mostly known.
void refuse_unpacked(std::span<const std::uint8_t> bytes) {
  const std::string_view start(reinterpret_cast<const char*>(bytes.data()),
                               std::min<std::size_t>(bytes.size(), 256));
  for (const std::string_view letters :
       {std::string_view("\0\1", 2), std::string_view("01 \t\r\n,;")}) {
    if (start.find_first_not_of(letters) == std::string_view::npos &&
        std::ranges::count(start, letters[1]) > 32)
      refuse("the key is given as packed bits, but it {}",
             letters[0] == '0' ? "is text of 0 and 1" : "has only one bit in each byte");
  }
}

}  // namespace

KeyInput::KeyInput(RawKey key, bool has_samples) : key_(std::move(key)) {
  const std::array given = {!key_.bits.empty(), key_.unpacked_bits.size() != 0,
                            key_.samples.size() != 0, key_.read_bits != nullptr,
                            key_.read_samples != nullptr};
  if (std::ranges::count(given, true) == 0) refuse("the key is empty");
  if (std::ranges::count(given, true) > 1)
    refuse("give only one of bits, unpacked_bits, samples, read_bits and read_samples");
  if (has_samples != (key_.samples.size() != 0 || key_.read_samples))
    refuse("a key of bits needs qber, and Gaussian samples need snr");
  if (key_.length && packed_bytes(*key_.length) != key_.bits.size())
    refuse("a key of {} bits takes {} bytes, not {}", *key_.length, packed_bytes(*key_.length),
           key_.bits.size());

  has_ended_ = !key_.read_bits && !key_.read_samples;
  end_ =
      key_.length.value_or(8 * key_.bits.size()) + key_.unpacked_bits.size() + key_.samples.size();
  refuse_unpacked(key_.bits);
  bits_.assign(key_.bits.begin(), key_.bits.end());
  if (const BitValues& unpacked = key_.unpacked_bits; unpacked.size() != 0) {
    bits_.resize(packed_bytes(end_));
    read_converted(unpacked.data(), {Conversion::Form::bit_values, unpacked, end_, "the key"}, 0,
                   std::as_writable_bytes(std::span(bits_)));
  }
}

std::size_t KeyInput::look_ahead(std::size_t count) {
  // Memory grows only as values arrive.
  constexpr std::size_t kPiece = 1 << 20;
  if (!has_ended_ && key_.read_samples) read_samples_.reserve(first_ + count + kPiece);
  while (!has_ended_ && end_ - first_ < count) read_more(kPiece);
  return std::min(count, end_ - first_);
}

void KeyInput::read_more(std::size_t count) {
  std::size_t arrived = 0;
  if (key_.read_bits) {
    bits_.resize((end_ + count) / 8);
    arrived = key_.read_bits(std::span(bits_).last(count / 8));
    if (end_ == 0) refuse_unpacked(std::span(bits_).first(std::min(arrived, count) / 8));
  } else {
    read_samples_.resize(end_ + count);
    arrived = key_.read_samples(std::span(read_samples_).last(count));
  }
  end_ += in_range<std::size_t>("the count that a reading function returns", arrived, 0, count);
  has_ended_ = arrived < count;
}

void KeyInput::copy_bits_to(std::size_t first, std::size_t count,
                            std::span<std::uint8_t> packed) const {
  std::ranges::fill(packed, 0);
  copy_bits(bits_.data(), first_ + first, count, packed.data(), 0);
}

SoftValues KeyInput::samples(std::size_t first, std::size_t count) const {
  if (key_.read_samples) return std::span(read_samples_).subspan(first_ + first, count);
  const SoftValues& all = key_.samples;
  const std::ptrdiff_t stride = all.strides() ? all.strides()->value : 1;
  const auto skipped = static_cast<std::ptrdiff_t>((first_ + first) * size_of(all.type()));
  return {static_cast<const std::byte*>(all.data()) + skipped * stride, count, all.type(),
          Strides(0, stride)};
}

void KeyInput::advance(std::size_t count) {
  if (has_ended_) {
    first_ += count;
    return;
  }
  const auto forget = [](auto& values, std::size_t size) {
    values.erase(values.begin(), values.begin() + static_cast<std::ptrdiff_t>(size));
  };
  key_.read_bits ? forget(bits_, count / 8) : forget(read_samples_, count);
  end_ -= count;
}

}  // namespace parifold::reconcile
