#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "codes/code_kind.hpp"
#include "codes/frame_layout.hpp"
#include "parifold/decoder_options.hpp"
#include "plan/ldpc/ldpc_plan.hpp"

namespace parifold {

// What a kernel is asked to decode, and how. The code or the block must outlive the plan.
class Plan {
 public:
  Plan(const LdpcCode& code, const DecoderOptions& options);
  Plan(const CodeBlock& block, const DecoderOptions& options);

  CodeKind kind;
  DecoderOptions options;
  // Null for a plain matrix.
  const CodeBlock* block = nullptr;

  // The first call works it out for a block, as only the kernels for plain matrices need it.
  const std::shared_ptr<const LdpcPlan>& matrix() const;

  bool relays() const;
  std::uint32_t osd_order() const { return static_cast<std::uint32_t>(options.osd.value_or(0)); }
  // Why no kernel for quasi-cyclic codes can take the plan. Empty if one may.
  std::string objection_to_qc() const;

 private:
  mutable std::shared_ptr<const LdpcPlan> matrix_;
};

}  // namespace parifold
