#pragma once

namespace parifold {

double binary_entropy(double probability);

// Bits for each use of BPSK over AWGN.
double awgn_capacity(double sigma);

}  // namespace parifold
