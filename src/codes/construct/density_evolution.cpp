// A density is the probabilities of some magnitudes of the LLR, which fix those of the signs too. A
// magnitude between two levels is split between them so that its entropy stays the same.
#include "codes/construct/density_evolution.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>
#include <utility>
#include <vector>

#include "core/capacity.hpp"

namespace parifold {
namespace {

using Density = std::vector<double>;

double chance_of_error(double magnitude) { return 1 / (1 + std::exp(magnitude)); }
double entropy_at(double magnitude) { return binary_entropy(chance_of_error(magnitude)); }

// Returns the last value between `low` and `high` for which `holds` is true.
template <class Holds>
double bisect(double low, double high, int steps, Holds holds) {
  for (int step = 0; step < steps; ++step) {
    const double middle = (low + high) / 2;
    (holds(middle) ? low : high) = middle;
  }
  return low;
}

double bhattacharyya_of(EvolvedChannel channel, double noise) {
  if (channel == EvolvedChannel::awgn) return std::exp(-0.5 / (noise * noise));
  return channel == EvolvedChannel::bsc ? 2 * std::sqrt(noise * (1 - noise)) : noise;
}

// Once errors are rare, a node sends each edge the sum of those on its other edges, times `gain`.
template <class Gain>
std::vector<double> pass_rare_errors(const std::vector<NodeKind>& kinds,
                                     const std::vector<double>& errors, Gain gain) {
  std::vector<double> sent(errors.size());
  std::vector<double> edges(errors.size());
  for (const NodeKind& kind : kinds) {
    const double own_gain = gain(kind);
    const double total =
        std::inner_product(kind.sockets.begin(), kind.sockets.end(), errors.begin(), 0.0);
    for (std::size_t type = 0; type < kind.sockets.size(); ++type) {
      edges[type] += kind.share * kind.sockets[type];
      sent[type] += kind.share * kind.sockets[type] * own_gain * (total - errors[type]);
    }
  }
  for (std::size_t type = 0; type < sent.size(); ++type)
    sent[type] = edges[type] > 0 ? sent[type] / edges[type] : 0;
  return sent;
}

// Whether rare errors die out, as they pass through the variables of degree 2. They can be too rare
// for a density to show.
bool is_stable(const Ensemble& ensemble, double bhattacharyya) {
  constexpr int kRounds = 240;
  std::vector<double> errors(ensemble.edge_types(), 1);
  double growth = 0;
  for (int round = 0; round < kRounds; ++round) {
    errors = pass_rare_errors(ensemble.checks, errors, [](const NodeKind&) { return 1.0; });
    errors = pass_rare_errors(ensemble.variables, errors, [&](const NodeKind& kind) {
      const double own = kind.punctured ? 1 : bhattacharyya;
      return kind.degree() == 2 ? own : 0;
    });
    const double total = std::reduce(errors.begin(), errors.end());
    if (total <= 0) return true;
    for (double& share : errors) share /= total;
    if (round >= kRounds / 2) growth += std::log(total);
  }
  return growth < 0;
}

}  // namespace

class DensityEvolution::Algebra {
 public:
  enum class NodeSide : std::uint8_t { variable, check };

  Algebra(EvolvedChannel channel, double noise, std::size_t levels) {
    // The levels are evenly spaced below `knee`, and in a fixed ratio far above it.
    constexpr double kLargest = 20;
    const double knee = channel == EvolvedChannel::awgn ? 0.5 / (noise * noise + 1) : 1.5;
    const double step = std::asinh(kLargest / knee) / static_cast<double>(levels - 1);
    for (std::size_t i = 0; i < levels; ++i)
      sizes_.push_back(knee * std::sinh(step * static_cast<double>(i)));
    const double flip = std::log((1 - noise) / noise);
    if (channel == EvolvedChannel::bsc)
      *std::ranges::min_element(sizes_ | std::views::drop(1), {},
                                [&](double size) { return std::abs(size - flip); }) = flip;
    std::ranges::transform(sizes_, std::back_inserter(entropies_), entropy_at);

    received.assign(levels, 0);
    const auto receive = [&](double size, double chance) { add(split(size, 1), chance, received); };
    if (channel == EvolvedChannel::bsc) receive(flip, 1);
    if (channel == EvolvedChannel::erasure) receive(0, noise), receive(kLargest, 1 - noise);
    for (int i = -1000; channel == EvolvedChannel::awgn && i <= 1000; ++i)
      receive(std::abs(2 * (1 + noise * i / 125) / (noise * noise)), std::exp(-i * i / 31250.0));
    received = normalised(received);

    for (std::size_t i = 0; i < levels; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        const double a = chance_of_error(sizes_[i]);
        const double b = chance_of_error(sizes_[j]);
        const double odd = a + b - 2 * a * b;
        const double weight = i == j ? 0.5 : 1;
        parities_.push_back(split(std::log((1 - odd) / odd), weight));
        sums_.push_back(split(sizes_[i] + sizes_[j], weight * (1 - odd)));
        differences_.push_back(split(sizes_[i] - sizes_[j], weight * odd));
      }
    }
  }

