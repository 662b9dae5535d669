#include "runtime/calls/readiness.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "codes/standards/lte/lte_codes.hpp"
#include "codes/standards/nr/nr_codes.hpp"
#include "core/errors.hpp"

namespace parifold {

CallLimits limits_for(CodeKind kind, std::size_t frames, std::size_t message_bits,
                      std::size_t sent_bits) {
  constexpr std::size_t kMostFrames = std::size_t{1} << 16;
  constexpr std::size_t kMostBits = std::size_t{1} << 26;
  in_range<std::size_t>("the limit on frames", frames, 1, kMostFrames);
  in_range<std::size_t>("the limit on message bits", message_bits, 1, kMostBits);
  in_range<std::size_t>("the limit on sent bits", sent_bits, 1, kMostBits);
  const bool lte = kind == CodeKind::lte_turbo_blocks;
  const std::size_t blocks = (lte ? most_lte_blocks : most_nr_blocks)(frames, message_bits);
  // A short NR block has about 10 variables for each bit, and one of over 640 bits has under 6.
  // Each block also has CRCs and fillers.
  const std::size_t in_short_nr_blocks = 5 * std::min(message_bits, 640 * frames);
  return {frames, blocks, message_bits, sent_bits,
          (lte ? 3 * message_bits : 6 * message_bits + in_short_nr_blocks) + 600 * blocks};
}

// Every queue gets two transmissions of a block that needs every stage.
void warm_up(Decoder& decoder, Family family, std::size_t cards) {
  constexpr std::size_t kQueuesOfAGpu = 4;
  const std::array<float, 4> llrs = {1, -1, 1, -1};
  const Code block(Grant{.family = family,
                         .tbs = 6200,
                         .g = 4,
                         .qm = 2,
                         .bg = family == Family::lte ? 0U : 2U,
                         .scrambled = true});
  std::vector<HarqBuffer> buffers((decoder.on_gpu() ? kQueuesOfAGpu : 1) * cards);
  std::vector<Ticket> tickets(2 * buffers.size());
  for (std::size_t i = 0; i < tickets.size(); ++i) {
    const Job job{block, {.llrs = llrs}, {}, &buffers[i % buffers.size()], 1};
    tickets[i] = decoder.submit_jobs({&job, 1});
  }
  for (const Ticket& ticket : tickets) ticket.wait();
}

}  // namespace parifold
