#pragma once

namespace parifold {

double binary_entropy(double probability);

// The capacity of BPSK over Gaussian noise, in bits per symbol.
double awgn_capacity(double sigma);

}  // namespace parifold
