#include "codes/standards/lte/lte_codes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "codes/block_code.hpp"
#include "codes/code_name.hpp"
#include "codes/modulation/constellation.hpp"
#include "codes/standards/family.hpp"
#include "codes/standards/lte/interleaver.hpp"
#include "codes/standards/lte/rate_matching.hpp"
#include "codes/standards/mcs_tables.hpp"
#include "core/bits.hpp"

namespace parifold {
namespace {

CodeBlock make_block(std::uint32_t k, std::uint32_t fillers, Crc crc) {
  return {.k = k,
          .variables = static_cast<std::uint32_t>(turbo_variables(lte_trellis(), k)),
          .fillers = fillers,
          .crc = crc,
          .trellis = lte_trellis(),
          .interleaver = lte_interleaver(k)};
}

std::uint32_t block_size(const Parameters& parameters) {
  std::vector<std::uint32_t> sizes;
  for (const Qpp& size : lte_block_sizes()) sizes.push_back(size.k);
  return parameters.one_of("k", sizes);
}

void match_rate(const CodeNumbers& parameters, CodeBlock& block, std::uint32_t ncb) {
  if (ncb != 0) set_lte_sending_order(block, ncb, parameters.optional("rv", 0, 3).value_or(0));
  if (ncb == 0 || block.order.size() == 0) {
    parameters.refuse_name(
        "a circular buffer of length {} holds no bit that is sent; raise the buffer's limit", ncb);
  }
}

// All of d0, then d1, and then d2.
void send_stream_by_stream(CodeBlock& block) {
  std::vector<std::uint16_t> order;
  for (std::uint32_t stream = 0; stream < 3; ++stream) {
    for (std::uint32_t variable = stream; variable < block.variables; variable += 3)
      order.push_back(static_cast<std::uint16_t>(variable));
  }
  block.sent = block.variables;
  block.order = SendingOrder(std::move(order));
}

// TS 36.212 5.1.2: the shorter blocks come first, and the very first has the fillers.
void segment(std::uint32_t tbs, std::vector<CodeBlock>& blocks) {
  const std::size_t payload = tbs + length_of(Crc::crc24a);
  const bool whole = payload <= turbo::kLargestBlock;
  const Crc crc = whole ? Crc::crc24a : Crc::crc24b;
  const std::size_t count = whole ? 1 : ceil_div(payload, turbo::kLargestBlock - length_of(crc));
  const std::size_t bits = payload + (whole ? 0 : count * length_of(crc));

  const Qpp& longer = lte_block_size_for(ceil_div(bits, count));
  const std::uint32_t shorter = whole ? 0 : (&longer - 1)->k;
  const std::size_t spare = count * longer.k - bits;
  const std::size_t step = longer.k - shorter;
  blocks.clear();
  for (std::size_t index = 0; index < count; ++index) {
    blocks.push_back(make_block(index < spare / step ? shorter : longer.k,
                                static_cast<std::uint32_t>(index == 0 ? spare % step : 0), crc));
  }
}

std::shared_ptr<const CodeModel> lte_code_block(const std::string& name) {
  const Parameters parameters(name, {"k", "crc", "fillers", "e", "rv", "ncb", "order"});
  const std::uint32_t k = block_size(parameters);
  const Crc crc = parameters.crc();
  CodeBlock block =
      make_block(k, parameters.optional("fillers", 0, k - length_of(crc) - 1).value_or(0), crc);

  const std::uint32_t ncb =
      parameters.optional("ncb", 1, lte_buffer_size(k)).value_or(lte_buffer_size(k));
  const std::string order = parameters.text("order").value_or("interleaved");
  if (order != "interleaved" && order != "streams")
    parameters.refuse_name("order is interleaved or streams, not '{}'", order);
  if (const auto e = parameters.optional("e", 1, kMostSentBits)) {
    if (parameters.text("order"))
      parameters.refuse_name("order= cannot be used with e=, because rate matching sets the order");
    block.sent = *e;
    match_rate(parameters, block, ncb);
  } else if (parameters.text("rv") || parameters.text("ncb")) {
    parameters.refuse_name("rv and ncb belong to rate matching, which needs e=");
  } else if (order == "streams") {
    send_stream_by_stream(block);
  } else {
    send_variables_from(0, block);
  }

  return std::make_shared<BlockCode>(
      name,
      fmt::format("lte-turbo:k={},crc={},fillers={},ncb={}", k, name_of(crc), block.fillers, ncb),
      FrameLayout{.blocks = {block},
                  .message_bits = k - block.fillers,
                  .harq_block_bytes = turbo::kLargestBlockBytes});
}

// TS 36.211 5.3.1 and 6.3.1.
common::FrameFacts lte_scrambling(const CodeNumbers& parameters) {
  common::FrameFacts facts = {};
  if (std::ranges::none_of(std::array{"rnti", "cell", "subframe", "q"},
                           [&](const char* key) { return parameters.has(key); }))
    return facts;
  facts.is_scrambled = 1;
  facts.c_init = parameters.required("rnti", 0, 65535) << 14;
  facts.c_init += parameters.optional("q", 0, 1).value_or(0) << 13;
  facts.c_init += parameters.required("subframe", 0, 9) << 9;
  facts.c_init += parameters.required("cell", 0, 503);
  return facts;
}

const McsTables& lte_mcs_tables() {
  static const McsTables tables("lte_mcs");
  return tables;
}

// TS 36.213 7.1.7 and 8.6.
TransportSizes sizes_of_mcs(const CodeNumbers& parameters) {
  static const NumberTable sizes = table_numbers("lte_sizes", "one layer");
  parameters.require_for("mcs", {"prbs", "table"});
  if (!parameters.has("mcs")) return {};
  const McsEntry entry = lte_mcs_tables().entry(parameters);
  if (!entry.efficiency && parameters.word("table") == "uplink")
    parameters.refuse_name(
        "in the uplink, this MCS keeps the first transmission's; give that one, with this rv=");
  if (!entry.efficiency || parameters.has("tbs")) return {.qm = entry.qm};
  if (parameters.layers() != 1)
    parameters.refuse_name(
        "with several layers, the size depends on the transmission mode; give it as tbs=");
  const int size = sizes[*entry.efficiency][parameters.required("prbs", 1, 110) - 1];
  return {.tbs = static_cast<std::uint32_t>(size), .qm = entry.qm};
}

std::shared_ptr<const CodeModel> lte_transport_block(const std::string& name) {
  const Parameters parameters(name, {"mcs", "prbs", "table", "tbs", "g", "qm", "layers", "rv",
                                     "nir", "rnti", "cell", "subframe", "q"});
  std::string harq_key;
  FrameLayout layout;
  lay_out_lte_transport_block(parameters, harq_key, layout);
  return std::make_shared<BlockCode>(name, std::move(harq_key), std::move(layout));
}

}  // namespace

void lay_out_lte_transport_block(const CodeNumbers& parameters, std::string& harq_key,
                                 FrameLayout& layout) {
  const TransportParameters transport(parameters, sizes_of_mcs(parameters));
  const std::uint32_t tbs = transport.tbs;
  const std::uint32_t nir = parameters.optional("nir", 0, 1U << 31).value_or(0);

  std::vector<CodeBlock>& blocks = layout.blocks;
  segment(tbs, blocks);
  const auto count = static_cast<std::uint32_t>(blocks.size());
  std::uint32_t ncb = 0;
  for (std::uint32_t index = 0; index < count; ++index) {
    CodeBlock& block = blocks[index];
    ncb = std::min(lte_buffer_size(block.k), nir == 0 ? ~0U : nir / count);
    if (index > 0 && blocks[index - 1].k == block.k && blocks[index - 1].fillers == 0) {
      block = blocks[index - 1];
    } else {
      match_rate(parameters, block, ncb);
    }
    block.sent = share_of_sent_bits(transport.g, transport.unit, count, index);
  }
  // A limit that cuts nothing is no limit.
  const std::uint32_t limit = ncb == lte_buffer_size(blocks.back().k) ? 0 : nir;
  layout.transport_crc = Crc::crc24a;
  layout.message_bits = tbs;
  layout.harq_block_bytes = turbo::kLargestBlockBytes;
  layout.constellation = &constellation_of_3gpp(transport.qm, false);
  layout.is_of_an_mcs = parameters.has("mcs");
  layout.facts = lte_scrambling(parameters);
  harq_key.clear();
  fmt::format_to(std::back_inserter(harq_key), "lte:tbs={},nir={}", tbs, limit);
}

std::vector<CodeFamily> lte_families() {
  return {
      {"lte-turbo",
       "an LTE turbo code block",
       "lte-turbo:k=6144",
       {{"k",
         "the block size: 40 to 512 in steps of 8, then to 1024 by 16, to 2048 by 32 and to 6144 "
         "by 64"},
        kCrcHelp,
        {"fillers", "filler bits at the start of the block (default: 0)"},
        kEHelp,
        kRvHelp,
        kNcbHelp,
        {"order",
         "the bit order without e: interleaved (the default), or streams for all of d0, then d1, "
         "then d2"}},
       lte_code_block},
      {"lte",
       "an LTE transport block",
       "lte:tbs=9000,g=11400,qm=6",
       {kMcsHelp,
        {"prbs", "with mcs, the resource blocks: 1 to 110"},
        {"table", fmt::format("with mcs, one of {} (default: the first)",
                              fmt::join(lte_mcs_tables().names(), ", "))},
        kTbsHelp,
        kGHelp,
        kQmHelp,
        kLayersHelp,
        kRvHelp,
        {"nir", "the size of the soft buffer, N_IR (default: no limit)"},
        {"rnti",
         "0 to 65535; give it with cell and subframe to scramble the bits (default: no "
         "scrambling)"},
        {"cell", "the physical cell identity, 0 to 503"},
        {"subframe", "0 to 9"},
        {"q", "the codeword index for scrambling, 0 or 1 (default: 0)"}},
       lte_transport_block},
  };
}

std::vector<CodeBlock> every_lte_block() {
  std::vector<CodeBlock> blocks;
  for (const Qpp& size : lte_block_sizes()) {
    blocks.push_back(make_block(size.k, 0, Crc::none));
    set_lte_sending_order(blocks.back(), lte_buffer_size(size.k), 0);
  }
  return blocks;
}

std::size_t most_lte_blocks(std::size_t frames, std::size_t message_bits) {
  return frames + (message_bits + frames * length_of(Crc::crc24a)) /
                      (turbo::kLargestBlock - length_of(Crc::crc24b));
}

std::optional<OtherOrder> other_stream_order(const CodeModel& code) {
  if (code.kind() != CodeKind::lte_turbo_blocks || code.layout()->transport_crc != Crc::none)
    return std::nullopt;
  const CodeBlock& block = code.layout()->blocks.front();
  // Rate matching never starts with the first two bits of d0.
  const SendingOrder& order = block.order;
  if (block.sent != block.variables || order.size() != block.variables || order[0] != 0 ||
      order[1] > 3)
    return std::nullopt;
  const char* const other = block.sends_all_in_order ? "streams" : "interleaved";
  return OtherOrder{fmt::format("lte-turbo:k={},fillers={}{}{},order={}", block.k, block.fillers,
                                block.crc != Crc::none ? ",crc=" : "",
                                block.crc != Crc::none ? name_of(block.crc) : "", other),
                    other};
}

}  // namespace parifold
