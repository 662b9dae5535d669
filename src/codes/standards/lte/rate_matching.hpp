// 3GPP TS 36.212 5.1.4.1.
#pragma once

#include "codes/frame_layout.hpp"

namespace parifold {

// Kw: the whole circular buffer, its null places included.
std::uint32_t lte_buffer_size(std::uint32_t k);

// Sets the block's `order` and `start` for a buffer cut to `ncb`. The order may be empty.
void set_lte_sending_order(CodeBlock& block, std::uint32_t ncb, std::uint32_t rv);

}  // namespace parifold
