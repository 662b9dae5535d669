// The BCJR algorithm over whole blocks, in the log domain.
#include <algorithm>
#include <array>
#include <cmath>

#include "backends/host/block_kernel.hpp"
#include "backends/reference/reference.hpp"
#include "codes/standards/ccsds/ccsds_turbo.hpp"
#include "plan/turbo/ccsds_windows.h"

namespace parifold::reference {
namespace {

constexpr float kImpossible = -1e30F;
constexpr std::size_t kMostSteps = ccsds::kLargestTurboBlock + CCSDS_MEMORY;

// The log-probability of a bit, less that of its likelier value: a known bit then costs no
// precision.
float cost(float llr, unsigned bit) { return std::min(bit == 0 ? llr : -llr, 0.0F); }

// One constituent decoder, with up to `kParities` parity bits in a step. Its steps include the
// tail.
template <unsigned kStates, unsigned kParities>
class Constituent {
 public:
  // For the step's input, and then for each parity.
  using StepLlrs = std::array<float, 1 + kParities>;
  struct TrellisStep {
    // From the channel, and for the input also from the other decoder.
    StepLlrs given;
    // What the rest of the trellis says of each.
    StepLlrs extrinsic;
  };

  explicit Constituent(bool log_map) : log_map_(log_map) {}

  std::vector<TrellisStep> steps = std::vector<TrellisStep>(kMostSteps);

  // Without `soft`, it finds only the extrinsic LLRs of the inputs.
  void run(const common::Trellis& trellis, unsigned encoder, std::size_t count, bool soft) {
    list_branches(trellis, encoder);
    alphas_[0] = only_state_zero();
    for (std::size_t i = 0; i < count; ++i) alphas_[i + 1] = forward(steps[i], alphas_[i]);
    StateMetrics beta = only_state_zero();
    for (std::size_t i = count; i-- > 0;)
      beta = backward(steps[i], alphas_[i], beta, soft ? 1 + kParities : 1);
  }

 private:
  using StateMetrics = std::array<float, kStates>;
  struct Branch {
    unsigned from;
    unsigned to;
    std::array<unsigned, 1 + kParities> bits;

    // Of all its bits but one.
    float cost_without(const TrellisStep& step, std::size_t left_out) const {
      float sum = 0;
      for (std::size_t i = 0; i < bits.size(); ++i)
        sum += i != left_out ? cost(step.given[i], bits[i]) : 0;
      return sum;
    }
  };

  void list_branches(const common::Trellis& trellis, unsigned encoder) {
    const unsigned first = first_parity(trellis, encoder);
    for (unsigned number = 0; number < branches_.size(); ++number) {
      const unsigned state = number / 2;
      const unsigned input = number % 2;
      branches_[number] = {state, next_state(trellis, state, input), {input}};
      for (unsigned i = first; i < first_parity(trellis, encoder + 1); ++i)
        branches_[number].bits.at(1 + i - first) = nth_parity(trellis, i, state, input);
    }
  }

  static StateMetrics only_state_zero() {
    StateMetrics metrics{};
    metrics.fill(kImpossible);
    metrics[0] = 0;
    return metrics;
  }

  // total = ln(e^total + e^term), or its approximation by the larger.
  void add(float& total, float term) const {
    const float gap = std::abs(total - term);
    total = std::max(total, term) + (log_map_ && gap < 20 ? std::log1p(std::exp(-gap)) : 0);
  }

  static StateMetrics normalised(StateMetrics metrics) {
    const float best = std::ranges::max(metrics);
    for (float& metric : metrics) metric -= best;
    return metrics;
  }

  StateMetrics forward(const TrellisStep& step, const StateMetrics& alpha) const {
    StateMetrics next;
    next.fill(kImpossible);
    for (const Branch& branch : branches_)
      add(next[branch.to],
          alpha[branch.from] + cost(step.given[0], branch.bits[0]) + branch.cost_without(step, 0));
    return normalised(next);
  }

  StateMetrics backward(TrellisStep& step, const StateMetrics& alpha, const StateMetrics& beta,
                        std::size_t outputs) const {
    for (std::size_t i = 0; i < outputs; ++i) {
      std::array by_bit = {kImpossible, kImpossible};
      for (const Branch& branch : branches_)
        add(by_bit[branch.bits[i]],
            alpha[branch.from] + branch.cost_without(step, i) + beta[branch.to]);
      step.extrinsic[i] = bounded_llr(by_bit[0] - by_bit[1]);
    }
    StateMetrics previous;
    previous.fill(kImpossible);
    for (const Branch& branch : branches_)
      add(previous[branch.from],
          cost(step.given[0], branch.bits[0]) + branch.cost_without(step, 0) + beta[branch.to]);
    return normalised(previous);
  }

