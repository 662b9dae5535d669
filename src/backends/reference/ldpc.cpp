#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/host_frame.hpp"
#include "backends/reference/reference.hpp"
#include "backends/workers.hpp"

namespace parifold::reference {
namespace {

constexpr float kCertain = std::numeric_limits<float>::infinity();

// The LLR of the sum of two bits, as min-sum has it.
float least_with_sign(float a, float b) {
  const float least = std::min(std::abs(a), std::abs(b));
  return (a < 0) != (b < 0) ? -least : least;
}

// The LLR of the sum of two bits: 2 atanh(tanh(a / 2) tanh(b / 2)), in a form that holds at any
// size.
float box_plus(float a, float b) {
  const float least = least_with_sign(a, b);
  if (std::isinf(a) || std::isinf(b)) return least;
  const float x = std::abs(a);
  const float y = std::abs(b);
  const float loss = std::log1p(std::exp(-std::abs(x - y))) - std::log1p(std::exp(-(x + y)));
  return std::copysign(std::max(std::abs(least) - loss, 0.0F), least);
}

struct Check {
  std::uint32_t row;
  std::vector<std::uint32_t> variables;
  std::vector<float> messages;
};

class BeliefPropagation {
 public:
  explicit BeliefPropagation(const LdpcPlan& plan)
      : rules_(plan.rules), frame_(plan, 1), priors_(plan.n) {
    for (const NodeGroup& group : plan.checks.groups) {
      for (std::uint32_t member = 0; member < group.count; ++member) {
        Check& check = checks_.emplace_back();
        check.row = plan.checks.nodes[group.first_node + member];
        for (std::uint32_t j = 0; j < group.degree; ++j) {
          check.variables.push_back(plan.checks.links[group.first_link + j * group.count + member]);
        }
      }
    }
  }

  void decode(const Batch& batch, std::size_t frame) {
    Outcome outcome;
    outcome.nans = frame_.load(batch, frame, priors_);
    syndrome_ = batch.syndromes ? batch.syndromes[frame] : nullptr;
    posteriors_ = priors_;
    for (Check& check : checks_) check.messages.assign(check.variables.size(), 0);

    do {
      for (Check& check : checks_) update(check);
      if (rules_.flooding) add_up_messages();
      ++outcome.iterations;
      outcome.unsatisfied = static_cast<std::uint32_t>(
          std::ranges::count_if(checks_, [&](const Check& check) { return !holds(check); }));
    } while (outcome.iterations < rules_.iterations &&
             (outcome.unsatisfied != 0 || !rules_.early_stop));
    frame_.store(batch, frame, posteriors_, outcome);
  }

 private:
  bool syndrome_bit(const Check& check) const {
    return syndrome_ != nullptr && get_bit(syndrome_, check.row);
  }

  float combine(float a, float b) const {
    return rules_.min_sum ? least_with_sign(a, b) : box_plus(a, b);
  }

  float corrected(float message) const {
    float size = std::abs(message);
    if (rules_.min_sum) size = std::max(size * rules_.scale - rules_.offset, 0.0F);
    return std::copysign(std::min(size, kMessageLimitLog2 * kLn2), message);
  }

  // Each edge gets the combination of the edges before it and those after it.
  void update(Check& check) {
    const std::size_t degree = check.variables.size();
    incoming_.resize(degree);
    before_.resize(degree);
    float running = syndrome_bit(check) ? -kCertain : kCertain;
    for (std::size_t j = 0; j < degree; ++j) {
      incoming_[j] = posteriors_[check.variables[j]] - check.messages[j];
      before_[j] = running;
      running = combine(running, incoming_[j]);
    }
    float after = kCertain;
    for (std::size_t j = degree; j-- > 0;) {
      check.messages[j] = corrected(combine(before_[j], after));
      after = combine(after, incoming_[j]);
      if (!rules_.flooding) posteriors_[check.variables[j]] = incoming_[j] + check.messages[j];
    }
  }

  void add_up_messages() {
    posteriors_ = priors_;
    for (const Check& check : checks_) {
      for (std::size_t j = 0; j < check.variables.size(); ++j) {
        posteriors_[check.variables[j]] += check.messages[j];
      }
    }
  }

  bool holds(const Check& check) const {
    bool odd = syndrome_bit(check);
    for (const std::uint32_t variable : check.variables) {
      if (posteriors_[variable] == 0) return false;
      odd ^= posteriors_[variable] < 0;
    }
    return !odd;
  }

  LdpcRules rules_;
  HostFrame<float> frame_;
  std::vector<Check> checks_;
  const std::uint8_t* syndrome_ = nullptr;
  std::vector<float> priors_;
  std::vector<float> posteriors_;
  std::vector<float> incoming_;
  std::vector<float> before_;
};

class ReferenceEngine : public Engine {
 public:
  ReferenceEngine(LdpcPlan plan, const DecoderOptions& options)
      : plan_(std::move(plan)), pool_(worker_count(options)), workers_(pool_) {}

  void decode(const Batch& batch) override { workers_.decode_frame_by_frame(batch, plan_); }
  std::string kernel() const override { return kKernel; }
  std::size_t frames_in_flight() const override { return pool_.size(); }

 private:
  LdpcPlan plan_;
  ThreadPool pool_;
  Workers<BeliefPropagation> workers_;
};

}  // namespace

std::unique_ptr<Engine> make_engine(LdpcPlan plan, const DecoderOptions& options) {
  return std::make_unique<ReferenceEngine>(std::move(plan), options);
}

}  // namespace parifold::reference