  // What a node makes of no message at all.
  Density neutral(NodeSide side) const {
    Density density(sizes_.size());
    (side == NodeSide::variable ? density.front() : density.back()) = 1;
    return density;
  }

  Density combined(NodeSide side, const Density& a, const Density& b) const {
    constexpr double kNegligible = 1e-13;
    Density result(a.size());
    for (std::size_t i = 0, pair = 0; i < a.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j, ++pair) {
        const double chance = a[i] * b[j] + a[j] * b[i];
        if (chance < kNegligible) continue;
        add((side == NodeSide::check ? parities_ : sums_)[pair], chance, result);
        if (side == NodeSide::variable) add(differences_[pair], chance, result);
      }
    }
    return result;
  }

  static Density normalised(Density density) {
    const double total = std::reduce(density.begin(), density.end());
    for (double& chance : density) chance /= total > 0 ? total : 1;
    return density;
  }

  double entropy_of(const Density& density) const {
    return std::inner_product(density.begin(), density.end(), entropies_.begin(), 0.0);
  }

  // For each type of edge, the mixture of what the nodes send. `doubt` gets the largest entropy of
  // what a node of several edges sends.
  std::vector<Density> sent_by(NodeSide side, const std::vector<NodeKind>& kinds,
                               const std::vector<Density>& incoming, double& doubt) const {
    Inputs inputs{side, incoming};
    std::vector<Density> sent(incoming.size(), Density(sizes_.size()));
    doubt = 0;
    for (const NodeKind& kind : kinds) {
      if (kind.share <= 0) continue;
      for (const auto& [type, message] : sent_by_one(kind, inputs)) {
        if (kind.degree() > 1) doubt = std::max(doubt, entropy_of(message));
        for (std::size_t i = 0; i < message.size(); ++i)
          sent[type][i] += kind.share * kind.sockets_of(type) * message[i];
      }
    }
    for (Density& density : sent) density = normalised(std::move(density));
    return sent;
  }

  Density received;

 private:
  struct LevelSplit {
    std::uint32_t level;
    float below;
    float above;
  };

  // What arrives at one side's nodes, and the combinations of several like messages so far.
  struct Inputs {
    NodeSide side;
    const std::vector<Density>& of_type;
    std::map<std::pair<std::size_t, std::uint32_t>, Density> powers = {};
  };

  const Density& power(Inputs& inputs, std::size_t type, std::uint32_t count) const {
    if (count == 1) return inputs.of_type[type];
    const auto [entry, is_new] = inputs.powers.try_emplace({type, count});
    if (is_new) {
      const std::uint32_t part = count % 2 == 0 ? count / 2 : count - 1;
      entry->second =
          combined(inputs.side, power(inputs, type, part), power(inputs, type, count - part));
    }
    return entry->second;
  }

  // Combines a density with `count` messages of a type. An empty one stands for no message.
  Density with(Density density, Inputs& inputs, std::size_t type, std::uint32_t count) const {
    if (count == 0) return density;
    const Density& some = power(inputs, type, count);
    return density.empty() ? some : combined(inputs.side, density, some);
  }

  // For each of the node's types. Going over them there and back keeps the work linear in their
  // number.
  std::map<std::size_t, Density> sent_by_one(const NodeKind& kind, Inputs& inputs) const {
    std::map<std::size_t, Density> messages;
    Density earlier = inputs.side == NodeSide::variable && !kind.punctured ? received : Density();
    for (std::size_t type = 0; type < kind.sockets.size(); ++type) {
      if (kind.sockets[type] == 0) continue;
      if (!messages.empty())
        earlier = with(messages.rbegin()->second, inputs, messages.rbegin()->first, 1);
      messages[type] = with(earlier, inputs, type, kind.sockets[type] - 1);
    }
    Density later;
    for (auto& [type, message] : messages | std::views::reverse) {
      if (!later.empty()) message = message.empty() ? later : combined(inputs.side, message, later);
      if (message.empty()) message = neutral(inputs.side);
      if (type != messages.begin()->first)
        later = with(std::move(later), inputs, type, kind.sockets[type]);
    }
    return messages;
  }

  LevelSplit split(double size, double weight) const {
    const auto next = std::upper_bound(sizes_.begin() + 1, sizes_.end() - 1, size);
    const auto level = static_cast<std::uint32_t>(next - sizes_.begin() - 1);
    const double share = std::clamp(
        (entropies_[level] - entropy_at(size)) / (entropies_[level] - entropies_[level + 1]), 0.0,
        1.0);
    return {level, static_cast<float>(weight * (1 - share)), static_cast<float>(weight * share)};
  }

  static void add(const LevelSplit& place, double chance, Density& density) {
    density[place.level] += chance * place.below;
    density[place.level + 1] += chance * place.above;
  }

  std::vector<double> sizes_;
  std::vector<double> entropies_;
  // For each pair of levels: a check's result, and a variable's if the signs agree and if not.
  std::vector<LevelSplit> parities_;
  std::vector<LevelSplit> sums_;
  std::vector<LevelSplit> differences_;
};

