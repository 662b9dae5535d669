#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "core/errors.hpp"

namespace parifold {

class LdpcCode;
struct FrameLayout;

// What every family of codes answers. A `Code` is a handle to one of these.
class CodeModel {
 public:
  explicit CodeModel(std::string name) : name_(std::move(name)) {}
  virtual ~CodeModel() = default;

  const std::string& name() const { return name_; }
  virtual std::size_t n() const = 0;
  virtual std::size_t k() const = 0;
  virtual std::size_t sent() const = 0;
  virtual bool k_is_bound() const = 0;
  // Near k, and quick to work out at any size.
  virtual std::size_t approximate_k() const = 0;
  virtual std::span<const std::uint32_t> message_positions() const = 0;
  // The variable behind each bit that is sent.
  virtual std::span<const std::uint32_t> sent_positions() const = 0;

  // Makes random bits a valid message, where a message ends in its CRC.
  virtual void complete_message(std::uint8_t* /*message*/) const {}
  // One packed message to one packed word of all n variables.
  virtual void encode(const std::uint8_t* message, std::uint8_t* codeword) const = 0;

  // Each is null for a code of the other kind.
  virtual const LdpcCode* as_ldpc() const { return nullptr; }
  virtual const FrameLayout* layout() const { return nullptr; }

  // Throws for a code that has no parity-check matrix.
  const LdpcCode& ldpc() const {
    if (as_ldpc() == nullptr) refuse("{}: a turbo code has no parity-check matrix", name_);
    return *as_ldpc();
  }

  // The parameters that all transmissions into one HARQ buffer share.
  virtual std::string_view harq_key() const { return {}; }

 private:
  std::string name_;
};

}  // namespace parifold
