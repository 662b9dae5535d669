#include "codes/lte_names.hpp"

#include <algorithm>

#include "codes/block_code.hpp"
#include "codes/code_name.hpp"
#include "codes/lte_interleaver.hpp"
#include "codes/lte_rate_matching.hpp"
#include "core/bits.hpp"

namespace parifold {
namespace {

// Both are many times what the standard uses.
constexpr std::uint32_t kMostTransportBits = 1 << 22;
constexpr std::uint32_t kMostSentBits = 1 << 26;

CodeBlock make_block(std::uint32_t k, std::uint32_t fillers, Crc crc) {
  return {.k = k, .fillers = fillers, .crc = crc, .interleaver = lte_interleaver(k)};
}

std::uint32_t block_size(const Parameters& parameters) {
  const std::uint32_t k =
      parameters.required("k", lte_block_sizes().front().k, turbo::kLargestBlock);
  const Qpp& size = lte_block_size_for(k);
  if (size.k != k) {
    parameters.refuse_name("{} is not a block size; the nearest are {} and {}", k, (&size - 1)->k,
                           size.k);
  }
  return k;
}

Crc crc_named(const Parameters& parameters) {
  const auto name = parameters.text("crc");
  if (!name) return Crc::none;
  if (name == "24a" || name == "24A") return Crc::crc24a;
  if (name == "24b" || name == "24B") return Crc::crc24b;
  if (name == "16") return Crc::crc16;
  if (name == "8") return Crc::crc8;
  parameters.refuse_name("crc must be 24a, 24b, 16 or 8, not '{}'", *name);
}

void match_rate(const Parameters& parameters, CodeBlock& block, std::uint32_t ncb) {
  if (ncb != 0) set_lte_sending_order(block, ncb, parameters.optional("rv", 0, 3).value_or(0));
  if (ncb == 0 || block.order->empty()) {
    parameters.refuse_name("a buffer of {} places for a block holds no bit that is sent", ncb);
  }
}

// TS 36.212 5.1.2: the shorter blocks come first, and the very first has the fillers.
std::vector<CodeBlock> segment(std::uint32_t tbs) {
  const std::size_t payload = tbs + length_of(Crc::crc24a);
  const bool whole = payload <= turbo::kLargestBlock;
  const Crc crc = whole ? Crc::crc24a : Crc::crc24b;
  const std::size_t count = whole ? 1 : ceil_div(payload, turbo::kLargestBlock - length_of(crc));
  const std::size_t bits = payload + (whole ? 0 : count * length_of(crc));

  const Qpp& longer = lte_block_size_for(ceil_div(bits, count));
  const std::uint32_t shorter = whole ? 0 : (&longer - 1)->k;
  const std::size_t spare = count * longer.k - bits;
  const std::size_t step = longer.k - shorter;
  std::vector<CodeBlock> blocks;
  blocks.reserve(count);
  for (std::size_t index = 0; index < count; ++index) {
    blocks.push_back(make_block(index < spare / step ? shorter : longer.k,
                                static_cast<std::uint32_t>(index == 0 ? spare % step : 0), crc));
  }
  return blocks;
}

}  // namespace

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

std::shared_ptr<const CodeModel> lte_code_block(const std::string& name) {
  const Parameters parameters(name, {"k", "crc", "fillers", "e", "rv", "ncb"});
  const std::uint32_t k = block_size(parameters);
  const Crc crc = crc_named(parameters);
  CodeBlock block =
      make_block(k, parameters.optional("fillers", 0, k - length_of(crc) - 1).value_or(0), crc);

  const std::uint32_t ncb =
      parameters.optional("ncb", 1, lte_buffer_size(k)).value_or(lte_buffer_size(k));
  if (const auto e = parameters.optional("e", 1, kMostSentBits)) {
    block.sent = *e;
    match_rate(parameters, block, ncb);
  } else if (parameters.text("rv") || parameters.text("ncb")) {
    parameters.refuse_name("rv and ncb belong to rate matching, which needs e=");
  } else {
    send_every_variable(block);
  }

  const char* const variant = crc == Crc::crc24a ? "a" : crc == Crc::crc24b ? "b" : "";
  return std::make_shared<BlockCode>(
      name,
      fmt::format("lte-turbo:k={},crc={}{},fillers={},ncb={}", k, length_of(crc), variant,
                  block.fillers, ncb),
      FrameLayout{.blocks = {block}, .message_bits = k - block.fillers});
}

std::shared_ptr<const CodeModel> lte_transport_block(const std::string& name) {
  const Parameters parameters(name, {"tbs", "g", "qm", "layers", "rv", "nir"});
  const std::uint32_t tbs = parameters.required("tbs", 8, kMostTransportBits);
  const std::uint32_t g = parameters.required("g", 1, kMostSentBits);
  const std::uint32_t qm = parameters.required("qm", 1, 10);
  const std::uint32_t layers = parameters.optional("layers", 1, 8).value_or(1);
  const std::uint32_t nir = parameters.optional("nir", 0, 1U << 31).value_or(0);
  if (tbs % 8 != 0)
    parameters.refuse_name("tbs must be a multiple of 8, as {} or {} is", tbs / 8 * 8,
                           tbs / 8 * 8 + 8);
  if (qm != 1 && qm % 2 != 0) parameters.refuse_name("qm must be 1, 2, 4, 6, 8 or 10, not {}", qm);
  const std::uint32_t unit = qm * layers;
  if (g % unit != 0)
    parameters.refuse_name("g must be a multiple of qm x layers, which is {}", unit);

  std::vector<CodeBlock> blocks = segment(tbs);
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
    block.sent = unit * (g / unit / count + (index < count - g / unit % count ? 0 : 1));
  }
  // A limit that cuts nothing is no limit.
  const std::uint32_t limit = ncb == lte_buffer_size(blocks.back().k) ? 0 : nir;
  return std::make_shared<BlockCode>(
      name, fmt::format("lte:tbs={},nir={}", tbs, limit),
      FrameLayout{.blocks = std::move(blocks), .transport_crc = Crc::crc24a, .message_bits = tbs});
}

}  // namespace parifold
