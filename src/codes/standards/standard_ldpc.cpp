#include "codes/standards/standard_ldpc.hpp"

#include <algorithm>
#include <utility>

#include "codes/graph/packed_blocks.hpp"

namespace parifold {
namespace {

constexpr std::size_t kInvertedBlocks = StandardLdpc::kInvertedBlocks;

ParityStep step_for(const std::vector<Circulant>& row, const std::vector<bool>& known) {
  ParityStep step{};
  for (const Circulant& circulant : row) {
    if (known[circulant.column]) {
      step.terms.push_back(circulant);
    } else {
      step.target = circulant;
    }
  }
  return step;
}

// The sum of the core rows has only the first parity block, in which two of three circulants
// cancel.
ParityStep first_dual_diagonal_step(const QuasiCyclic& matrix, std::size_t core_rows) {
  ParityStep step{.target = {static_cast<std::uint32_t>(matrix.columns - matrix.rows.size()), 0},
                  .terms = {}};
  for (const auto& row : std::span(matrix.rows).first(core_rows)) {
    for (const Circulant& circulant : row) {
      if (circulant.column < step.target.column) step.terms.push_back(circulant);
      if (circulant.column == step.target.column) step.target.shift ^= circulant.shift;
    }
  }
  return step;
}

std::vector<ParityStep> list_parity_steps(const StandardLdpc::Description& code) {
  const QuasiCyclic& matrix = code.matrix;
  const auto first_parity = static_cast<std::uint32_t>(matrix.columns - matrix.rows.size());
  std::vector<ParityStep> steps;
  std::vector<bool> known(matrix.columns);
  std::fill_n(known.begin(), first_parity + code.generator.size(), true);
  if (code.form == ParityForm::invertible) std::fill_n(known.rbegin(), kInvertedBlocks, true);
  if (code.form == ParityForm::dual_diagonal) {
    steps.push_back(first_dual_diagonal_step(matrix, code.core_rows));
    known[first_parity] = true;
  }
  for (const auto& row : matrix.rows) {
    ParityStep step = step_for(row, known);
    if (code.form == ParityForm::staircase) {
      step.target = {static_cast<std::uint32_t>(first_parity + steps.size()), 0};
    } else if (step.terms.size() + 1 == row.size()) {
      known[step.target.column] = true;
    } else {
      continue;
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

// Rows of bits become columns. The first row is the top byte.
std::uint64_t transposed(std::uint64_t square) {
  for (const auto& [distance, mask] : {std::pair(7, 0x00AA00AA00AA00AAULL),
                                       {14, 0x0000CCCC0000CCCCULL},
                                       {28, 0x00000000F0F0F0F0ULL}}) {
    const std::uint64_t changes = (square ^ square >> distance) & mask;
    square ^= changes ^ changes << distance;
  }
  return square;
}

// A codeword in the making, block by block.
class ParityBlocks {
 public:
  void start(const QuasiCyclic& matrix, const std::uint8_t* message) {
    matrix_ = &matrix;
    first_parity_ = matrix.columns - matrix.rows.size();
    // Each row's sum over the message has a place after the variables.
    blocks_.start(matrix.z, matrix.columns + matrix.rows.size());
    for (std::size_t column = 0; column < first_parity_; ++column)
      blocks_.set(column, message, column * matrix.z);
  }

  void solve_by_inverse(const CirculantMatrix& inverse) {
    for (std::size_t row = 0; row < inverse.size(); ++row) {
      for (const Circulant& circulant : matrix_->rows[row]) {
        if (circulant.column < first_parity_) blocks_.add(circulant.column, circulant.shift);
      }
      blocks_.solve_for(matrix_->columns + row);
    }
    multiply(inverse, inverse.size() - kInvertedBlocks, matrix_->columns);
  }

  // Row i of the factors, from `first_row` on, gives parity block i.
  void multiply(const CirculantMatrix& factors, std::size_t first_row, std::size_t first_block) {
    for (std::size_t row = first_row; row < factors.size(); ++row) {
      for (std::size_t i = 0; i < factors[row].size(); ++i)
        blocks_.add_product(first_block + i, factors[row][i]);
      blocks_.solve_for(first_parity_ + row);
    }
  }

  void take(const ParityStep& step) {
    for (const Circulant& term : step.terms) blocks_.add(term.column, term.shift);
    blocks_.solve_for(step.target.column, step.target.shift);
  }

  void write(std::uint8_t* word, std::size_t first, bool is_staircase) {
    const std::size_t z = matrix_->z;
    const std::size_t columns = is_staircase ? first_parity_ : matrix_->columns;
    for (std::size_t column = 0; column < columns; ++column)
      blocks_.copy(column, word, first + column * z);
    if (!is_staircase) return;
    interleave_parity();
    unsigned carry = 0;
    for (std::uint8_t& byte : parity_) {
      unsigned sums = byte;
      for (const unsigned distance : {1, 2, 4}) sums ^= sums >> distance;
      byte = static_cast<std::uint8_t>(sums ^ -carry);
      carry ^= sums & 1;
    }
    copy_bits(parity_.data(), 0, matrix_->checks(), word, first + columns * z);
  }

 private:
  // A staircase goes through each block's first bit, then each block's second, and so on.
  void interleave_parity() {
    const std::size_t rows = matrix_->rows.size();
    parity_.assign(matrix_->checks() / 8 + 2, 0);
    for (std::size_t row = 0; row < rows; row += 8) {
      for (std::size_t lift = 0; lift < matrix_->z; lift += 8) {
        std::uint64_t square = 0;
        for (std::size_t i = row; i < row + 8; ++i)
          square = square << 8 | (i < rows ? blocks_.bytes_of(first_parity_ + i)[lift / 8] : 0);
        square = transposed(square);
        for (std::size_t i = lift; i < std::min<std::size_t>(lift + 8, matrix_->z);
             ++i, square <<= 8) {
          const std::size_t to = i * rows + row;
          const std::uint64_t bits = square >> 56 << 8 >> to % 8;
          parity_[to / 8] |= bits >> 8;
          parity_[to / 8 + 1] |= bits & 0xFF;
        }
      }
    }
  }

  const QuasiCyclic* matrix_ = nullptr;
  std::size_t first_parity_ = 0;
  PackedBlocks blocks_;
  std::vector<std::uint8_t> parity_;
};

}  // namespace

StandardLdpc::StandardLdpc(Description description) : description_(std::move(description)) {
  for (auto& row : description_.matrix.rows) std::ranges::sort(row);
  if (description_.core_rows == 0) description_.core_rows = matrix().rows.size();
  row_order_ = order_rows(matrix(), description_.punctured);
  steps_ = list_parity_steps(description_);
}

void StandardLdpc::encode(const std::uint8_t* message, std::uint8_t* word,
                          std::size_t first) const {
  // Kept between calls, so that a stream of them allocates nothing.
  thread_local ParityBlocks blocks;
  blocks.start(matrix(), message);
  if (description_.form == ParityForm::invertible) blocks.solve_by_inverse(parity_inverse());
  blocks.multiply(description_.generator, 0, 0);
  for (const ParityStep& step : steps_) blocks.take(step);
  blocks.write(word, first, description_.form == ParityForm::staircase);
}

const CirculantMatrix& StandardLdpc::parity_inverse() const {
  std::call_once(inverted_, [&] {
    const std::size_t size = matrix().rows.size();
    const std::size_t first = matrix().columns - size;
    CirculantMatrix parity(size, std::vector(size, CirculantSum(matrix().z)));
    for (std::size_t row = 0; row < size; ++row) {
      for (const Circulant& circulant : matrix().rows[row]) {
        if (circulant.column >= first) parity[row][circulant.column - first][circulant.shift] = 1;
      }
    }
    parity_inverse_ = inverse(std::move(parity));
  });
  return parity_inverse_;
}

}  // namespace parifold
