// The bytes between the two parties. docs/reference/key-messages.md has the format.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace parifold::reconcile {

constexpr std::size_t kHeaderBytes = 40;
constexpr std::size_t kMostBodyBytes = std::size_t{1} << 28;

enum class Role : std::uint8_t { sender, receiver };

class MessageWriter {
 public:
  // Returns room for so many more bytes. It lasts until the next call.
  std::span<std::uint8_t> extend(std::size_t count);
  void add_bytes(std::span<const std::uint8_t> bytes);
  // Seven bits in a byte, lowest first. The top bit says that more follow.
  void add_number(std::uint64_t number);
  template <class T>
  void add_plain(const T& value) {
    std::memcpy(extend(sizeof value).data(), &value, sizeof value);
  }
  // Makes room for many more bytes.
  void expect(std::size_t count);

 private:
  friend class Transcript;
  std::vector<std::uint8_t> bytes_ = std::vector<std::uint8_t>(kHeaderBytes);
};

// Each function refuses a body that ends too soon.
class MessageReader {
 public:
  explicit MessageReader(std::span<const std::uint8_t> body) : rest_(body) {}

  std::span<const std::uint8_t> take_bytes(std::size_t count);
  // An error calls the number `name`.
  std::uint32_t take_number(std::string_view name, std::size_t least, std::size_t most);
  template <class T>
  T take_plain() {
    T value;
    std::memcpy(&value, take_bytes(sizeof value).data(), sizeof value);
    return value;
  }
  void require_end() const;

 private:
  std::span<const std::uint8_t> rest_;
};

// The size of the whole message that starts with this header. It refuses a bad header.
std::size_t size_of_message(std::span<const std::uint8_t> header);

// Numbers the messages of both parties, and ties each to the one before it.
class Transcript {
 public:
  explicit Transcript(Role own) : own_(own) {}

  std::vector<std::uint8_t> seal(MessageWriter writer);
  // A refusal changes nothing.
  MessageReader open(std::span<const std::uint8_t> message);

  std::uint32_t messages() const { return messages_; }

 private:
  Role own_;
  std::uint32_t messages_ = 0;
  std::uint64_t last_digest_ = 0;
};

}  // namespace parifold::reconcile
