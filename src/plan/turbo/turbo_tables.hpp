// What a GPU needs to know of a turbo block beyond its numbers.
#pragma once

#include <span>
#include <vector>

#include "plan/job.hpp"
#include "plan/turbo/windows.hpp"

namespace parifold::turbo {

// For each decoder and step, by `place_of_subwindow`, the on-chip address of the bit that it reads.
std::vector<Subwindow> step_addresses(const CodeBlock& block);

// All but its tables and its place in a round.
BlockGroup group_for(const CodeBlock& block, bool soft);

// Numbers the groups' thread blocks, and tells `round` how many there are, and how large.
void form_ctas(std::span<BlockGroup> groups, Round& round);

// Enough for any call within `limits` that has no soft output.
std::size_t workspace_bytes_for(const CallLimits& limits);

}  // namespace parifold::turbo
