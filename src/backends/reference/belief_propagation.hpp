#pragma once

#include <span>
#include <vector>

#include "plan/ldpc/ldpc_types.hpp"

namespace parifold::reference {

class BeliefPropagation {
 public:
  // Checks are updated in the order in which they are added.
  void remove_checks();
  void add_check(std::uint32_t row, std::span<const std::uint32_t> variables);

  // Both arrays must last until the next start. Without a syndrome, the target is a codeword.
  void start(const LdpcRules& rules, std::span<const float> priors, const std::uint8_t* syndrome);
  void iterate();
  void forget_messages() { messages_.assign(variables_.size(), 0); }
  // Counts the unsatisfied checks among the matrix's first `rows`.
  std::uint32_t unsatisfied(std::size_t rows) const;
  std::span<const float> posteriors() const { return posteriors_; }
  void set_posterior(std::uint32_t variable, float value) { posteriors_[variable] = value; }

 private:
  struct Check {
    std::uint32_t row;
    std::size_t first_edge;
    std::size_t degree;
  };

  bool syndrome_bit(const Check& check) const;
  float combine(float a, float b) const;
  float scale_for(std::span<const float> incoming) const;
  float corrected(float message, float scale) const;
  void update(const Check& check);
  bool holds(const Check& check) const;

  std::vector<Check> checks_;
  // For each edge.
  std::vector<std::uint32_t> variables_;
  std::vector<float> messages_;

  LdpcRules rules_;
  const std::uint8_t* syndrome_ = nullptr;
  std::span<const float> priors_;
  std::vector<float> posteriors_;
  std::vector<float> incoming_;
  std::vector<float> before_;
};

}  // namespace parifold::reference
