#pragma once

#include <cstdint>
#include <utility>

namespace parifold {

// Clopper and Pearson's: the probabilities at which so many events, or so few, have a chance of
// 2.5% each.
std::pair<double, double> interval_of_95_percent(std::uint64_t events, std::uint64_t trials);

}  // namespace parifold
