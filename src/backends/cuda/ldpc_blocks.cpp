// Rounds of LDPC blocks.
#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "backends/cuda/cuda.hpp"
#include "backends/cuda/ldpc_slots.hpp"
#include "backends/cuda/round.hpp"
#include "codes/bch.hpp"
#include "core/errors.hpp"
#include "plan/team_shapes.hpp"

namespace parifold::cuda {
namespace {

// Those of NR's largest block, which is the only kind with a CRC.
constexpr std::size_t kMostNrBits = 8448;
constexpr std::size_t kMostNrVariables = 26112;

std::vector<std::uint32_t> make_crc_weights() {
  std::vector<std::uint32_t> weights(kCrcKinds * kMostNrBits);
  for (std::size_t kind = 1; kind < kCrcKinds; ++kind) {
    const auto crc = static_cast<Crc>(kind);
    std::uint32_t power = 1U << (32 - length_of(crc));
    for (std::size_t bit = kMostNrBits; bit-- > 0;)
      weights[kind * kMostNrBits + bit] = std::exchange(power, times_x(power, polynomial_of(crc)));
  }
  return weights;
}

class LdpcRoundKernel : public RoundKernel {
 public:
  LdpcRoundKernel(Accelerator& device, const LdpcMethod& method)
      : method_(method),
        launcher_(device, method.rules_for(nullptr).min_sum),
        memory_(device),
        powers_(memory_.upload(make_crc_powers())),
        crc_weights_(memory_.upload(make_crc_weights())),
        multiprocessors_(attribute(cudaDevAttrMultiProcessorCount)) {}

  std::string name() const override { return kCirculantsInThreads; }
  std::size_t frames_in_flight() const override { return 2 * multiprocessors_; }
  std::size_t most_variables() const override { return kMostNrVariables; }
  bool needs_true_scale() const override { return true; }

  // A short NR block has about 10 variables for each bit of its message and CRC.
  std::size_t slot_bytes_for(const CallLimits& limits) const override {
    constexpr std::size_t kBytesForABit = 21;
    constexpr std::size_t kBytesForABlock = 1024;
    return limits.message_bits * kBytesForABit + limits.blocks * kBytesForABlock;
  }

  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    BlockGroup group{.tables = tables_for(block, soft),
                     .k = block.k,
                     .variables = block.variables,
                     .crc = block.crc,
                     .soft = soft};
    group.slot_bytes = static_cast<std::uint32_t>(LdpcSlot::bytes(group));
    return group;
  }

  void form_teams(std::span<BlockGroup> groups, Round& round) const override {
    for (BlockGroup& group : groups) {
      group.first_team = round.teams;
      round.teams += teams_for(group);
    }
  }

  void launch(Queue queue, const Round& round, std::span<const BlockGroup> groups) override {
    cudaStream_t stream = stream_of(queue);
    find_gains(stream, round);
    fill_ldpc_slots(stream, round);
    decode(queue, round, groups);
    const auto has_outer_code = [&](const BlockGroup& group) { return on_host(group).bch.t != 0; };
    if (round.soft || round.unpacked || std::ranges::any_of(groups, has_outer_code))
      finish_ldpc_blocks(stream, round);
    join_blocks(stream, round, powers_);
    check(cudaGetLastError(), "launch the LDPC decoder");
  }

 private:
  const LdpcBlockTables& on_host(const BlockGroup& group) const {
    return uploaded_.at(group.tables);
  }

  std::uint32_t teams_for(const BlockGroup& group) const {
    return static_cast<std::uint32_t>(
        ceil_div(group.slot_count, on_host(group).team.layout.frames));
  }

  // The teams of a launch all take the room of its largest. A few are done soonest side by side,
  // but many should be packed closely.
  void decode(Queue queue, const Round& round, std::span<const BlockGroup> groups) const {
    if (round.teams > groups.size() * multiprocessors_) {
      for (const BlockGroup& group : groups) {
        launcher_.launch(queue, on_host(group).team.layout, teams_for(group),
                         {.call = {},
                          .groups = round.groups + (&group - groups.data()),
                          .group_count = 1,
                          .first_team = group.first_team});
      }
      return;
    }
    for (const Walk walk : kWalks) {
      TeamLayout largest{.walk = walk};
      for (const BlockGroup& group : groups) {
        const TeamLayout& layout = on_host(group).team.layout;
        if (layout.walk != walk) continue;
        largest.threads = std::max(largest.threads, layout.threads);
        largest.chip_bytes = std::max(largest.chip_bytes, layout.chip_bytes);
      }
      if (largest.threads != 0)
        launcher_.launch(queue, largest, round.teams,
                         {.call = {}, .groups = round.groups, .group_count = round.group_count});
    }
  }

