#pragma once

#include <vector>

#include "codes/frame_layout.hpp"

namespace parifold {

// One block for each base graph and lifting size.
std::vector<CodeBlock> every_nr_block();

// The most code blocks that frames with so many message bits in all can have.
std::size_t most_nr_blocks(std::size_t frames, std::size_t message_bits);

}  // namespace parifold
