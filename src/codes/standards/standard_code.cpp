#include "codes/standards/standard_code.hpp"

#include <map>
#include <numeric>

#include "parifold/bits.hpp"

namespace parifold {

StandardCode::StandardCode(std::string name, const StandardLdpc& code,
                           std::vector<std::uint32_t> sent_positions)
    : LdpcCode(std::move(name), code.matrix().expanded(), SentPositions{std::move(sent_positions)}),
      code_(code),
      message_positions_(positions_from(0, code.k())) {}

void StandardCode::set_layout(FrameLayout layout, std::string harq_key) {
  layout.add_up();
  layout_ = std::move(layout);
  harq_key_ = std::move(harq_key);
}

void StandardCode::encode(const std::uint8_t* message, std::uint8_t* codeword) const {
  codeword[packed_bytes(n()) - 1] = 0;
  code_.encode(message, codeword, 0);
}

std::vector<std::uint32_t> positions_from(std::size_t first, std::size_t end) {
  std::vector<std::uint32_t> positions(end - first);
  std::iota(positions.begin(), positions.end(), first);
  return positions;
}

CodeBlock block_of(const StandardLdpc& code) {
  return {.k = static_cast<std::uint32_t>(code.k()),
          .variables = static_cast<std::uint32_t>(code.matrix().variables()),
          .ldpc = &code};
}

const StandardLdpc& standard_ldpc(const std::string& key,
                                  const std::function<StandardLdpc::Description()>& describe) {
  static std::mutex mutex;
  static std::map<std::string, StandardLdpc> codes;
  const std::lock_guard lock(mutex);
  const auto known = codes.find(key);
  return (known != codes.end() ? known : codes.emplace(key, describe()).first)->second;
}

}  // namespace parifold
