#include "backends/opencl/device/rounds.hpp"

#include <tuple>

namespace parifold::opencl {
namespace {

constexpr std::size_t kLineBytes = 128;
static_assert(sizeof(BlockState) == 16 * sizeof(uint) && sizeof(Outcome) == 4 * sizeof(uint),
              "batch.cl has them too");

uint llrs_at(const BlockGroup& group) {
  return static_cast<uint>(round_up(sizeof(BlockState) + ceil_div(group.k, 8), kLineBytes));
}
uint array_bytes(const BlockGroup& group) {
  return static_cast<uint>(round_up(group.variables * sizeof(float), kLineBytes));
}

// Blocks of one group and job follow one another in its workspaces.
bool are_alike(const BlockSeries& a, const BlockSeries& b) {
  const auto facts = [](const BlockSeries& series) {
    return std::tuple(series.group, series.places.table, series.buffer_size, series.start,
                      series.sent, series.fillers);
  };
  return facts(a) == facts(b);
}

}  // namespace

BlockKernel::BlockKernel(Device& device, bool is_turbo)
    : device_(device),
      memory_(device),
      is_turbo_(is_turbo),
      crc_powers_(memory_.upload(make_crc_powers())),
      tallies_(device),
      program_(
          build_program(device, source_of({"round.cl", "round_input.cl", "round_join.cl"}), "")) {}

BlockGroup BlockKernel::group_with(const void* tables, const CodeBlock& block, bool soft) {
  BlockGroup group{
      .tables = tables, .k = block.k, .variables = block.variables, .crc = block.crc, .soft = soft};
  group.workspace_bytes = llrs_at(group) + (soft ? 2 : 1) * array_bytes(group);
  return group;
}

Workspaces BlockKernel::workspaces_of(const BlockGroup& group) const {
  return {.at = device_.place_of(group.workspaces).offset,
          .bytes = group.workspace_bytes,
          .count = group.blocks,
          .llrs_at = llrs_at(group),
          .posteriors_at = llrs_at(group) + array_bytes(group),
          .k = group.k,
          .variables = group.variables,
          .has_crc = group.crc != Crc::none ? 1U : 0U,
          .soft = group.soft ? 1U : 0U};
}

JobFacts BlockKernel::facts_of(const RoundJob& job, const RoundOnHost& tables) const {
  const auto at = [&](const void* pointer) { return device_.place_of(pointer).offset; };
  const BlockSeries& last = tables.series[job.first_series + job.blocks - 1];
  return {.harq_soft_at = at(job.harq.soft),
          .harq_passed_at = at(job.harq.passed),
          .harq_bits_at = at(job.harq.bits),
          .unpacked_at = at(job.unpacked.data),
          .harq_block_bytes = job.harq.block_bytes,
          .harq_is_fresh = job.harq.fresh ? 1U : 0U,
          .has_unpacked = job.unpacked ? 1U : 0U,
          .selects_sent = job.selects_sent ? 1U : 0U,
          .is_turbo = is_turbo_ ? 1U : 0U,
          .first_frame = job.first_frame,
          .blocks = job.blocks,
          .variables = job.variables,
          .payload_bytes = (last.first_payload_bit + last.payload_bits) / 8,
          .crc_kind = static_cast<uint>(job.transport_crc),
          .crc_polynomial = polynomial_of(job.transport_crc),
          .crc_length = length_of(job.transport_crc)};
}

template <class Visit>
void BlockKernel::for_each_run(Queue queue, const RoundJob& job, const RoundOnHost& tables,
                               Visit visit) const {
  const JobFacts facts = facts_of(job, tables);
  const auto all = tables.series.subspan(job.first_series, job.blocks);
  for (uint first = 0, end = 0; first < job.blocks; first = end) {
    const BlockSeries& series = all[first];
    while (end < job.blocks && are_alike(all[end], series)) ++end;
    const BlockSeries& next = all[end % job.blocks];
    const BlockRun run{
        .workspaces = workspaces_of(tables.groups[series.group]),
        .next_bits_at =
            device_.place_of(tables.groups[next.group].bits(next.first_workspace)).offset,
        .next_workspace_bytes = tables.groups[next.group].workspace_bytes,
        .first_index = first,
        .blocks = end - first,
        .first_workspace = series.first_workspace,
        .first_in_buffer = series.places.first,
        .gap = series.places.gap,
        .after_gap = series.places.after_gap,
        .buffer_size = series.buffer_size,
        .start = series.start,
        .sent = series.sent,
        .columns = series.columns,
        .fillers = series.fillers,
        .first_filler = series.first_filler,
        .first_content = series.first_content,
        .first_sent = series.first_sent,
        .first_variable = series.first_variable,
        .first_payload_bit = series.first_payload_bit,
        .payload_bits = series.payload_bits,
        .first_fitted = series.fitted.first,
        .fitted = series.fitted.sizes};
    visit(RunLauncher(queue, job, facts, run, tables.groups[series.group], series));
  }
}

void BlockKernel::launch(Queue queue, const Round& round, const RoundOnHost& tables) {
  // The workspaces and the unpacked bits are all in this buffer.
  const std::byte* const memory = tables.groups.front().workspaces;
  for (const RoundJob& job : tables.jobs) {
    for_each_run(queue, job, tables, [&](const RunLauncher& launch) { launch(fill_workspaces_); });
  }
  for (const BlockGroup& group : tables.groups) decode(queue, group);

  const std::size_t tally_bytes = round.frames * sizeof(FrameTally);
  void* const tallies = tallies_.of(queue, tally_bytes);
  device_.clear(queue, tallies, tally_bytes);
  for (const RoundJob& job : tables.jobs) {
    for_each_run(queue, job, tables, [&](const RunLauncher& launch) { finish(launch); });
    for_each_run(queue, job, tables,
                 [&](const RunLauncher& launch) { launch(join_blocks_, tallies, crc_powers_); });
    end_frames_.launch(queue, job.batch.frames, kBlockItems, job.batch, facts_of(job, tables),
                       memory, tallies);
    if (job.harq.passed != nullptr)
      for_each_run(queue, job, tables,
                   [&](const RunLauncher& launch) { launch(remember_blocks_, tallies); });
  }
}

}  // namespace parifold::opencl
