// DVB's outer code: a shortened binary BCH code, whose parity is appended as a CRC is.
// stages/outer_code.h decodes it.
#pragma once

#include <cstdint>
#include <memory>

#include "codes/outer/bch_math.h"

namespace parifold {

class Bch {
 public:
  // Over the field of 2^m elements, m from 14 to 16. It corrects `t` errors.
  Bch(unsigned m, unsigned t);

  std::size_t parity_bits() const { return tables_->parity_bits; }
  const common::BchTables& tables() const { return *tables_; }

  // Overwrites the last of `bits` packed bits with the parity of those before. Zeros at the start
  // change nothing.
  void end_with_parity(std::uint8_t* packed, std::size_t bits) const;

 private:
  // The generator polynomial, without its highest term.
  common::BchRemainder generator(unsigned m) const;

  std::unique_ptr<common::BchTables> tables_ = std::make_unique<common::BchTables>();
};

}  // namespace parifold
