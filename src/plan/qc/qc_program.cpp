#include "plan/qc/qc_program.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "core/bits.hpp"

namespace parifold {
namespace {

class ProgramWriter {
 public:
  explicit ProgramWriter(const QuasiCyclic& matrix) : matrix_(matrix), certain_{matrix.columns, 0} {
    program_.columns = matrix.columns + 1;
    for (const auto& row : matrix.rows)
      program_.message_vec4s += static_cast<std::uint32_t>(ceil_div(row.size(), kEdgesInVec4));
    program_.edges.assign(std::size_t{program_.message_vec4s} * kEdgesInVec4, certain_);
  }

  QcProgram write(const RowOrder& order) {
    std::size_t vec4 = 0;
    program_.tests.resize(order.size());
    for (std::uint32_t place = 0; place < order.size(); ++place) {
      const std::uint32_t row = order[place];
      add_row(row, vec4);
      program_.tests[row].facts = place << STEP_ROW_SHIFT;
      vec4 += ceil_div(matrix_.rows[row].size(), kEdgesInVec4);
    }
    program_.steps.push_back(step_of(STEP_END, 0, 0));
    return std::move(program_);
  }

 private:
  struct Copy {
    Circulant edge;
    std::uint32_t column;
    // How many circulants of its block come before it.
    std::size_t rank;
    bool is_open;
  };

  void add_row(std::uint32_t row, std::size_t vec4) {
    const std::vector<Circulant>& circulants = matrix_.rows[row];
    const bool has_open_edge = matrix_.staircase && row == 0;
    std::vector<Circulant> direct;
    std::vector<Copy> copies;
    for (std::size_t j = 0, rank = 0; j < circulants.size(); ++j) {
      rank = j > 0 && circulants[j].column == circulants[j - 1].column ? rank + 1 : 0;
      const bool is_open = has_open_edge && j + 1 == circulants.size();
      Circulant edge = circulants[j];
      if (rank == 0 && !is_open) {
        direct.push_back(edge);
      } else {
        const auto column = static_cast<std::uint32_t>(certain_.column + 1 + 2 * copies.size());
        copies.push_back({edge, column, rank, is_open});
        program_.columns = std::max(program_.columns, column + 2);
        edge = {column, 0};
      }
      program_.edges[vec4 * kEdgesInVec4 + j] = edge;
    }

    std::ranges::stable_sort(copies, {}, &Copy::rank);
    const std::size_t first_copy = append(copies);
    add_copies(STEP_COPY, first_copy, copies);
    const auto degree = static_cast<std::uint32_t>(circulants.size());
    const std::uint32_t kind = std::max(degree, LEAST_STEP_DEGREE);
    add_step(step_of(kind, vec4, degree), direct);
    program_.steps.back().facts |= (kind - degree) << 1 | row << STEP_ROW_SHIFT;
    // Merges into one column take turns, so that their sum rounds the same way each time.
    for (auto first = copies.begin(); first != copies.end();) {
      const auto end = std::ranges::upper_bound(first, copies.end(), first->rank, {}, &Copy::rank);
      add_copies(STEP_MERGE, first_copy + (first - copies.begin()), {first, end});
      first = end;
    }

    const auto tested = std::span(circulants).first(circulants.size() - (has_open_edge ? 1 : 0));
    program_.tests[row] = step_of(kind, copies.empty() ? vec4 : append(tested), tested.size());
  }

  // Both overloads append to the edges, and return the first vec4 that they added.
  std::size_t append(std::span<const Circulant> edges) {
    const std::size_t first = program_.edges.size();
    program_.edges.insert(program_.edges.end(), edges.begin(), edges.end());
    program_.edges.resize(round_up(program_.edges.size(), kEdgesInVec4), certain_);
    return first / kEdgesInVec4;
  }

  std::size_t append(const std::vector<Copy>& copies) {
    const std::size_t first = program_.edges.size();
    for (const Copy& copy : copies) {
      program_.edges.insert(program_.edges.end(),
                            {copy.edge, {copy.column, 0}, {copy.column + 1, 0}, certain_});
      program_.flags.emplace_back(program_.edges.size() - 1, copy.is_open);
    }
    return first / kEdgesInVec4;
  }

  static QcStep step_of(std::uint32_t kind, std::size_t vec4, std::size_t words) {
    return {kind, static_cast<std::uint32_t>(vec4),
            static_cast<std::uint32_t>(vec4 + ceil_div(words, kEdgesInVec4)), 0};
  }

  void add_copies(std::uint32_t kind, std::size_t vec4, std::span<const Copy> copies) {
    if (copies.empty()) return;
    std::vector<Circulant> used(copies.size());
    std::ranges::transform(copies, used.begin(), &Copy::edge);
    add_step(step_of(kind, vec4, copies.size() * kEdgesInVec4), used);
  }

  // A value stays with one thread for as long as its column is used with one shift.
  void add_step(QcStep step, std::span<const Circulant> used) {
    const auto changes_hands = [&](const Circulant& edge) {
      const auto shift = shifts_since_waiting_.find(edge.column);
      return shift != shifts_since_waiting_.end() && shift->second != edge.shift;
    };
    if (program_.steps.empty() || std::ranges::any_of(used, changes_hands)) {
      step.facts = STEP_WAITS;
      shifts_since_waiting_.clear();
    }
    for (const Circulant& edge : used) {
      auto& shift = shifts_since_waiting_.try_emplace(edge.column, edge.shift).first->second;
      if (shift != edge.shift) shift = kSeveralShifts;
    }
    program_.steps.push_back(step);
  }

  static constexpr std::uint32_t kSeveralShifts = ~0U;

  const QuasiCyclic& matrix_;
  Circulant certain_;
  QcProgram program_;
  std::map<std::uint32_t, std::uint32_t> shifts_since_waiting_;
};

}  // namespace

QcProgram make_qc_program(const QuasiCyclic& matrix, const RowOrder& order) {
  return ProgramWriter(matrix).write(order);
}

std::vector<std::size_t> column_degrees(const QuasiCyclic& matrix) {
  std::vector<std::size_t> degrees(matrix.columns);
  for (const auto& row : matrix.rows) {
    for (const Circulant& circulant : row) ++degrees[circulant.column];
  }
  return degrees;
}

std::uint32_t count_leaves(const QuasiCyclic& matrix) {
  const std::vector<std::size_t> degrees = column_degrees(matrix);
  std::uint32_t leaves = 0;
  for (auto row = matrix.rows.rbegin(); row != matrix.rows.rend(); ++row, ++leaves) {
    const std::uint32_t column = matrix.columns - 1 - leaves;
    if (row->size() < 2 || row->back() != Circulant{column, 0} || degrees[column] != 1) break;
  }
  return leaves;
}

QcProgram program_without_leaves(QuasiCyclic matrix, const RowOrder& order, std::uint32_t leaves) {
  matrix.columns -= leaves;
  for (auto& row : std::span(matrix.rows).last(leaves)) row.pop_back();
  return make_qc_program(matrix, order);
}

}  // namespace parifold
