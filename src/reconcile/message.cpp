#include "reconcile/message.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold::reconcile {
namespace {

constexpr std::array<std::uint8_t, 4> kMessageMagic = {'P', 'F', 'K', 'R'};
// It goes up with any change to a message, or to the matrix that a KeyShape gives.
constexpr std::uint32_t kProtocolVersion = 1;

struct MessageHeader {
  std::array<std::uint8_t, 4> magic = kMessageMagic;
  std::uint32_t version = kProtocolVersion;
  // The sender's messages have the even numbers.
  std::uint32_t number = 0;
  std::uint32_t body_bytes = 0;
  // The `digest` of the message before.
  std::uint64_t previous = 0;
  std::uint64_t body_digest = 0;
  std::uint64_t digest = 0;

  std::uint64_t own_digest() const { return XXH3_64bits(this, offsetof(MessageHeader, digest)); }
};
static_assert(sizeof(MessageHeader) == kHeaderBytes);

MessageHeader header_of(std::span<const std::uint8_t> message) {
  const std::size_t shown = std::min(message.size(), kMessageMagic.size());
  if (!std::ranges::equal(message.first(shown), std::span(kMessageMagic).first(shown)))
    refuse("these bytes are not a message of key reconciliation, or its start is damaged");
  if (message.size() < kHeaderBytes)
    refuse("the message is cut short: it has {} bytes, and its header needs {}", message.size(),
           kHeaderBytes);
  MessageHeader header;
  std::memcpy(&header, message.data(), sizeof header);
  if (header.digest != header.own_digest()) refuse("the message's header is damaged");
  if (header.version != kProtocolVersion)
    refuse("the message has version {}, and this party speaks version {}; use the same release",
           header.version, kProtocolVersion);
  if (header.body_bytes > kMostBodyBytes)
    refuse("the message is too long: it claims {} bytes, and none has more than {}",
           header.body_bytes, kMostBodyBytes);
  return header;
}

}  // namespace

std::span<std::uint8_t> MessageWriter::extend(std::size_t count) {
  bytes_.resize(bytes_.size() + count);
  return std::span(bytes_).last(count);
}

void MessageWriter::expect(std::size_t count) {
  bytes_.reserve(bytes_.size() + count);
  prefer_huge_pages(bytes_.data(), bytes_.capacity());
}

void MessageWriter::add_bytes(std::span<const std::uint8_t> bytes) {
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

void MessageWriter::add_number(std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes_.push_back(static_cast<std::uint8_t>(number | 0x80));
  bytes_.push_back(static_cast<std::uint8_t>(number));
}

std::span<const std::uint8_t> MessageReader::take_bytes(std::size_t count) {
  if (count > rest_.size()) refuse("the message is malformed: it ends too soon");
  return std::exchange(rest_, rest_.subspan(count)).first(count);
}

std::uint32_t MessageReader::take_number(std::string_view name, std::size_t least,
                                         std::size_t most) {
  constexpr unsigned kMostBits = 35;
  std::uint64_t number = 0;
  bool goes_on = true;
  for (unsigned bit = 0; goes_on && bit < kMostBits; bit += 7) {
    const std::uint8_t byte = take_bytes(1)[0];
    number |= std::uint64_t{byte & 0x7FU} << bit;
    goes_on = byte >= 0x80;
  }
  if (goes_on || number < least || number > most)
    refuse("the message is malformed: {} must be from {} to {}, not {}", name, least, most, number);
  return static_cast<std::uint32_t>(number);
}

void MessageReader::require_end() const {
  if (!rest_.empty()) refuse("the message is malformed: {} bytes are left over", rest_.size());
}

std::size_t size_of_message(std::span<const std::uint8_t> header) {
  return kHeaderBytes + header_of(header).body_bytes;
}

std::vector<std::uint8_t> Transcript::seal(MessageWriter writer) {
  const auto body = std::span(writer.bytes_).subspan(kHeaderBytes);
  MessageHeader header{.number = messages_++,
                       .body_bytes = static_cast<std::uint32_t>(body.size()),
                       .previous = last_digest_,
                       .body_digest = XXH3_64bits(body.data(), body.size())};
  last_digest_ = header.digest = header.own_digest();
  std::memcpy(writer.bytes_.data(), &header, sizeof header);
  return std::move(writer.bytes_);
}

MessageReader Transcript::open(std::span<const std::uint8_t> message) {
  const MessageHeader header = header_of(message);
  if (const std::size_t size = kHeaderBytes + header.body_bytes; message.size() != size)
    refuse("the message is {}: it has {} bytes, and should have {}",
           message.size() < size ? "cut short" : "too long", message.size(), size);
  if ((header.number % 2 == 0) == (own_ == Role::sender))
    refuse("the message is from a {0}, and this party is a {0} too",
           own_ == Role::sender ? "sender" : "receiver");
  if (header.number != messages_)
    refuse("the message is {}: it has the number {}, and {} is next",
           header.number < messages_ ? "repeated" : "out of order", header.number, messages_);
  if (header.previous != last_digest_) refuse("the message belongs to another exchange");
  const auto body = message.subspan(kHeaderBytes);
  if (header.body_digest != XXH3_64bits(body.data(), body.size()))
    refuse("the message is damaged: its checksum is wrong");
  ++messages_;
  last_digest_ = header.digest;
  return MessageReader(body);
}

}  // namespace parifold::reconcile
