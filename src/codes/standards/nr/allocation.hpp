// From a grant's MCS and resources to its sizes: 3GPP TS 38.214 5.1.3.
#pragma once

#include "codes/standards/mcs_tables.hpp"

namespace parifold::nr {

const McsTables& mcs_tables();

// For a name or grant with `mcs`.
TransportSizes sizes_of_allocation(const CodeNumbers& parameters);

}  // namespace parifold::nr
