#pragma once

#include <mutex>

#include "codes/code_model.hpp"
#include "codes/frame_layout.hpp"

namespace parifold {

// A code block with a CRC, rate matching or an outer code, or a transport block of several blocks.
class BlockCode : public CodeModel {
 public:
  // Fills in the layout's offsets and totals. `harq_key` is as `CodeModel::harq_key` describes.
  BlockCode(std::string name, std::string harq_key, FrameLayout layout);

  std::size_t n() const override { return layout_.facts.variables; }
  std::size_t k() const override { return layout_.message_bits; }
  std::size_t sent() const override { return layout_.facts.sent; }
  std::span<const std::uint32_t> message_positions() const override { return positions().message; }
  std::span<const std::uint32_t> sent_positions() const override { return positions().sent; }
  Crc message_crc() const override;
  void encode(const std::uint8_t* message, std::uint8_t* codeword) const override;
  const QuasiCyclic* quasi_cyclic() const override;
  const FrameLayout* layout() const override { return &layout_; }
  std::string_view harq_key() const override { return harq_key_; }

 protected:
  // Takes on another code, and leaves the old one in the arguments. Nobody else may be using it.
  void exchange(std::string& name, std::string& harq_key, FrameLayout& layout);

 private:
  struct Positions {
    std::vector<std::uint32_t> message;
    std::vector<std::uint32_t> sent;
  };
  // Listed on first use, because a radio makes a code for each block and never needs the lists.
  const Positions& positions() const;

  std::string harq_key_;
  FrameLayout layout_;
  mutable std::once_flag listed_;
  mutable Positions positions_;
};

}  // namespace parifold
