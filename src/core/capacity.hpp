#pragma once

#include <cstddef>

namespace parifold {

double binary_entropy(double probability);

// Bits for each use of BPSK over AWGN.
double awgn_capacity(double sigma);

// The mean of |LLR| for BPSK over AWGN.
double awgn_mean_llr_magnitude(double sigma);

// The same, about where the error rate of a good code of this rate and length starts to fall.
double waterfall_llr_magnitude(double rate, std::size_t length);

}  // namespace parifold
