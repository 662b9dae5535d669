// What a GPU needs to know of a turbo block beyond its numbers.
#pragma once

#include <vector>

#include "codes/turbo_layout.hpp"
#include "plan/turbo_slot.hpp"

namespace parifold::turbo {

// For each decoder and step, by `place_of_octet`, the on-chip address of the bit that it reads.
std::vector<Octet> step_addresses(const TurboBlock& block);

// For each variable, its place in `block.order`, or a number past the end of that.
std::vector<std::uint16_t> buffer_places(const TurboBlock& block);

std::uint32_t warm_up_octets(const TurboBlock& block);

}  // namespace parifold::turbo
