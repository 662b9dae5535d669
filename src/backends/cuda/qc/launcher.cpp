#include <algorithm>

#include "backends/cuda/qc/qc.hpp"

namespace parifold::cuda {
namespace {

constexpr int kWarpThreads = 32;

std::size_t teams_on_a_multiprocessor(const void* function, std::uint32_t threads,
                                      std::size_t bytes) {
  int teams = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&teams, function, static_cast<int>(threads),
                                                      bytes),
        "size the kernel's launch");
  return static_cast<std::size_t>(std::max(teams, 1));
}

}  // namespace

TeamLauncher::TeamLauncher(Accelerator& device, bool min_sum)
    : min_sum_(min_sum), memory_(device) {}

std::size_t TeamLauncher::chip_bytes() { return shared_bytes_for_a_block() - kTeamOwnBytes; }

std::size_t TeamLauncher::resident_teams(const TeamLayout& layout) const {
  return teams_on_a_multiprocessor(function_for(layout.walk), layout.threads, layout.chip_bytes) *
         attribute(cudaDevAttrMultiProcessorCount);
}

TeamTables TeamLauncher::upload(const TeamPlan& plan, const LdpcRules& rules) {
  // The limit belongs to the function, which decoders of other codes share.
  check(cudaFuncSetAttribute(function_for(plan.layout.walk),
                             cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(chip_bytes())),
        "load the kernel");
  if (plan.layout.page_bytes > pages_.page_bytes) make_pages(plan.layout.page_bytes);
  return {.layout = plan.layout,
          .rules = rules,
          .program = memory_.upload(plan.program),
          .input_places = memory_.upload(plan.input_places),
          .input_place_count = static_cast<std::uint32_t>(plan.input_places.size()),
          .variable_places = memory_.upload(plan.variable_places),
          .word_places = memory_.upload(plan.word_places),
          .byte_places = memory_.upload(plan.byte_places),
          .first_checks = memory_.upload(plan.first_checks)};
}

void TeamLauncher::launch(Queue queue, const TeamLayout& layout, std::size_t teams,
                          TeamLaunch launch) const {
  launch.pages = pages_;
  void* argument = &launch;
  check(cudaLaunchKernel(function_for(layout.walk), static_cast<unsigned>(teams), layout.threads,
                         &argument, layout.chip_bytes, stream_of(queue)),
        "launch the kernel");
}

const void* TeamLauncher::function_for(Walk walk) const {
  return is_listed(walk) ? listed_team_function(walk, min_sum_) : shaped_team_function(walk);
}

// There is one for each warp that can run, so none waits for long. Earlier launches may still be
// using the smaller ones, which therefore stay.
void TeamLauncher::make_pages(std::uint32_t page_bytes) {
  std::size_t warps = kLargestTeam / kWarpThreads;
  for (const Walk walk : {Walk::listed_pairs, Walk::listed_singles}) {
    // Teams of two warps are the smallest whose number no card limits first.
    warps =
        std::max(warps, 2 * teams_on_a_multiprocessor(function_for(walk), 2 * kWarpThreads, 0) + 1);
  }
  const std::size_t count = warps * attribute(cudaDevAttrMultiProcessorCount);
  if (pages_.memory != nullptr) page_bytes = std::max(page_bytes, 2 * pages_.page_bytes);
  pages_ = {.memory = memory_.allocate<std::byte>(count * page_bytes),
            .taken = const_cast<std::uint32_t*>(memory_.upload(std::vector<std::uint32_t>(count))),
            .page_bytes = page_bytes,
            .per_multiprocessor = static_cast<std::uint32_t>(warps),
            .count = static_cast<std::uint32_t>(count)};
}

}  // namespace parifold::cuda
