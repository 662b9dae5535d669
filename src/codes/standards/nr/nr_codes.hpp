#pragma once

#include <vector>

#include "codes/code_name.hpp"
#include "codes/frame_layout.hpp"
#include "codes/standards/nr/base_graphs.hpp"

namespace parifold {

// As FrameLayout::harq_block_bytes.
constexpr std::uint32_t kNrHarqBlockBytes = nr::kGraphs[0].largest_k() / 8;

// Both outputs keep their memory. The layout is not added up yet.
void lay_out_nr_transport_block(const CodeNumbers& parameters, std::string& harq_key,
                                FrameLayout& layout);

// One block for each base graph and lifting size.
std::vector<CodeBlock> every_nr_block();

// The most code blocks that frames with so many message bits in all can have.
std::size_t most_nr_blocks(std::size_t frames, std::size_t message_bits);

}  // namespace parifold
