#include "plan/qc/qc_plan.hpp"

#include <algorithm>

#include "core/bits.hpp"
#include "plan/qc/nr_base_graphs.hpp"
#include "plan/qc/qc_program.hpp"
#include "plan/scaling.h"

namespace parifold {
namespace {

constexpr std::uint32_t kWarp = 32;
constexpr std::uint32_t kWordBytes = 4;
// With a higher degree, the messages to a known bit could overflow a half.
constexpr std::size_t kLargestColumnDegree = 100;

// The same matrix, with each block cut into `parts` by `parts`. Lane l becomes lane l / parts of
// part l % parts.
QuasiCyclic with_smaller_blocks(const QuasiCyclic& matrix, std::uint32_t parts) {
  QuasiCyclic cut{
      .z = matrix.z / parts, .columns = matrix.columns * parts, .staircase = matrix.staircase};
  for (const auto& row : matrix.rows) {
    for (std::uint32_t part = 0; part < parts; ++part) {
      auto& circulants = cut.rows.emplace_back();
      for (const Circulant& circulant : row) {
        const std::uint32_t lane = circulant.shift + part;
        circulants.push_back({circulant.column * parts + lane % parts, lane / parts % cut.z});
      }
      std::ranges::sort(circulants);
    }
  }
  return cut;
}

RowOrder with_smaller_blocks(const RowOrder& order, std::uint32_t parts) {
  RowOrder cut;
  for (const std::uint32_t row : order) {
    for (std::uint32_t part = 0; part < parts; ++part) cut.push_back(row * parts + part);
  }
  return cut;
}

// A thread block lasts as long as its slowest frame, so it is the smallest that leaves few threads
// idle.
std::uint32_t stacks_for(std::uint32_t lanes, std::uint32_t least_threads,
                         std::uint32_t most_threads) {
  constexpr double kFullEnough = 0.87;
  const auto share = [&](std::uint32_t stacks) {
    return stacks * lanes / static_cast<double>(round_up(std::size_t{stacks} * lanes, kWarp));
  };
  std::uint32_t best = 1;
  for (std::uint32_t stacks = 2; stacks <= std::min(kMostCtaFrames / 2, most_threads / lanes);
       ++stacks) {
    if (best * lanes < least_threads || (share(best) < kFullEnough && share(stacks) > share(best)))
      best = stacks;
  }
  return best;
}

// Turns a program into bytes. The request's matrix has been cut into `parts` for it.
class Placer {
 public:
  Placer(const QcRequest& request, std::uint32_t parts, const QcProgram& program, QcVariant variant)
      : request_(request),
        matrix_(request.matrix),
        parts_(parts),
        program_(program),
        turns_(program.columns + 1),
        value_bytes_(variant == QcVariant::table_one_frame ? kWordBytes / 2 : kWordBytes) {
    layout_.variant = variant;
    layout_.lanes = matrix_.z / parts;
    layout_.rows = static_cast<std::uint32_t>(program.tests.size());
    layout_.variables = static_cast<std::uint32_t>(matrix_.variables());
    layout_.check_stride = matrix_.check(0, parts) - matrix_.check(0, 0);
  }

  // Puts the circulants' variables in the records of the threads that check them.
  void turn_to(std::span<const Circulant> row) {
    for (const Circulant& circulant : row) turns_[circulant.column] = circulant.shift;
  }

  // A record starts with `first_column` bytes. The `columns` are followed by the certain one.
  bool fit(std::uint32_t first_column, std::uint32_t columns, std::uint32_t most_threads) {
    // Before a stack's records are filled, they hold the fits of its two frames.
    const std::size_t least_record = ceil_div(2 * sizeof(common::Fit), layout_.lanes);
    const std::size_t syndrome_columns = ceil_div(layout_.rows, kRowsInASyndromeColumn);
    const std::size_t record =
        first_column +
        (program_.columns + (is_table_driven(layout_.variant) ? syndrome_columns : 0)) *
            value_bytes_;
    // An odd number of words puts neighbouring threads in separate banks.
    const std::size_t pitch =
        kWordBytes * (ceil_div(std::max(record, least_record), kWordBytes) | 1);
    const std::size_t step_count = program_.steps.size() + program_.tests.size();
    const std::size_t program_bytes =
        program_.edges.size() * kWordBytes + step_count * sizeof(QcStep);
    constexpr std::size_t kForAlignment = 16;
    const std::size_t beside_records =
        is_table_driven(layout_.variant) ? program_bytes + kForAlignment : 0;
    const std::size_t room = request_.chip_bytes - std::min(request_.chip_bytes, beside_records);
    most_threads = static_cast<std::uint32_t>(std::min<std::size_t>(most_threads, room / pitch));
    if (layout_.lanes > most_threads) return false;

    layout_.stacks = stacks_for(layout_.lanes, request_.least_threads, most_threads);
    layout_.threads = layout_.stacks * layout_.lanes;
    layout_.frames = layout_.stacks * value_bytes_ / 2;
    layout_.pitch = static_cast<std::uint32_t>(pitch);
    layout_.first_column = first_column;
    layout_.certain_column = offset_of({columns, 0});
    layout_.syndrome_columns = offset_of({program_.columns, 0});
    layout_.offsets_at = static_cast<std::uint32_t>(round_up(layout_.threads * pitch, 16));
    layout_.steps_at =
        layout_.offsets_at + static_cast<std::uint32_t>(program_.edges.size() * kWordBytes);
    layout_.tests_at =
        layout_.steps_at + static_cast<std::uint32_t>(program_.steps.size() * sizeof(QcStep));
    layout_.messages_at = layout_.offsets_at + static_cast<std::uint32_t>(program_bytes);
    layout_.chip_bytes = layout_.threads * layout_.pitch;
    if (is_table_driven(layout_.variant)) place_messages();
    columns_ = columns;
    return true;
  }

