#include "simulation/results/confidence.hpp"

#include <boost/math/special_functions/beta.hpp>

namespace parifold {

std::pair<double, double> interval_of_95_percent(std::uint64_t events, std::uint64_t trials) {
  const auto hits = static_cast<double>(events);
  const auto misses = static_cast<double>(trials - events);
  return {events == 0 ? 0 : boost::math::ibeta_inv(hits, misses + 1, 0.025),
          events == trials ? 1 : boost::math::ibeta_inv(hits + 1, misses, 0.975)};
}

}  // namespace parifold
