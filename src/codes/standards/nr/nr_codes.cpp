// 5G NR: 3GPP TS 38.212 5.2.2 and 5.4.2.
#include "codes/standards/nr/nr_codes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "codes/block_code.hpp"
#include "codes/code_name.hpp"
#include "codes/modulation/constellation.hpp"
#include "codes/standards/family.hpp"
#include "codes/standards/nr/allocation.hpp"
#include "codes/standards/nr/base_graphs.hpp"
#include "codes/standards/standard_code.hpp"
#include "core/bits.hpp"

namespace parifold {
namespace {

using namespace nr;

CodeBlock make_block(const StandardLdpc& code, std::uint32_t fillers, Crc crc) {
  CodeBlock block = block_of(code);
  block.fillers = fillers;
  block.fillers_last = true;
  block.crc = crc;
  return block;
}

void match_rate(const CodeNumbers& parameters, const Graph& graph, std::uint32_t ncb,
                CodeBlock& block) {
  const std::uint32_t z = block.ldpc->matrix().z;
  const std::uint32_t rv = parameters.optional("rv", 0, 3).value_or(0);
  const std::uint32_t k0 = graph.starts.at(rv) * ncb / (graph.buffer_columns() * z) * z;
  const std::uint32_t first = kPuncturedColumns * z;
  const std::uint32_t gap_at = std::max(block.k - block.fillers, first) - first;
  const std::uint32_t gap = block.k - first - gap_at;
  const auto bits_before = [&](std::uint32_t place) {
    return place - (std::clamp(place, gap_at, gap_at + gap) - gap_at);
  };
  if (bits_before(ncb) == 0)
    parameters.refuse_name(
        "a circular buffer of length {} holds no bit that is sent; raise the buffer's limit", ncb);
  block.order = {first, bits_before(ncb), gap_at, gap};
  block.start = bits_before(k0) % block.order.size();
}

// `rate` is that of the MCS, or 0.
const Graph& graph_for(const CodeNumbers& parameters, std::uint32_t tbs, double rate) {
  const auto number = parameters.optional("bg", 1, 2);
  // A retransmission keeps the first transmission's graph, whatever its own MCS says.
  if (number ? parameters.has("rate") : !parameters.has("rate") && rate == 0)
    parameters.refuse_name("give either rate=, the target code rate, or bg=");
  if (number) return kGraphs.at(*number - 1);
  if (parameters.has("rate")) rate = parameters.rate();
  return kGraphs[tbs <= 292 || (tbs <= 3824 && rate <= 0.67) || rate <= 0.25 ? 1 : 0];
}

struct Segmentation {
  Crc transport_crc;
  std::uint32_t payload_bits;
  std::uint32_t blocks;

  Segmentation(const Graph& graph, std::uint32_t tbs)
      : transport_crc(tbs > 3824 ? Crc::crc24a : Crc::crc16),
        payload_bits(tbs + length_of(transport_crc)),
        blocks(payload_bits <= graph.largest_k()
                   ? 1
                   : static_cast<std::uint32_t>(
                         ceil_div(payload_bits, graph.largest_k() - length_of(Crc::crc24b)))) {}

