#include "plan/block_tables.hpp"

#include <cstring>

#include "codes/outer/bch.hpp"
#include "codes/standards/standard_ldpc.hpp"
#include "plan/round.hpp"

namespace parifold {
namespace {

struct CirculantRows {
  std::vector<common::CirculantRow> rows;
  std::vector<Circulant> terms;

  void add(Circulant target, std::span<const Circulant> more) {
    terms.insert(terms.end(), more.begin(), more.end());
    rows.push_back({target.column, target.shift, static_cast<std::uint32_t>(terms.size())});
  }
};

// What the message's blocks are multiplied by, for each of the parity blocks that are inverted.
CirculantMatrix generator_by_inverse(const StandardLdpc& code) {
  const QuasiCyclic& matrix = code.matrix();
  const std::size_t columns = code.k() / matrix.z;
  CirculantMatrix generator;
  for (const auto& factors : std::span(code.parity_inverse()).last(StandardLdpc::kInvertedBlocks)) {
    auto& sums = generator.emplace_back(columns, CirculantSum(matrix.z));
    for (std::size_t row = 0; row < matrix.rows.size(); ++row) {
      for (const auto& [column, shift] : matrix.rows[row]) {
        for (std::uint32_t i = 0; column < columns && i < matrix.z; ++i)
          sums[column][(i + shift) % matrix.z] ^= factors[row][i];
      }
    }
  }
  return generator;
}

// StandardLdpc::parity_steps, after those that the generator or the inverse stands for.
CirculantRows encoder_steps(const StandardLdpc& code) {
  const CirculantMatrix generator =
      code.form() == ParityForm::invertible ? generator_by_inverse(code) : code.generator();
  const std::size_t first = code.matrix().columns - generator.size();
  CirculantRows steps;
  for (const auto& sums : generator) {
    for (std::uint32_t column = 0; column < sums.size(); ++column) {
      for (std::uint32_t shift = 0; shift < code.matrix().z; ++shift) {
        if (sums[column][shift] != 0) steps.terms.push_back({column, shift});
      }
    }
    steps.add({static_cast<std::uint32_t>(first + steps.rows.size()), 0}, {});
  }
  for (const ParityStep& step : code.parity_steps()) steps.add(step.target, step.terms);
  return steps;
}

}  // namespace

Workspaces workspaces_for(const CodeBlock& block, std::size_t llr_bytes, bool soft) {
  const auto lines = [](std::size_t bytes) {
    return static_cast<std::uint32_t>(round_up(bytes, 128));
  };
  const std::uint32_t llrs_at = lines(sizeof(BlockState) + packed_bytes(block.k) + 4);
  const std::uint32_t posteriors_at = llrs_at + lines(block.variables * llr_bytes);
  return {.bytes = posteriors_at + (soft ? lines(block.variables * sizeof(float)) : 0),
          .llrs_at = llrs_at,
          .posteriors_at = posteriors_at,
          .k = block.k,
          .variables = block.variables,
          .crc = static_cast<std::uint32_t>(block.stopping_crc()),
          .soft = soft ? 1U : 0U};
}

common::Segment segment_of(const FrameLayout& layout, const CodeBlock& block) {
  const SendingOrder& order = block.order;
  const std::uint32_t first = order.is_a_run() ? order[0] : 0;
  const std::uint32_t end = order.is_a_run() ? order[order.size() - 1] + 1 : block.variables;
  common::Segment segment{};
  segment.kind = block.ldpc != nullptr ? LDPC_BLOCK : TURBO_BLOCK;
  segment.first_in_buffer = segment.first_fitted = first;
  segment.buffer_size = order.size();
  segment.gap = end - first - segment.buffer_size;
  segment.start = block.start;
  segment.sent = block.sent;
  segment.columns = block.columns;
  segment.crc = static_cast<std::uint32_t>(block.crc);
  segment.has_padding = order.has_padding();
  segment.flushes = block.flushes;
  segment.fillers = block.fillers;
  segment.first_filler = static_cast<std::uint32_t>(block.first_filler());
  segment.first_content = static_cast<std::uint32_t>(block.first_content());
  segment.first_sent = block.first_sent;
  segment.first_variable = block.first_variable;
  segment.payload_bits = static_cast<std::uint32_t>(layout.payload_bits(block));
  const std::uint32_t bits = block.k - block.fillers;
  segment.fitted = {end - first, bits, block.ldpc != nullptr ? bits - std::min(bits, first) : 0};
  return segment;
}

// Blocks of one frame have equal orders only if they have the same size, fillers and start.
bool are_alike(const CodeBlock& a, const CodeBlock& b) {
  return a.order == b.order && a.sent == b.sent;
}

std::vector<std::uint8_t> make_code_tables(const CodeBlock& block) {
  std::vector<std::uint8_t> bytes(sizeof(common::CodeTables));
  const auto append = [&](std::span<const std::byte> table) {
    const std::size_t at = round_up(bytes.size(), sizeof(std::uint64_t));
    bytes.resize(at + table.size());
    std::memcpy(bytes.data() + at, table.data(), table.size());
    return static_cast<std::uint32_t>(at);
  };
  common::CodeTables tables{};
  if (const StandardLdpc* const code = block.ldpc) {
    const QuasiCyclic& matrix = code->matrix();
    CirculantRows sums = encoder_steps(*code);
    tables.z = matrix.z;
    tables.staircase = matrix.staircase ? 1 : 0;
    tables.encoder_steps = static_cast<std::uint32_t>(sums.rows.size());
    tables.tested_rows = static_cast<std::uint32_t>(code->core_rows() % matrix.rows.size());
    for (const auto& row : std::span(matrix.rows).first(tables.tested_rows)) sums.add({}, row);
    tables.rows_at = append(std::as_bytes(std::span(sums.rows)));
    tables.terms_at = append(std::as_bytes(std::span(sums.terms)));
  } else {
    tables.trellis = block.trellis;
    tables.interleaver_at = append(std::as_bytes(block.interleaver));
  }
  if (block.bch != nullptr)
    tables.bch_at = append(std::as_bytes(std::span(&block.bch->tables(), 1)));
  if (!block.message_flips.empty())
    tables.message_flips_at = append(std::as_bytes(block.message_flips));
  if (!block.sent_flips.empty()) tables.sent_flips_at = append(std::as_bytes(block.sent_flips));
  std::memcpy(bytes.data(), &tables, sizeof tables);
  return bytes;
}

void list_buffer_places(const CodeBlock& block, std::vector<std::uint16_t>& places) {
  places.assign(block.variables, 0xFFFF);
  std::uint16_t place = 0;
  for (const std::uint16_t variable : block.order.table()) {
    if (variable != SendingOrder::kPadding) places[variable] = place;
    ++place;
  }
}

}  // namespace parifold
