#pragma once

namespace parifold {

double binary_entropy(double probability);

// The capacity of BPSK over Gaussian noise, in bits per symbol.
double awgn_capacity(double sigma);

// The capacity of Gaussian samples at a signal-to-noise ratio, in bits per sample.
double gaussian_capacity(double snr);
// What is left of that for bits that are hidden in the samples by rotations of some dimensions.
double rotation_capacity(double snr, unsigned dimensions);
// Only the reals, complex numbers, quaternions and octonions give such rotations.
void require_dimensions(int dimensions);

}  // namespace parifold
