// The tables that describe a code block to the stages.
#pragma once

#include <cstdint>
#include <vector>

#include "codes/frame_layout.hpp"
#include "plan/segment.h"

namespace parifold {

// All but its workspaces, its stages and its place in a frame's payload and blocks.
common::Segment segment_of(const FrameLayout& layout, const CodeBlock& block);

// Whether the two can be in one segment.
bool are_alike(const CodeBlock& a, const CodeBlock& b);

// A common::CodeTables, and the tables that it points to.
std::vector<std::uint8_t> make_code_tables(const CodeBlock& block);

// Each variable's place in the circular buffer. One that is not there is past its end.
void list_buffer_places(const CodeBlock& block, std::vector<std::uint16_t>& places);

}  // namespace parifold
