// What a GPU needs to know of a turbo block beyond its numbers.
#pragma once

#include <vector>

#include "codes/frame_layout.hpp"
#include "plan/turbo_slot.hpp"

namespace parifold::turbo {

// For each decoder and step, by `place_of_octet`, the on-chip address of the bit that it reads.
std::vector<Octet> step_addresses(const CodeBlock& block);

// For each variable, its place in `block.order`, or a number past the end of that.
std::vector<std::uint16_t> buffer_places(const CodeBlock& block);

std::uint32_t warm_up_octets(const CodeBlock& block);

}  // namespace parifold::turbo
