#pragma once

#include <functional>
#include <optional>

#include "codes/frame_layout.hpp"
#include "codes/ldpc_code.hpp"
#include "codes/standards/standard_ldpc.hpp"

namespace parifold {

// A standard's code that is nothing but its matrix, so any LDPC kernel can decode it.
class StandardCode : public LdpcCode {
 public:
  StandardCode(std::string name, const StandardLdpc& code,
               std::vector<std::uint32_t> sent_positions);

  // A layout lets the code be decoded as a job, and have a HARQ buffer.
  void set_layout(FrameLayout layout, std::string harq_key);

  std::size_t k() const override { return code_.k(); }
  std::size_t approximate_k() const override { return k(); }
  std::span<const std::uint32_t> message_positions() const override { return message_positions_; }
  void encode(const std::uint8_t* message, std::uint8_t* codeword) const override;
  const QuasiCyclic* quasi_cyclic() const override { return &code_.matrix(); }
  const StandardLdpc* standard() const override { return &code_; }
  const FrameLayout* layout() const override { return layout_ ? &*layout_ : nullptr; }
  std::string_view harq_key() const override { return harq_key_; }

 private:
  const StandardLdpc& code_;
  std::vector<std::uint32_t> message_positions_;
  std::optional<FrameLayout> layout_;
  std::string harq_key_;
};

// The numbers from `first` to `end`.
std::vector<std::uint32_t> positions_from(std::size_t first, std::size_t end);

// A block of `code` that sends nothing yet.
CodeBlock block_of(const StandardLdpc& code);

// The one code of this name. It is made when it is first asked for, and lasts as long as the
// program.
const StandardLdpc& standard_ldpc(const std::string& key,
                                  const std::function<StandardLdpc::Description()>& describe);

}  // namespace parifold
