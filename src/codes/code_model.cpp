#include "codes/code_model.hpp"

namespace parifold {

void CodeModel::pick_sent_bits(const std::uint8_t* word, std::uint8_t* sent_bits) const {
  std::call_once(has_picker_, [&] {
    picker_ =
        BitPicker(sent(), [positions = sent_positions()](std::size_t i) { return positions[i]; });
  });
  picker_.pick(word, sent_bits);
}

void CodeModel::require_matrix() const {
  if (kind() == CodeKind::turbo_blocks)
    refuse("{}: a turbo code has no parity-check matrix, and no syndromes", name_);
  if (as_ldpc() == nullptr)
    refuse(
        "{}: this is more than a matrix; name the LDPC code alone to have its matrix or "
        "syndromes",
        name_);
}

}  // namespace parifold
