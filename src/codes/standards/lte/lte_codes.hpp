#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codes/code_model.hpp"
#include "codes/code_name.hpp"
#include "codes/frame_layout.hpp"

namespace parifold {

// Both outputs keep their memory. The layout is not added up yet.
void lay_out_lte_transport_block(const CodeNumbers& parameters, std::string& harq_key,
                                 FrameLayout& layout);

// One block of each size, rate matched from its whole buffer.
std::vector<CodeBlock> every_lte_block();

// The most code blocks that frames with so many message bits in all can have.
std::size_t most_lte_blocks(std::size_t frames, std::size_t message_bits);

// The same code block, with its three streams in the other order.
struct OtherOrder {
  std::string name;
  const char* order;
};

// None unless the code is a turbo code block without rate matching.
std::optional<OtherOrder> other_stream_order(const CodeModel& code);

}  // namespace parifold