double noise_at_capacity(EvolvedChannel channel, double capacity) {
  constexpr int kSteps = 50;
  if (channel == EvolvedChannel::erasure) return 1 - capacity;
  if (channel == EvolvedChannel::bsc)
    return bisect(0, 0.5, kSteps,
                  [&](double flips) { return 1 - binary_entropy(flips) > capacity; });
  return bisect(0, 1000, kSteps, [&](double sigma) { return awgn_capacity(sigma) > capacity; });
}

DensityEvolution::DensityEvolution(EvolvedChannel channel, double noise, std::size_t levels)
    : algebra_(std::make_shared<Algebra>(channel, noise, levels)) {}

double DensityEvolution::iterations_for(const Ensemble& ensemble, double most) const {
  constexpr double kKnown = 1e-3;
  using Side = Algebra::NodeSide;
  constexpr double kLeastProgress = 1e-7;
  std::vector<Density> messages(ensemble.edge_types(), algebra_->neutral(Side::variable));
  double last_doubt = 1;
  double last_entropy = HUGE_VAL;
  for (int iteration = 0; iteration <= most; ++iteration) {
    double doubt = 0;
    messages = algebra_->sent_by(Side::variable, ensemble.variables, messages, doubt);
    if (doubt < kKnown) return iteration - std::log(kKnown / doubt) / std::log(last_doubt / doubt);
    last_doubt = doubt;
    double entropy = 0;
    for (const Density& message : messages) entropy += algebra_->entropy_of(message);
    if (std::exchange(last_entropy, entropy) - entropy < kLeastProgress) break;
    messages = algebra_->sent_by(Side::check, ensemble.checks, messages, doubt);
  }
  return HUGE_VAL;
}

double threshold_of(const Ensemble& ensemble, EvolvedChannel channel) {
  // An erased bit is either unknown or known. A protograph's many types of edges take long.
  const std::size_t gaussian_levels = ensemble.edge_types() > 32 ? 48 : 96;
  const std::size_t levels = channel == EvolvedChannel::erasure ? 2 : gaussian_levels;
  constexpr double kMostIterations = 3000;
  return bisect(0, noise_at_capacity(channel, ensemble.rate()), 13, [&](double noise) {
    return is_stable(ensemble, bhattacharyya_of(channel, noise)) &&
           DensityEvolution(channel, noise, levels).iterations_for(ensemble, kMostIterations) <
               HUGE_VAL;
  });
}

}  // namespace parifold
