#pragma once

#include <cstdint>

namespace parifold {

// What a code's decoder works on.
enum class CodeKind : std::uint8_t { matrix, ldpc_blocks, lte_turbo_blocks, ccsds_turbo_blocks };

constexpr bool is_turbo(CodeKind kind) { return kind >= CodeKind::lte_turbo_blocks; }

}  // namespace parifold
