#include <algorithm>
#include <functional>
#include <utility>

#include "backends/host/block_kernel.hpp"
#include "backends/host/host_frame.hpp"
#include "backends/host/host_ties.hpp"
#include "backends/host/workers.hpp"
#include "backends/reference/belief_propagation.hpp"
#include "backends/reference/reference.hpp"
#include "plan/relay/relay.hpp"

namespace parifold::reference {
namespace {

class FrameDecoder {
 public:
  explicit FrameDecoder(const LdpcPlan& plan) : plan_(plan), frame_(plan, 1), priors_(plan.n) {
    std::vector<std::uint32_t> variables;
    for (const NodeGroup& group : plan.checks.groups) {
      for (std::uint32_t member = 0; member < group.count; ++member) {
        variables.clear();
        for (std::uint32_t j = 0; j < group.degree; ++j)
          variables.push_back(plan.checks.links[group.first_link + j * group.count + member]);
        propagation_.add_check(plan.checks.nodes[group.first_node + member], variables);
      }
    }
  }

  void decode(const Batch& batch, std::size_t frame) {
    const LdpcRules rules = plan_.rules.limited_to(batch.iterations);
    const std::size_t tested = plan_.checks_to_test(batch);
    Outcome outcome;
    TieWatch ties;
    outcome.nans = frame_.load(batch, frame, priors_);
    propagation_.start(rules, priors_, batch.syndromes ? batch.syndromes[frame] : nullptr);
    if (rules.relays) return relay(batch, frame, rules.iterations, outcome);
    do {
      if (is_time_to_seek_ties(rules, outcome.iterations))
        seek_a_tie(plan_, batch, frame, ties, propagation_.posteriors().data(), 1, 1,
                   std::bind_front(&BeliefPropagation::set_posterior, &propagation_));
      propagation_.iterate();
      ++outcome.iterations;
      outcome.unsatisfied = propagation_.unsatisfied(tested);
    } while (outcome.iterations < rules.iterations &&
             (outcome.unsatisfied != 0 || !rules.early_stop));
    outcome.ok = !ties.has_guessed;
    frame_.store(batch, frame, propagation_.posteriors(), outcome);
  }

 private:
  void relay(const Batch& batch, std::size_t frame, std::uint32_t limit, Outcome outcome) {
    const std::span<const float> posteriors = propagation_.posteriors();
    RelayProgress progress;
    do {
      remember(progress);
      propagation_.iterate();
      outcome.unsatisfied = propagation_.unsatisfied(plan_.m);
      WordWeight word{.faults = outcome.unsatisfied};
      for (std::uint32_t i = 0; i < plan_.n; ++i) word.add(priors_[i], posteriors[i], CERTAIN_LLR);
      if (word.faults == 0 && progress.add_solution(word.weight))
        best_.assign(posteriors.begin(), posteriors.end());
    } while (progress.goes_on(limit, plan_.edges));
    outcome.iterations = progress.iterations();
    outcome.ok = progress.has_a_solution();
    if (outcome.ok) outcome.unsatisfied = 0;
    frame_.store(batch, frame, outcome.ok ? best_ : posteriors, outcome);
  }

  // In place of its prior, each variable gets a bias between that prior and its last posterior.
  // One that was not sent has no memory, or it would come to believe its own checks.
  void remember(const RelayProgress& progress) {
    biases_.resize(plan_.n);
    if (progress.starts_a_leg()) propagation_.forget_messages();
    for (std::uint32_t i = 0; i < plan_.n; ++i) {
      const float strength = progress.is_in_first_leg()
                                 ? kFirstLegsStrength
                                 : plan_.strengths[i + progress.strength_offset()];
      const float posterior = propagation_.posteriors()[i];
      const float bias =
          priors_[i] == 0 ? 0 : priors_[i] + strength / kWholeStrength * (posterior - priors_[i]);
      propagation_.set_posterior(i,
                                 progress.starts_a_leg() ? bias : posterior + (bias - biases_[i]));
      biases_[i] = bias;
    }
  }

  const LdpcPlan& plan_;
  HostFrame<float> frame_;
  std::vector<float> priors_;
  // For Relay-BP.
  std::vector<float> biases_;
  std::vector<float> best_;
  BeliefPropagation propagation_;
};

class ReferenceKernel : public MatrixKernel {
 public:
  explicit ReferenceKernel(const KernelRequest& request)
      : plan_(request.plan.matrix()), threads_(request.threads) {}

  std::size_t frames_in_flight() const override { return threads_.size(); }

  void decode(Queue /*queue*/, const Batch& batch) override {
    workers_.share_out(
        batch.frames, [&](FrameDecoder& worker, std::size_t frame) { worker.decode(batch, frame); },
        *plan_);
  }

 private:
  std::shared_ptr<const LdpcPlan> plan_;
  ThreadPool& threads_;
  Workers<FrameDecoder> workers_{threads_};
};

class LdpcBlockDecoder : public BlockDecoder {
 public:
  explicit LdpcBlockDecoder(const LdpcMethod& method) : method_(method) {}

  void decode(std::span<BlockValues> blocks) override {
    BlockValues& work = blocks[0];
    const CodeBlock& block = *work.block;
    const QuasiCyclic& matrix = block.ldpc->matrix();
    load_checks(*block.ldpc);
    const LdpcRules rules = method_.rules_for(block.ldpc).limited_to(work.iterations);
    propagation_.start(rules, work.llrs, nullptr);
    const auto posteriors = propagation_.posteriors();
    for (std::uint32_t iteration = 1;; ++iteration) {
      propagation_.iterate();
      pack_bits(work.bits, block.k, [&](std::size_t i) { return posteriors[i] < 0; });
      work.undecided =
          static_cast<std::uint32_t>(std::ranges::count(posteriors.first(block.k), 0.0F));
      const Verdict verdict = work.verdict(
          Verdict::by_checks(propagation_.unsatisfied(block.ldpc->core_rows() * matrix.z)));
      work.outcome = verdict.outcome(iteration);
      if (iteration == rules.iterations || (rules.early_stop && verdict.settled)) break;
    }
    if (!work.posteriors.empty()) std::ranges::copy(posteriors, work.posteriors.begin());
  }

 private:
  void load_checks(const StandardLdpc& code) {
    const QuasiCyclic& matrix = code.matrix();
    if (std::exchange(loaded_, &matrix) == &matrix) return;
    propagation_.remove_checks();
    for (const std::uint32_t row : code.row_order()) {
      for (std::size_t lane = 0; lane < matrix.z; ++lane) {
        matrix.list_variables(row, lane, variables_);
        propagation_.add_check(matrix.check(row, lane), variables_);
      }
    }
  }

  LdpcMethod method_;
  BeliefPropagation propagation_;
  const QuasiCyclic* loaded_ = nullptr;
  std::vector<std::uint32_t> variables_;
};

}  // namespace

std::unique_ptr<BlockKernel> make_ldpc_block_kernel(const KernelRequest& request) {
  return make_host_block_kernel(request, [method = LdpcMethod(request.plan.options)] {
    return std::make_unique<LdpcBlockDecoder>(method);
  });
}

std::unique_ptr<MatrixKernel> make_matrix_kernel(const KernelRequest& request) {
  return std::make_unique<ReferenceKernel>(request);
}

}  // namespace parifold::reference
