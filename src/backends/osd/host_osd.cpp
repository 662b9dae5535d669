#include "backends/osd/host_osd.hpp"

namespace parifold {
namespace {

// With more, a pass takes long, and early posteriors have too many wrong bits to be of use.
constexpr std::uint32_t kMostChecksForEarlyPasses = 4096;

// In each pass. Together, they let noise pass less than once in 20,000 frames.
std::size_t tries_for(std::uint32_t bits) {
  const double tries = std::exp2(std::min(bits, 32U)) / 20000 / common::kOsdPasses;
  return std::min(static_cast<std::size_t>(tries), kSlabColumns);
}

// On a short code, late posteriors are confidently wrong. A longer one needs them: it often fails
// with only a few wrong bits left.
std::uint32_t last_iteration_for(const LdpcPlan& plan) {
  return std::max(std::min(static_cast<std::uint32_t>(std::sqrt(plan.m)), plan.rules.iterations),
                  4U);
}

}  // namespace

HostOsdTables::HostOsdTables(const LdpcPlan& plan, std::uint32_t order)
    : checks(plan),
      columns(plan.matrix->transposed()),
      view{.n = plan.n,
           .m = plan.m,
           .edges = plan.edges,
           .layers = static_cast<std::uint32_t>(checks.layer_starts.size() - 1),
           .order = order,
           .last_iteration = last_iteration_for(plan),
           .rows = checks.rows.data(),
           .first_edges = checks.first_edges.data(),
           .layer_starts = checks.layer_starts.data(),
           .variables = checks.variables.data(),
           .sources = plan.sources.data()} {}

HostOsd::HostOsd(const HostOsdTables& tables)
    : tables_(tables.view),
      search_(tables.columns, tables_.order),
      values_(std::size_t{2} * tables_.n + tables_.edges),
      frame_{values_.data(), values_.data() + tables_.n,
             values_.data() + std::size_t{2} * tables_.n, nullptr},
      word_(tables_.n),
      tried_(tables_.n) {}

HostOsd::Finding HostOsd::decode(const Batch& batch, std::size_t frame, const WordTest& test) {
  const std::size_t tries = tries_for(test.bits);
  load_frame(tables_, batch, frame, &fit_, frame_);
  double least_weight = INFINITY;
  for (std::uint32_t pass = 0; pass < common::kOsdPasses; ++pass) {
    iterate_for_pass(tables_, frame_, pass);
    if (tables_.m > kMostChecksForEarlyPasses && pass + 1 < common::kOsdPasses) continue;
    const std::size_t found = search_.run(frame_, std::max<std::size_t>(tries, 1));
    if (found == 0) return Finding::none;
    // A guess tends to be all zeros, which pass any CRC.
    for (std::size_t i = 0; !search_.has_guessed() && i < std::min(tries, found); ++i) {
      search_.write_word(i, tried_);
      if (!test.passes(tried_)) continue;
      std::swap(word_, tried_);
      return Finding::confirmed;
    }
    if (search_.weight_of(0) >= least_weight) continue;
    least_weight = search_.weight_of(0);
    search_.write_word(0, word_);
  }
  return Finding::unconfirmed;
}

void HostOsd::decode_and_store(const Batch& batch, std::size_t frame) {
  if (decode(batch, frame, {}) != Finding::none)
    store_word(tables_, batch, frame, frame_, fit_.output_gain, word_.data());
}

}  // namespace parifold
