#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>

namespace parifold {

class LdpcCode;

// What every family of codes answers. A `Code` is a handle to one of these.
class CodeModel {
 public:
  explicit CodeModel(std::string name) : name_(std::move(name)) {}
  virtual ~CodeModel() = default;

  const std::string& name() const { return name_; }
  virtual std::size_t n() const = 0;
  virtual std::size_t k() const = 0;
  virtual bool k_is_bound() const = 0;
  // Near k, and quick to work out at any size.
  virtual std::size_t approximate_k() const = 0;
  virtual std::span<const std::uint32_t> message_positions() const = 0;
  // The variable behind each bit that is sent.
  virtual std::span<const std::uint32_t> sent_positions() const = 0;

  // One packed message to one packed word of all n variables.
  virtual void encode(const std::uint8_t* message, std::uint8_t* codeword) const = 0;

  // Throws for a code that has no parity-check matrix.
  virtual const LdpcCode& ldpc() const = 0;

 private:
  std::string name_;
};

}  // namespace parifold
