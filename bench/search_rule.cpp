// Searches the constants of adaptive min-sum, which are in src/plan/ldpc/adaptive_rule.h.
//
//   search_rule                          the constants that all codes share
//   search_rule CODE EBN0 FRAMES [...]   the frames that each code loses at each scale
//
// The first works on a float model, as the kernels have those constants built in. A cost is the
// logarithm of the wrong bits, summed over the later iterations, on noise that never changes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "codes/code_access.hpp"
#include "codes/standards/standard_ldpc.hpp"
#include "parifold/decoder.hpp"
#include "parifold/simulation.hpp"
#include "plan/ldpc/adaptive_rule.h"

namespace parifold {
namespace {

// The slope is given at degree 6, so that it does not move with `more_edges`.
enum Constant : std::uint8_t { reach, slope, more_edges, weight_of_the_least, start };
using Constants = std::array<float, 5>;

class FloatModel {
 public:
  FloatModel(const char* name, double ebn0) : code_(Code::parse(name)) {
    const auto sigma =
        static_cast<float>(std::pow(2 * code_.rate() * std::pow(10, ebn0 / 10), -0.5));
    std::mt19937 random(1);
    std::normal_distribution noise(1.0F, sigma);
    frames_.assign(kEdges / matrix_.edges() + 1, std::vector<float>(code_.n()));
    for (auto& llrs : frames_) {
      for (const std::uint32_t variable : model_of(code_).sent_positions())
        llrs[matrix_.index_of(variable)] = 2 * noise(random) / (sigma * sigma);
    }
  }

  double cost(const Constants& constants) {
    constexpr int kIterations = 25;
    double total = 0;
    for (std::vector<float> posteriors : frames_) {
      std::vector<float> messages(matrix_.circulants() * matrix_.z);
      for (int iteration = 0; iteration < kIterations; ++iteration) {
        float* own = messages.data();
        for (const std::uint32_t row : ldpc_.row_order()) {
          update(constants, matrix_.rows[row], posteriors, own);
          own += matrix_.rows[row].size() * matrix_.z;
        }
        const auto wrong = std::ranges::count_if(std::span(posteriors).first(code_.k()),
                                                 [](float llr) { return llr <= 0; });
        if (wrong == 0) break;
        if (2 * iteration >= kIterations) total += std::log1p(wrong);
      }
    }
    return total;
  }

 private:
  static constexpr std::size_t kEdges = 2'000'000;

  void update(const Constants& constants, const std::vector<Circulant>& row,
              std::vector<float>& posteriors, float* messages) {
    const std::size_t z = matrix_.z;
    const auto weakness = [&](float size) { return common::weakness_of(size, constants[reach]); };
    incoming_.resize(row.size() * z);
    least_.assign(z, 100);
    second_.assign(z, 100);
    sign_.assign(z, 1);
    factor_.assign(z, 0);
    for (std::size_t j = 0; j < row.size(); ++j) {
      const auto column = std::span(posteriors).subspan(row[j].column * z, z);
      std::ranges::rotate_copy(column, column.begin() + row[j].shift, &incoming_[j * z]);
      for (std::size_t i = 0; i < z; ++i) {
        const float value = incoming_[j * z + i] -= messages[j * z + i];
        second_[i] = std::min(second_[i], std::max(least_[i], std::abs(value)));
        least_[i] = std::min(least_[i], std::abs(value));
        sign_[i] *= std::copysign(1.0F, value);
        factor_[i] += weakness(std::abs(value));
      }
    }
    const float scale = ldpc_.adaptive_scale();
    const float own_slope = constants[slope] * (6 + constants[more_edges]) /
                            (static_cast<float>(row.size()) + constants[more_edges]);
    for (std::size_t i = 0; i < z; ++i) {
      const float excess = factor_[i] - constants[weight_of_the_least] * weakness(least_[i]);
      factor_[i] = sign_[i] * scale *
                   std::clamp(std::min(constants[start] / scale, 1.0F) - own_slope * excess,
                              LEAST_ADAPTIVE_FACTOR, 1.0F);
    }
    for (std::size_t j = 0; j < row.size(); ++j) {
      float* const changes = &incoming_[j * z];
      for (std::size_t i = 0; i < z; ++i) {
        const float size = std::abs(changes[i]) == least_[i] ? second_[i] : least_[i];
        const float message = std::copysign(size, changes[i]) * factor_[i];
        changes[i] = message - std::exchange(messages[j * z + i], message);
      }
      float* const column = &posteriors[row[j].column * z];
      std::rotate(changes, changes + z - row[j].shift, changes + z);
      std::transform(column, column + z, changes, column, std::plus());
    }
  }

