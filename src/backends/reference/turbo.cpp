// The BCJR algorithm over whole blocks, in the log domain.
#include <algorithm>
#include <array>
#include <cmath>

#include "backends/host/block_kernel.hpp"
#include "backends/reference/reference.hpp"

namespace parifold::reference {
namespace {

using namespace turbo;

constexpr float kImpossible = -1e30F;

using ReferenceMetrics = std::array<float, LTE_STATES>;

constexpr ReferenceMetrics only_state_zero() {
  ReferenceMetrics metrics{};
  metrics.fill(kImpossible);
  metrics[0] = 0;
  return metrics;
}

// The log-probability of a bit, less that of its likelier value: a known bit then costs no
// precision.
float cost(float llr, unsigned bit) { return std::min(bit == 0 ? llr : -llr, 0.0F); }

// One constituent decoder. Its steps include the tail.
class Constituent {
 public:
  struct TrellisStep {
    // The input's LLR from the channel and the other decoder, and the parity's from the channel.
    float input;
    float parity;
    // What the rest of the trellis says of each.
    float input_extrinsic;
    float parity_extrinsic;
  };

  explicit Constituent(bool log_map) : log_map_(log_map) {}

  std::vector<TrellisStep> steps = std::vector<TrellisStep>(kLargestBlock + kTailSteps);

  void run(std::size_t count) {
    alphas_[0] = only_state_zero();
    for (std::size_t i = 0; i < count; ++i) alphas_[i + 1] = forward(steps[i], alphas_[i]);
    ReferenceMetrics beta = only_state_zero();
    for (std::size_t i = count; i-- > 0;) beta = backward(steps[i], alphas_[i], beta);
  }

 private:
  // total = ln(e^total + e^term), or its approximation by the larger.
  void add(float& total, float term) const {
    const float gap = std::abs(total - term);
    total = std::max(total, term) + (log_map_ && gap < 20 ? std::log1p(std::exp(-gap)) : 0);
  }

  static ReferenceMetrics normalised(ReferenceMetrics metrics) {
    const float best = std::ranges::max(metrics);
    for (float& metric : metrics) metric -= best;
    return metrics;
  }

  ReferenceMetrics forward(const TrellisStep& step, const ReferenceMetrics& alpha) const {
    ReferenceMetrics next;
    next.fill(kImpossible);
    for (unsigned state = 0; state < LTE_STATES; ++state) {
      for (unsigned bit = 0; bit < 2; ++bit) {
        add(next[next_state(lte_trellis(), state, bit)],
            alpha[state] + cost(step.input, bit) +
                cost(step.parity, parity(lte_trellis(), state, bit)));
      }
    }
    return normalised(next);
  }

  ReferenceMetrics backward(TrellisStep& step, const ReferenceMetrics& alpha,
                            const ReferenceMetrics& beta) const {
    ReferenceMetrics previous;
    previous.fill(kImpossible);
    std::array by_input = {kImpossible, kImpossible};
    std::array by_parity = by_input;
    for (unsigned state = 0; state < LTE_STATES; ++state) {
      for (unsigned bit = 0; bit < 2; ++bit) {
        const float after = beta[next_state(lte_trellis(), state, bit)];
        const float input_cost = cost(step.input, bit);
        const float parity_cost = cost(step.parity, parity(lte_trellis(), state, bit));
        add(previous[state], input_cost + parity_cost + after);
        add(by_input[bit], alpha[state] + parity_cost + after);
        add(by_parity[parity(lte_trellis(), state, bit)], alpha[state] + input_cost + after);
      }
    }
    step.input_extrinsic = bounded_llr(by_input[0] - by_input[1]);
    step.parity_extrinsic = bounded_llr(by_parity[0] - by_parity[1]);
    return normalised(previous);
  }

  bool log_map_;
  std::vector<ReferenceMetrics> alphas_ =
      std::vector<ReferenceMetrics>(kLargestBlock + kTailSteps + 1);
};

class TurboDecoder : public BlockDecoder {
 public:
  explicit TurboDecoder(const TurboRules& rules) : rules_(rules), constituent_(rules.log_map) {}

  void decode(std::span<BlockValues> blocks) override {
    BlockValues& work = blocks[0];
    const CodeBlock& block = *work.block;
    std::fill_n(extrinsics_.begin(), block.k, 0.0F);
    std::fill_n(beliefs_.begin(), block.k, 0.0F);
    for (std::uint32_t iteration = 1;; ++iteration) {
      const std::uint32_t changed_by_first = half_iteration(block, work.llrs, 0, work.posteriors);
      const std::uint32_t changed_by_second = half_iteration(block, work.llrs, 1, work.posteriors);
      pack_bits(work.bits, block.k, [&](std::size_t i) { return beliefs_[i] < 0; });
      work.undecided = std::count(beliefs_.begin(), beliefs_.begin() + block.k, 0.0F);
      const Verdict verdict =
          work.verdict(Verdict::by_changes(changed_by_first, changed_by_second));
      work.outcome = verdict.outcome(iteration);
      if (rules_.limited_to(work.iterations).stops(iteration, verdict)) return;
    }
  }

 private:
  // Returns how many decisions it changed or left open.
  std::uint32_t half_iteration(const CodeBlock& block, std::span<const float> llrs,
                               std::size_t encoder, std::span<float> posteriors) {
    const std::size_t k = block.k;
    const auto bit_at = [&](std::size_t step) {
      return encoder == 0 ? step : block.interleaver[step];
    };
    const auto input_variable = [&](std::size_t step) {
      return step < k ? 3 * bit_at(step) : tail_input(lte_trellis(), k, encoder, step - k);
    };
    auto& steps = constituent_.steps;
    for (std::size_t i = 0; i < k + kTailSteps; ++i) {
      steps[i].input = llrs[input_variable(i)] + (i < k ? extrinsics_[bit_at(i)] : 0);
      steps[i].parity = llrs[parity_variable(lte_trellis(), k, encoder, i)];
    }
    constituent_.run(k + kTailSteps);

    std::uint32_t changed = 0;
    for (std::size_t i = 0; i < k; ++i) {
      const std::size_t bit = bit_at(i);
      const float belief =
          bit < block.fillers ? CERTAIN_LLR : steps[i].input + steps[i].input_extrinsic;
      const bool same = (belief > 0 && beliefs_[bit] > 0) || (belief < 0 && beliefs_[bit] < 0);
      changed += same ? 0 : 1;
      beliefs_[bit] = belief;
      extrinsics_[bit] = rules_.scale * steps[i].input_extrinsic;
    }
    for (std::size_t i = 0; !posteriors.empty() && i < k + kTailSteps; ++i) {
      posteriors[input_variable(i)] =
          i < k ? beliefs_[bit_at(i)] : steps[i].input + steps[i].input_extrinsic;
      posteriors[parity_variable(lte_trellis(), k, encoder, i)] =
          steps[i].parity + steps[i].parity_extrinsic;
    }
    return changed;
  }

  TurboRules rules_;
  Constituent constituent_;
  // For each of the k bits, in their natural order.
  std::vector<float> extrinsics_ = std::vector<float>(kLargestBlock);
  std::vector<float> beliefs_ = std::vector<float>(kLargestBlock);
};

}  // namespace

std::unique_ptr<BlockKernel> make_turbo_kernel(const KernelRequest& request) {
  return make_host_block_kernel(request, [rules = make_turbo_rules(request.plan.options)] {
    return std::make_unique<TurboDecoder>(rules);
  });
}

}  // namespace parifold::reference
