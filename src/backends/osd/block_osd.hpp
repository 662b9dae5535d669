#pragma once

#include <map>
#include <mutex>

#include "backends/osd/host_osd.hpp"
#include "plan/plan.hpp"
#include "plan/round.hpp"

namespace parifold {

// OSD's tables for each matrix of blocks, which any thread may ask for. A decoder of jobs has a
// hundred matrices, so each waits for its first failure.
class BlockOsdTables {
 public:
  explicit BlockOsdTables(DecoderOptions options) : options_(std::move(options)) {}

  const HostOsdTables& of(const CodeBlock& block) const;

 private:
  struct OfAMatrix {
    explicit OfAMatrix(const Plan& given)
        : plan(given.matrix()), tables(*plan, given.osd_order()) {}

    std::shared_ptr<const LdpcPlan> plan;
    HostOsdTables tables;
  };

  DecoderOptions options_;
  mutable std::mutex mutex_;
  mutable std::map<const StandardLdpc*, OfAMatrix> matrices_;
};

// One thread's OSD of code blocks that have been judged.
class BlockOsd {
 public:
  explicit BlockOsd(const BlockOsdTables& tables) : tables_(tables) {}

  static bool is_needed(const BlockState& state) {
    return state.passed == 0 && state.unsatisfied != 0;
  }

  // Replaces the block's state, the bits that follow that, and its posteriors unless they are null.
  void decode(const CodeBlock& block, const InputFormat& format, const void* llrs,
              BlockState& state, float* posteriors);

 private:
  const BlockOsdTables& tables_;
  std::map<const StandardLdpc*, HostOsd> searches_;
};

}  // namespace parifold