  Code code_;
  const StandardLdpc& ldpc_ = *model_of(code_).standard();
  const QuasiCyclic& matrix_ = ldpc_.matrix();
  std::vector<std::vector<float>> frames_;
  std::vector<float> incoming_, least_, second_, sign_, factor_;
};

// Moves one constant at a time, in ever smaller steps.
void search_shared_constants() {
  std::array models = {
      FloatModel("nr-ldpc:bg=1,z=384", 0.1),          FloatModel("nr-ldpc:bg=1,z=384,rows=4", 4.05),
      FloatModel("nr-ldpc:bg=2,z=64", 0.05),          FloatModel("dvb-s2:n=64800,rate=1/4", 0.47),
      FloatModel("dvb-s2:n=64800,rate=1/2", 0.87),    FloatModel("dvb-s2:n=64800,rate=9/10", 3.75),
      FloatModel("dvb-s2x:n=32400,rate=1/5", 0.27),   FloatModel("dvb-s2x:n=16200,rate=8/15", 0.93),
      FloatModel("ccsds-ar4ja:k=1024,rate=1/2", 1.25)};
  const auto cost_of = [&](const Constants& constants) {
    double total = 0;
    for (FloatModel& model : models) total += std::log(model.cost(constants));
    return std::exp(total / models.size());
  };
  Constants best = {ADAPTIVE_REACH, common::adaptive_slope(6), 8, 2, common::adaptive_start(1)};
  double least = cost_of(best);
  fmt::print(
      "cost, and then reach, slope at degree 6, more edges, weight of the least and start\n");
  fmt::print("{:.1f}: {:.3g}\n", least, fmt::join(best, " "));
  for (const float step : {0.16F, 0.08F, 0.04F}) {
    for (std::size_t turn = 0; turn < 4 * best.size(); ++turn) {
      const std::size_t which = turn / 2 % best.size();
      Constants tried = best;
      tried[which] *= 1 + (turn % 2 == 0 ? step : -step) * (which == start ? 0.25F : 1);
      const double cost = cost_of(tried);
      if (cost >= least) continue;
      best = tried;
      least = cost;
      fmt::print("{:.1f}: {:.3g}\n", least, fmt::join(best, " "));
    }
  }
}

void try_scales(const std::string& name, double ebn0, std::uint64_t frames) {
  fmt::print("{} at {} dB:", name, ebn0);
  for (const float scale : {0.83F, 0.875F, 0.91F, 0.94F, 1.0F}) {
    Decoder decoder(Code::parse(name), {.algorithm = Algorithm::adaptive_min_sum, .scale = scale});
    const SimulationResult result =
        simulate(decoder, {.value = ebn0}, {.frames = frames, .errors = frames});
    fmt::print("  {}: {} lost in {:.1f}", scale, result.frame_errors, result.mean_iterations);
  }
  fmt::print("\n");
}

}  // namespace
}  // namespace parifold

int main(int count, char** arguments) try {
  if (count == 1) parifold::search_shared_constants();
  for (int i = 1; i + 2 < count; i += 3)
    parifold::try_scales(arguments[i], std::stod(arguments[i + 1]), std::stoull(arguments[i + 2]));
  return count % 3 == 1 ? 0 : 2;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 2;
}