  bool is_even() const { return payload_bits % blocks == 0; }
  std::uint32_t block_bits() const {
    return payload_bits / blocks + (blocks > 1 ? length_of(Crc::crc24b) : 0);
  }
};

// The standard says nothing of a size that does not divide among its blocks.
Segmentation segment(const CodeNumbers& parameters, const Graph& graph, std::uint32_t tbs) {
  const Segmentation parts(graph, tbs);
  if (parts.is_even()) return parts;
  std::array nearest = {tbs, tbs};
  while (!Segmentation(graph, nearest[0]).is_even()) nearest[0] -= 8;
  while (!Segmentation(graph, nearest[1]).is_even()) nearest[1] += 8;
  parameters.refuse_name(
      "a tbs of {} does not divide evenly among {} code blocks; the nearest that do are {} and {}",
      tbs, parts.blocks, nearest[0], nearest[1]);
}

std::uint32_t lifting_size_for(const Graph& graph, const Segmentation& parts) {
  const std::uint32_t bits = parts.payload_bits;
  const std::uint32_t columns = graph.number == 1 || bits > 640 ? graph.message_columns
                                : bits > 560                    ? 9
                                : bits > 192                    ? 8
                                                                : 6;
  return *std::ranges::lower_bound(lifting_sizes(), ceil_div(parts.block_bits(), columns));
}

std::shared_ptr<const CodeModel> nr_code_block(const std::string& name) {
  const Parameters parameters(name, {"bg", "z", "rows", "crc", "fillers", "e", "rv", "qm", "ncb"});
  const Graph& graph = kGraphs.at(parameters.required("bg", 1, 2) - 1);
  const std::uint32_t z = parameters.one_of("z", lifting_sizes());
  const std::uint32_t rows =
      parameters.optional("rows", kCoreRows, graph.rows).value_or(graph.rows);
  const StandardLdpc& code = lifted(graph, z, rows);
  const Crc crc = parameters.crc();
  const std::uint32_t k = graph.message_columns * z;
  if (k <= length_of(crc)) parameters.refuse_name("a block of {} bits has no room for that CRC", k);
  CodeBlock block =
      make_block(code, parameters.optional("fillers", 0, k - length_of(crc) - 1).value_or(0), crc);

  const std::uint32_t whole = block.variables - kPuncturedColumns * z;
  const std::uint32_t ncb = parameters.optional("ncb", 1, whole).value_or(whole);
  const auto e = parameters.optional("e", 1, kMostSentBits);
  if (e) {
    block.sent = *e;
    block.columns = parameters.text("qm") ? parameters.bits_in_a_symbol() : 1;
    parameters.require_multiple("e", *e, block.columns, "qm");
    match_rate(parameters, graph, ncb, block);
  } else if (parameters.text("rv") || parameters.text("qm") || parameters.text("ncb")) {
    parameters.refuse_name("rv, qm and ncb belong to rate matching, which needs e=");
  } else {
    send_variables_from(kPuncturedColumns * z, block);
  }

  std::string harq_key = fmt::format("nr-ldpc:bg={},z={},rows={},crc={},fillers={},ncb={}",
                                     graph.number, z, rows, name_of(crc), block.fillers, ncb);
  FrameLayout layout{
      .blocks = {block}, .message_bits = k - block.fillers, .harq_block_bytes = kNrHarqBlockBytes};
  if (parameters.has("qm")) layout.constellation = &constellation_of_3gpp(block.columns, true);
  if (e || crc != Crc::none || block.fillers != 0)
    return std::make_shared<BlockCode>(name, std::move(harq_key), std::move(layout));
  auto plain = std::make_shared<StandardCode>(
      name, code, positions_from(block.variables - whole, block.variables));
  plain->set_layout(std::move(layout), std::move(harq_key));
  return plain;
}

// TS 38.211 6.3.1.1 and 7.3.1.1.
common::FrameFacts nr_scrambling(const CodeNumbers& parameters) {
  common::FrameFacts facts = {};
  if (!parameters.has("rnti") && !parameters.has("nid") && !parameters.has("q")) return facts;
  facts.is_scrambled = 1;
  facts.c_init = parameters.required("rnti", 0, 65535) << 15;
  facts.c_init += parameters.optional("q", 0, 1).value_or(0) << 14;
  facts.c_init += parameters.required("nid", 0, 1023);
  return facts;
}

// TS 38.214 5.1.7 and TS 38.212 5.4.2.1: only the blocks of the groups that are sent share the
// bits.
void share_among_groups(const CodeNumbers& parameters, const TransportParameters& transport,
                        std::span<CodeBlock> blocks) {
  constexpr std::size_t kMostGroups = 8;
  const std::string_view flags = parameters.word("cbgti").value_or("1");
  if (flags.size() > kMostGroups || flags.find_first_not_of("01") != std::string_view::npos)
    parameters.refuse_name(
        "cbgti has a 0 or 1 for each of up to 8 code block groups, such as 0110, not '{}'", flags);
  const std::size_t groups = std::min(flags.size(), blocks.size());
  const bool flushes = parameters.optional("cbgfi", 0, 1) == 0U;
  std::uint32_t scheduled = 0;
  for (std::size_t group = 0, first = 0; group < groups; ++group) {
    const std::size_t size = blocks.size() / groups + (group < blocks.size() % groups ? 1 : 0);
    for (CodeBlock& block : blocks.subspan(std::exchange(first, first + size), size)) {
      block.sent = flags[group] - '0';
      block.flushes = flushes && block.sent != 0;
      scheduled += block.sent;
    }
  }
  if (scheduled == 0)
    parameters.refuse_name("cbgti sends none of the transport block's {} groups", groups);
  std::uint32_t index = 0;
  for (CodeBlock& block : blocks) {
    if (block.sent != 0)
      block.sent = share_of_sent_bits(transport.g, transport.unit, scheduled, index++);
  }
}

std::shared_ptr<const CodeModel> nr_transport_block(const std::string& name) {
  const Parameters parameters(
      name, {"mcs", "prbs", "table", "symbols", "dmrs", "overhead", "tbs", "rate", "bg", "g", "qm",
             "layers", "rv", "tbs-lbrm", "rnti", "nid", "q", "cbgti", "cbgfi"});
  std::string harq_key;
  FrameLayout layout;
  lay_out_nr_transport_block(parameters, harq_key, layout);
  return std::make_shared<BlockCode>(name, std::move(harq_key), std::move(layout));
}

}  // namespace

void lay_out_nr_transport_block(const CodeNumbers& parameters, std::string& harq_key,
                                FrameLayout& layout) {
  parameters.require_for("mcs", {"prbs", "table", "symbols", "dmrs", "overhead"});
  const TransportSizes of_mcs =
      parameters.has("mcs") ? sizes_of_allocation(parameters) : TransportSizes();
  const TransportParameters transport(parameters, of_mcs);
  const Graph& graph = graph_for(parameters, transport.tbs, of_mcs.rate);
  const Segmentation parts = segment(parameters, graph, transport.tbs);
  const std::uint32_t z = lifting_size_for(graph, parts);
  CodeBlock block =
      make_block(lifted(graph, z, graph.rows), graph.message_columns * z - parts.block_bits(),
                 parts.blocks > 1 ? Crc::crc24b : parts.transport_crc);
  block.columns = transport.qm;

  const std::uint32_t whole = graph.buffer_columns() * z;
  const std::uint32_t limit = parameters.optional("tbs-lbrm", 0, 1U << 30).value_or(0);
  const std::uint32_t ncb = limit == 0 ? whole : std::min(whole, 3 * limit / (2 * parts.blocks));
  match_rate(parameters, graph, ncb, block);

  layout.blocks.assign(parts.blocks, block);
  share_among_groups(parameters, transport, layout.blocks);
  layout.constellation = &constellation_of_3gpp(transport.qm, true);
  layout.is_of_an_mcs = parameters.has("mcs");
  layout.transport_crc = parts.transport_crc;
  layout.message_bits = transport.tbs;
  layout.harq_block_bytes = kNrHarqBlockBytes;
  layout.facts = nr_scrambling(parameters);
  harq_key.clear();
  fmt::format_to(std::back_inserter(harq_key), "nr:tbs={},bg={},ncb={}", transport.tbs,
                 graph.number, ncb);
}

std::vector<CodeFamily> nr_families() {
  return {
      {"nr-ldpc",
       "a 5G NR low-density parity-check (LDPC) code block",
       "nr-ldpc:bg=1,z=384",
       {{"bg", "the base graph, 1 or 2"},
        {"z", "the lifting size: 2, 3, 5, 7, 9, 11, 13 or 15 times a power of two, up to 384"},
        {"rows", "base graph rows to use: 4 to 46, or 4 to 42 for bg=2 (default: all)"},
        kCrcHelp,
        {"fillers", "filler bits at the end of the message (default: 0)"},
        kEHelp,
        kRvHelp,
        {"qm", "bits per symbol, for the bit interleaver: 1, 2, 4, 6, 8 or 10 (default: 1)"},
        kNcbHelp},
       nr_code_block},
      {"nr",
       "a 5G NR transport block",
       "nr:tbs=7680,rate=340/1024,g=23040,qm=4",
       {kMcsHelp,
        {"prbs", "with mcs, the resource blocks: 1 to 275"},
        {"table", fmt::format("with mcs, one of {} (default: the first)",
                              fmt::join(mcs_tables().names(), ", "))},
        {"symbols", "with mcs, the OFDM symbols (default: 14)"},
        {"dmrs", "with mcs, the resource elements of DM-RS in a resource block (default: 12)"},
        {"overhead", "with mcs, its other resource elements without data (default: 0)"},
        kTbsHelp,
        {"rate", "the target code rate, such as 0.5 or 490/1024"},
        {"bg", "the base graph, 1 or 2; give either this or rate"},
        kGHelp,
        kQmHelp,
        kLayersHelp,
        kRvHelp,
        {"tbs-lbrm",
         "the transport block size for limited-buffer rate matching (default: no limit)"},
        {"rnti", "0 to 65535; give it with nid to scramble the bits (default: no scrambling)"},
        {"nid", "the scrambling identity, 0 to 1023"},
        {"q", "the codeword index for scrambling, 0 or 1 (default: 0)"},
        {"cbgti",
         "a 1 for each code block group that is sent, and a 0 for each other (default: all)"},
        {"cbgfi", "0 drops the earlier transmissions of the groups that are sent (default: 1)"}},
       nr_transport_block},
  };
}

std::vector<CodeBlock> every_nr_block() {
  std::vector<CodeBlock> blocks;
  for (const Graph& graph : kGraphs) {
    for (const std::uint32_t z : lifting_sizes()) {
      blocks.push_back(make_block(lifted(graph, z, graph.rows), 0, Crc::none));
      send_variables_from(kPuncturedColumns * z, blocks.back());
    }
  }
  return blocks;
}

std::size_t most_nr_blocks(std::size_t frames, std::size_t message_bits) {
  return frames + (message_bits + frames * length_of(Crc::crc24a)) /
                      (kGraphs[1].largest_k() - length_of(Crc::crc24b));
}

}  // namespace parifold
