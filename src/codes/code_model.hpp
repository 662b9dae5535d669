#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "codes/code_kind.hpp"
#include "codes/framing/framing.hpp"
#include "codes/outer/crc.hpp"
#include "core/bit_picker.hpp"
#include "core/errors.hpp"
#include "core/os/permissions.hpp"

namespace parifold {

class Constellation;
class ErrorModel;
class LdpcCode;
class StandardLdpc;
struct FrameLayout;
struct QuasiCyclic;

// The interface that every family of codes implements. A `Code` is a handle to one.
class CodeModel {
 public:
  explicit CodeModel(std::string name) : name_(std::move(name)) {}
  virtual ~CodeModel() = default;

  const std::string& name() const { return name_; }
  // Who may read the file that the code came from, if it came from one.
  const Readers& readers() const { return readers_; }
  void set_readers(const Readers& readers) { readers_ = readers; }
  virtual std::size_t n() const = 0;
  virtual std::size_t k() const = 0;
  virtual std::size_t sent() const = 0;
  virtual bool k_is_bound() const { return false; }
  // An estimate of k that is quick to compute at any size.
  virtual std::size_t approximate_k() const { return k(); }
  virtual std::span<const std::uint32_t> message_positions() const = 0;
  // The variable behind each bit that is sent, or n for padding that is always 0.
  virtual std::span<const std::uint32_t> sent_positions() const = 0;

  // The CRC that a valid message ends in.
  virtual Crc message_crc() const { return Crc::none; }
  void complete_message(std::uint8_t* message) const { end_with_crc(message_crc(), message, k()); }
  // One packed message to one packed word of all n variables.
  virtual void encode(const std::uint8_t* message, std::uint8_t* codeword) const = 0;
  // The rest of encoding: from that word to the packed bits that are sent.
  void pick_sent_bits(const std::uint8_t* word, std::uint8_t* sent_bits) const;

  // A code is a plain matrix, or is made of code blocks, or can be taken as either.
  virtual const LdpcCode* as_ldpc() const { return nullptr; }
  virtual const FrameLayout* layout() const { return nullptr; }

  virtual const ErrorModel* as_error_model() const { return nullptr; }

  // The quasi-cyclic form of the matrix, or of each block's matrix. Null if there is none.
  virtual const QuasiCyclic* quasi_cyclic() const { return nullptr; }
  // Null for a plain matrix that is not a standard's, and for a code that is no plain matrix.
  virtual const StandardLdpc* standard() const { return nullptr; }
  bool is_users_matrix() const { return as_ldpc() != nullptr && standard() == nullptr; }
  CodeKind kind() const;
  // Null unless the name fixes it.
  const Constellation* constellation() const;
  const Framing& framing() const { return framing_; }
  void set_framing(const Framing& framing) { framing_ = framing; }
  // Throws for a stream whose headers give the modes, as that has no frames of its own.
  void require_one_mode() const;

  // Both throw for a code that is no plain matrix.
  void require_matrix() const;
  const LdpcCode& ldpc() const {
    require_matrix();
    return *as_ldpc();
  }

  // "awgn" or "bsc" for a `long:` code, and otherwise empty.
  virtual std::string_view intended_channel() const { return {}; }

  // The parameters that all transmissions into one HARQ buffer share; empty if it can have none.
  virtual std::string_view harq_key() const { return {}; }

 protected:
  std::string name_;

 private:
  Readers readers_;
  Framing framing_;
  mutable std::once_flag has_picker_;
  mutable BitPicker picker_;
};

}  // namespace parifold