  QcPlan plan() const {
    QcPlan plan{layout_, program_words(), {}, {}, {}, {}, {}};
    if (matrix_.staircase) plan.layout.open_edge = offset_of(matrix_.rows[0].back());
    for (const std::uint32_t row : with_smaller_blocks(request_.order, parts_))
      plan.first_checks.push_back(matrix_.check(row / parts_, row % parts_));
    for (std::size_t variable = 0; variable < layout_.variables; ++variable) {
      const std::uint32_t index = matrix_.index_of(variable);
      const std::uint32_t lane = index % matrix_.z;
      plan.variable_places.push_back(
          offset_of({index / matrix_.z * parts_ + lane % parts_, lane / parts_}));
    }
    list_input(plan);
    plan.word_places = in_turned_groups(std::span(plan.input_places).first(plan.layout.sent), 4);
    plan.byte_places = in_turned_groups(plan.variable_places, 8);
    return plan;
  }

 private:
  std::uint32_t offset_of(const Circulant& edge) const {
    const std::uint32_t lane = (edge.shift + layout_.lanes - turns_[edge.column]) % layout_.lanes;
    return lane * layout_.stacks * layout_.pitch + layout_.first_column +
           edge.column * value_bytes_;
  }

  // The first rows' messages go on the chip, as long as enough threads still fit to hide latency.
  void place_messages() {
    constexpr std::size_t kEnoughThreads = 256;
    const std::uint32_t vec4_bytes = kWarp * kEdgesInVec4 * value_bytes_ / 2;
    const auto bytes_for = [&](std::uint32_t vec4s) {
      return vec4s == 0 ? 0 : (vec4s + kVec4sAhead) * vec4_bytes;
    };
    const auto cta_bytes = [&](std::uint32_t vec4s) {
      return layout_.messages_at +
             static_cast<std::uint32_t>(ceil_div(layout_.threads, kWarp)) * bytes_for(vec4s);
    };
    const std::size_t room = request_.chip_bytes / ceil_div(kEnoughThreads, layout_.threads);
    for (const QcStep& step : program_.steps) {
      if (step.end_vec4 != 0 && step.end_vec4 <= program_.message_vec4s &&
          cta_bytes(step.end_vec4) <= room)
        layout_.near_vec4s = step.end_vec4;
    }
    layout_.near_bytes = bytes_for(layout_.near_vec4s);
    layout_.page_bytes = bytes_for(program_.message_vec4s - layout_.near_vec4s);
    layout_.chip_bytes = cta_bytes(layout_.near_vec4s);
  }

  std::vector<std::uint32_t> program_words() const {
    std::vector<std::uint32_t> words((layout_.messages_at - layout_.offsets_at) / kWordBytes);
    std::ranges::transform(program_.edges, words.begin(),
                           [&](const Circulant& edge) { return offset_of(edge); });
    for (const auto& [word, is_open] : program_.flags) words[word] = is_open ? 1 : 0;
    const auto write = [&](std::uint32_t at, const std::vector<QcStep>& steps) {
      std::ranges::copy(
          std::as_bytes(std::span(steps)),
          std::as_writable_bytes(std::span(words)).begin() + (at - layout_.offsets_at));
    };
    write(layout_.steps_at, program_.steps);
    write(layout_.tests_at, program_.tests);
    return words;
  }

  std::vector<std::uint32_t> in_turned_groups(std::span<const std::uint32_t> places,
                                              std::uint32_t size) const {
    std::vector<std::uint32_t> turned(places.begin(), places.end());
    turned.resize(round_up(places.size(), size), layout_.certain_column);
    for (std::uint32_t index = 0; std::size_t{index} * size < turned.size(); ++index) {
      const auto group = std::span(turned).subspan(std::size_t{index} * size, size);
      std::ranges::rotate(group, group.begin() + turn_of(index, size, layout_.stacks));
    }
    return turned;
  }

  void list_input(QcPlan& plan) const {
    const auto sources = request_.sources;
    plan.layout.sent =
        layout_.variables - static_cast<std::uint32_t>(std::ranges::count(sources, kNotSent));
    plan.input_places.resize(plan.layout.sent);
    for (std::size_t variable = 0; variable < layout_.variables; ++variable) {
      const std::uint32_t place = plan.variable_places[variable];
      if (!sources.empty() && sources[variable] == kNotSent) {
        plan.input_places.push_back(place);
      } else {
        plan.input_places[sources.empty() ? variable
                                          : static_cast<std::size_t>(sources[variable])] = place;
      }
    }
    for (std::uint32_t column = matrix_.columns * parts_; column < columns_; ++column) {
      for (std::uint32_t lane = 0; lane < layout_.lanes; ++lane)
        plan.input_places.push_back(offset_of({column, lane}));
    }
  }

