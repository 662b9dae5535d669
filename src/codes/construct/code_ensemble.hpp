// From a code to the ensemble that it belongs to, and from an ensemble to a code.
#pragma once

#include <memory>

#include "codes/construct/ensemble.hpp"
#include "codes/ldpc_code.hpp"

namespace parifold {

// Whether `ensemble_of` gives the code's protograph, and not just its degree distribution.
bool has_small_protograph(const LdpcCode& code);
// Throws if the code has no small protograph, and its degrees alone would mislead.
Ensemble ensemble_of(const LdpcCode& code);

// `edges` has a row for each check and a column for each of `variables`. Each entry that is not 0
// is a type of edge.
Ensemble protograph(std::span<const std::uint32_t> edges, std::size_t variables,
                    std::span<const std::uint32_t> punctured);

// As `base_for`, but it refuses sizes that no matrix can have.
BaseEnsemble checked_base_for(const Ensemble& ensemble, std::size_t n,
                              std::optional<std::uint32_t> z);

}  // namespace parifold