  bool log_map_;
  std::array<Branch, std::size_t{2} * kStates> branches_{};
  std::vector<StateMetrics> alphas_ = std::vector<StateMetrics>(kMostSteps + 1);
};

template <unsigned kStates, unsigned kParities>
class TurboDecoder : public BlockDecoder {
 public:
  explicit TurboDecoder(const TurboRules& rules) : rules_(rules), constituent_(rules.log_map) {}

  void decode(std::span<BlockValues> blocks) override {
    BlockValues& work = blocks[0];
    const CodeBlock& block = *work.block;
    const auto beliefs = std::span(beliefs_).first(block.k);
    const auto count_below = [&](float magnitude) -> std::uint32_t {
      return std::ranges::count_if(beliefs, [&](float llr) { return std::abs(llr) < magnitude; });
    };
    std::fill_n(extrinsics_.begin(), block.k, 0.0F);
    std::ranges::fill(beliefs, 0.0F);
    for (std::uint32_t iteration = 1;; ++iteration) {
      const std::uint32_t changed_by_first = half_iteration(block, work.llrs, 0, work.posteriors);
      const std::uint32_t changed_by_second = half_iteration(block, work.llrs, 1, work.posteriors);
      pack_bits(work.bits, block.k, [&](std::size_t i) { return beliefs[i] < 0; });
      work.undecided = std::ranges::count(beliefs, 0.0F);
      const Verdict verdict =
          work.verdict(rules_.is_ccsds ? Verdict::by_doubts(count_below(CCSDS_DECIDED_LLR),
                                                            count_below(CCSDS_SURE_LLR))
                                       : Verdict::by_changes(changed_by_first, changed_by_second));
      work.outcome = verdict.outcome(iteration);
      if (rules_.limited_to(work.iterations).stops(iteration, verdict)) return;
    }
  }

 private:
  // Returns how many decisions it changed or left open.
  std::uint32_t half_iteration(const CodeBlock& block, std::span<const float> llrs,
                               unsigned encoder, std::span<float> posteriors) {
    const common::Trellis& trellis = block.trellis;
    const std::size_t k = block.k;
    const std::size_t count = k + trellis.memory;
    const unsigned first = first_parity(trellis, encoder);
    const unsigned parities = first_parity(trellis, encoder + 1) - first;
    const auto bit_at = [&](std::size_t step) {
      return encoder == 0 ? step : block.interleaver[step];
    };
    // Calls `visit(index, variable)` for those of a step's bits that the block has.
    const auto for_each_bit = [&](std::size_t step, auto visit) {
      if (step < k) visit(0, input_variable(trellis, bit_at(step)));
      if (step >= k && has_tail_input(trellis, encoder))
        visit(0, tail_input(trellis, k, encoder, step - k));
      for (unsigned i = 0; i < parities; ++i)
        visit(1 + i, parity_variable(trellis, k, first + i, step));
    };
    auto& steps = constituent_.steps;
    for (std::size_t i = 0; i < count; ++i) {
      steps[i].given = {i < k ? extrinsics_[bit_at(i)] : 0};
      for_each_bit(i, [&](std::size_t index, std::size_t variable) {
        steps[i].given[index] += llrs[variable];
      });
    }
    constituent_.run(trellis, encoder, count, !posteriors.empty());

    std::uint32_t changed = 0;
    for (std::size_t i = 0; i < k; ++i) {
      const std::size_t bit = bit_at(i);
      const float belief =
          bit < block.fillers ? CERTAIN_LLR : steps[i].given[0] + steps[i].extrinsic[0];
      const bool same = (belief > 0 && beliefs_[bit] > 0) || (belief < 0 && beliefs_[bit] < 0);
      changed += same ? 0 : 1;
      beliefs_[bit] = belief;
      extrinsics_[bit] = rules_.scale * steps[i].extrinsic[0];
    }
    for (std::size_t i = 0; !posteriors.empty() && i < count; ++i) {
      for_each_bit(i, [&](std::size_t index, std::size_t variable) {
        posteriors[variable] = index == 0 && i < k
                                   ? beliefs_[bit_at(i)]
                                   : steps[i].given[index] + steps[i].extrinsic[index];
      });
    }
    return changed;
  }

  TurboRules rules_;
  Constituent<kStates, kParities> constituent_;
  // For each of the k bits, in their natural order.
  std::vector<float> extrinsics_ = std::vector<float>(kMostSteps);
  std::vector<float> beliefs_ = std::vector<float>(kMostSteps);
};

}  // namespace

std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request) {
  return make_host_block_kernel(
      request, [rules = make_turbo_rules(request.plan)]() -> std::unique_ptr<BlockDecoder> {
        if (rules.is_ccsds) return std::make_unique<TurboDecoder<CCSDS_STATES, 3>>(rules);
        return std::make_unique<TurboDecoder<LTE_STATES, 1>>(rules);
      });
}

}  // namespace parifold::reference
