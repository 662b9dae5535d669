#include "codes/code_model.hpp"

#include "codes/frame_layout.hpp"
#include "codes/standards/gold_sequence.h"
#include "parifold/bits.hpp"

namespace parifold {
namespace {

void scramble(std::uint32_t c_init, std::uint8_t* packed, std::size_t bits) {
  common::GoldSequence sequence = common::gold_sequence_at(c_init, 0);
  for (std::size_t byte = 0; byte < packed_bytes(bits); ++byte) {
    const std::uint32_t flips = take_gold_bits(&sequence, 8);
    packed[byte] ^= pack_byte(byte, bits, [&](std::size_t i) { return (flips >> i % 8 & 1) != 0; });
  }
}

}  // namespace

CodeKind CodeModel::kind() const {
  return as_ldpc() != nullptr ? CodeKind::matrix : layout()->blocks.front().kind();
}

const Constellation* CodeModel::constellation() const {
  return layout() != nullptr ? layout()->constellation : nullptr;
}

void CodeModel::require_one_mode() const {
  if (framing_.has_any_mode)
    refuse("{}: this name is only for decoding a stream of PLFRAMEs; here, name one MODCOD", name_);
}

void CodeModel::pick_sent_bits(const std::uint8_t* word, std::uint8_t* sent_bits) const {
  if (as_ldpc() == nullptr) {
    layout()->pick_sent_bits(word, sent_bits);
    if (layout()->facts.is_scrambled != 0) scramble(layout()->facts.c_init, sent_bits, sent());
    flip_bits(layout()->blocks.front().sent_flips, sent(), sent_bits);
    return;
  }
  std::call_once(has_picker_, [&] {
    picker_ =
        BitPicker(sent(), [positions = sent_positions()](std::size_t i) { return positions[i]; });
  });
  picker_.pick(word, sent_bits);
}

void CodeModel::require_matrix() const {
  if (is_turbo(kind()))
    refuse("{}: a turbo code has no parity-check matrix, and no syndromes", name_);
  if (as_ldpc() == nullptr)
    refuse(
        "{}: a code with a CRC, rate matching or an outer code has no single matrix; for a matrix "
        "or syndromes, name the LDPC code alone",
        name_);
}

}  // namespace parifold