  const QcRequest& request_;
  const QuasiCyclic& matrix_;
  std::uint32_t parts_;
  const QcProgram& program_;
  // For each column, the lane that the first records have.
  std::vector<std::uint32_t> turns_;
  std::uint32_t value_bytes_;
  std::uint32_t columns_ = 0;
  QcLayout layout_;
};

template <class BaseGraph>
bool is_base_graph(const QuasiCyclic& matrix, const RowOrder& order) {
  const std::size_t rows = matrix.rows.size();
  if (matrix.staircase || rows < kNrCoreRows || rows > BaseGraph::kColumns.size() ||
      matrix.columns != BaseGraph::kCoreColumns + rows - kNrCoreRows)
    return false;
  RowOrder own_order(BaseGraph::kOrder.begin(), BaseGraph::kOrder.end());
  std::erase_if(own_order, [&](std::uint32_t row) { return row >= rows; });
  for (std::uint32_t row = 0; row < rows; ++row) {
    std::span<const Circulant> circulants = matrix.rows[row];
    if (row >= kNrCoreRows) {
      if (circulants.back() != Circulant{BaseGraph::kCoreColumns + row - kNrCoreRows, 0})
        return false;
      circulants = circulants.first(circulants.size() - 1);
    }
    if (circulants.size() != degree_of<BaseGraph>(row)) return false;
    for (std::uint32_t j = 0; j < circulants.size(); ++j) {
      if (circulants[j].column != column_of<BaseGraph>(row, j)) return false;
    }
  }
  return order == own_order;
}

// A layer is run whole, so those of its rows that the matrix lacks need a leaf too.
template <class BaseGraph>
std::uint32_t rows_to_hold(std::size_t rows) {
  std::uint32_t held = 0;
  for (std::uint32_t layer = 0; layer < count_layers<BaseGraph>(); ++layer) {
    const auto [least, most] = std::ranges::minmax(
        std::span(&BaseGraph::kOrder[start_of_layer<BaseGraph>(layer)],
                  start_of_layer<BaseGraph>(layer + 1) - start_of_layer<BaseGraph>(layer)));
    if (least < rows) held = std::max<std::uint32_t>(held, most + 1);
  }
  return held;
}

template <class BaseGraph>
std::optional<QcPlan> plan_base_graph(const QcRequest& request, QcVariant variant) {
  const QuasiCyclic& matrix = request.matrix;
  if (!is_base_graph<BaseGraph>(matrix, request.order)) return std::nullopt;
  const std::uint32_t columns =
      BaseGraph::kCoreColumns + rows_to_hold<BaseGraph>(matrix.rows.size()) - kNrCoreRows;
  QcProgram program;
  program.columns = columns + 1;
  // A row that the matrix lacks has certain edges, and a leaf of zeros.
  for (std::uint32_t row = 0; row < BaseGraph::kColumns.size(); ++row) {
    const std::size_t first = program.edges.size();
    const std::uint32_t degree = degree_of<BaseGraph>(row);
    program.edges.resize(first + round_up(degree, kEdgesInVec4), {columns, 0});
    if (row < matrix.rows.size())
      std::copy_n(matrix.rows[row].begin(), degree, &program.edges[first]);
  }
  Placer placer(request, 1, program, variant);
  for (std::uint32_t row = kNrCoreRows; row-- > 0;) placer.turn_to(matrix.rows[row]);
  if (!placer.fit(BaseGraph::kWordsOnChip * kWordBytes, columns, kMostUnrolledThreads))
    return std::nullopt;
  return placer.plan();
}

}  // namespace

std::optional<QcPlan> plan_table_driven_qc(const QcRequest& request) {
  const QuasiCyclic& matrix = request.matrix;
  if (matrix.variables() > request.chip_bytes / 2 ||
      std::ranges::max(column_degrees(matrix)) > kLargestColumnDegree)
    return std::nullopt;
  auto parts = static_cast<std::uint32_t>(ceil_div(matrix.z, kMostQcThreads));
  while (matrix.z % parts != 0) ++parts;
  const QcProgram program = make_qc_program(with_smaller_blocks(matrix, parts),
                                            with_smaller_blocks(request.order, parts));
  for (const QcVariant variant : {QcVariant::table_two_frames, QcVariant::table_one_frame}) {
    Placer placer(request, parts, program, variant);
    if (placer.fit(0, matrix.columns * parts, kMostQcThreads)) return placer.plan();
  }
  return std::nullopt;
}

std::optional<QcPlan> plan_unrolled_qc(const QcRequest& request) {
  auto plan = plan_base_graph<NrGraph1>(request, QcVariant::nr_graph_1);
  return plan ? plan : plan_base_graph<NrGraph2>(request, QcVariant::nr_graph_2);
}

}  // namespace parifold
