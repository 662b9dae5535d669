#pragma once

#include <mutex>

#include "codes/code_model.hpp"
#include "codes/frame_layout.hpp"

namespace parifold {

// A code block that is more than a matrix, or a transport block of several.
class BlockCode : public CodeModel {
 public:
  // Fills in the layout's offsets and totals. `harq_key` is as `CodeModel::harq_key` describes.
  BlockCode(std::string name, std::string harq_key, FrameLayout layout);

  std::size_t n() const override { return layout_.facts.variables; }
  std::size_t k() const override { return layout_.message_bits; }
  std::size_t sent() const override { return layout_.facts.sent; }
  bool k_is_bound() const override { return false; }
  std::size_t approximate_k() const override { return k(); }
  std::span<const std::uint32_t> message_positions() const override { return positions().message; }
  std::span<const std::uint32_t> sent_positions() const override { return positions().sent; }
  Crc message_crc() const override;
  void encode(const std::uint8_t* message, std::uint8_t* codeword) const override;
  const QuasiCyclic* quasi_cyclic() const override;
  const FrameLayout* layout() const override { return &layout_; }
  std::string_view harq_key() const override { return harq_key_; }

 private:
  struct Positions {
    std::vector<std::uint32_t> message;
    std::vector<std::uint32_t> sent;
  };
  // A radio makes a code for each block that it decodes, and never asks for these.
  const Positions& positions() const;

  std::string harq_key_;
  FrameLayout layout_;
  mutable std::once_flag listed_;
  mutable Positions positions_;
};

}  // namespace parifold