  // A radio's first call with a code should not wait, so the tables for every CRC come at once.
  const LdpcBlockTables* tables_for(const CodeBlock& block, bool soft) {
    const LdpcBlockTables*& by_crc = kinds_[{block.ldpc, block.bch, soft}];
    if (by_crc == nullptr) {
      std::vector<LdpcBlockTables> tables(kCrcKinds, make_tables(block, soft));
      for (std::size_t kind = 1; kind < kCrcKinds; ++kind)
        tables[kind].crc_weights = crc_weights_ + kind * kMostNrBits;
      by_crc = memory_.upload(tables);
      for (std::size_t kind = 0; kind < kCrcKinds; ++kind) uploaded_[by_crc + kind] = tables[kind];
    }
    return by_crc + static_cast<std::size_t>(block.crc);
  }

  LdpcBlockTables make_tables(const CodeBlock& block, bool soft) {
    const StandardLdpc& code = *block.ldpc;
    const LdpcRules rules = method_.rules_for(&code);
    const TeamRequest request{.matrix = code.matrix(), .chip_bytes = TeamLauncher::chip_bytes()};
    std::optional<TeamPlan> plan;
    if (rules.min_sum && !soft && code.core_rows() == kShapeCoreRows)
      plan = plan_shaped_team(request);
    if (!plan) plan = plan_listed_team(request);
    if (!plan) {
      fail_device(
          "cuda: a block of {} variables does not fit in this card's {} bytes of shared memory; "
          "use cpu",
          block.variables, request.chip_bytes);
    }
    return {.team = launcher_.upload(*plan, rules),
            .tested_rows = static_cast<std::uint32_t>(code.core_rows()),
            .encoder = upload_encoder(code),
            .bch = block.bch != nullptr ? upload(block.bch->decoder()) : BchDecoder{}};
  }

  EncoderTables upload_encoder(const StandardLdpc& code) {
    std::vector<EncoderTables::Step> steps;
    std::vector<Circulant> terms;
    const auto end_step = [&](Circulant target) {
      steps.push_back({target, static_cast<std::uint32_t>(terms.size())});
    };
    for (const auto& sums : code.generator()) {
      for (std::uint32_t column = 0; column < sums.size(); ++column) {
        for (std::uint32_t shift = 0; shift < code.matrix().z; ++shift) {
          if (sums[column][shift] != 0) terms.push_back({column, shift});
        }
      }
      end_step({static_cast<std::uint32_t>(sums.size() + steps.size()), 0});
    }
    for (const ParityStep& step : code.parity_steps()) {
      terms.insert(terms.end(), step.terms.begin(), step.terms.end());
      end_step(step.target);
    }
    return {memory_.upload(steps), memory_.upload(terms), static_cast<std::uint32_t>(steps.size()),
            code.matrix().staircase};
  }

  BchDecoder upload(BchDecoder bch) {
    bch.powers = memory_.upload(std::span(bch.powers, bch.order));
    bch.logarithms = memory_.upload(std::span(bch.logarithms, bch.order + 1));
    bch.byte_steps = memory_.upload(std::span(bch.byte_steps, 256));
    return bch;
  }

  LdpcMethod method_;
  TeamLauncher launcher_;
  Allocations memory_;
  const CrcPowers* powers_;
  const std::uint32_t* crc_weights_;
  std::size_t multiprocessors_;
  std::map<std::tuple<const StandardLdpc*, const Bch*, bool>, const LdpcBlockTables*> kinds_;
  // By their address on the device.
  std::map<const void*, LdpcBlockTables> uploaded_;
};

}  // namespace

std::unique_ptr<RoundKernel> make_kernel(Accelerator& device, const LdpcMethod& method) {
  return std::make_unique<LdpcRoundKernel>(device, method);
}

}  // namespace parifold::cuda
