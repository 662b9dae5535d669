#include "codes/standards/standard_ldpc.hpp"

#include <algorithm>
#include <utility>

#include "core/bits.hpp"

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

// A codeword in the making, block by block and with a byte for each bit. Unknown blocks are zero.
class Blocks {
 public:
  void start(const QuasiCyclic& matrix, const std::uint8_t* message) {
    matrix_ = &matrix;
    first_parity_ = matrix.columns - matrix.rows.size();
    bits_.assign(matrix.variables(), 0);
    unpack_bits(message, first_parity_ * matrix.z, bits_.data());
  }

  void solve_by_inverse(const CirculantMatrix& inverse) {
    const std::size_t first = inverse.size() - kInvertedBlocks;
    for (std::size_t row = 0; row < inverse.size(); ++row) {
      add_up(matrix_->rows[row], first_parity_);
      for (std::size_t i = first; i < inverse.size(); ++i)
        add_product(block(first_parity_ + i), inverse[i][row], sum_);
    }
  }

  void generate(const CirculantMatrix& generator) {
    for (std::size_t i = 0; i < generator.size(); ++i) {
      for (std::size_t column = 0; column < first_parity_; ++column)
        add_product(block(first_parity_ + i), generator[i][column], block(column));
    }
  }

  void take(const ParityStep& step) {
    add_up(step.terms, matrix_->columns);
    add_shifted(block(step.target.column), sum_, (matrix_->z - step.target.shift) % matrix_->z);
  }

  // This leaves the parity in the order of the variables, not by blocks.
  void climb_staircase() {
    const std::size_t z = matrix_->z;
    const std::size_t rows = matrix_->rows.size();
    std::uint8_t* parity = &bits_[first_parity_ * z];
    sum_.assign(parity, parity + rows * z);
    std::uint8_t running = 0;
    for (std::size_t lift = 0; lift < z; ++lift) {
      for (std::size_t row = 0; row < rows; ++row) *parity++ = running ^= sum_[row * z + lift];
    }
  }

  void write(std::uint8_t* word, std::size_t first) const {
    const std::size_t whole = first % 8 == 0 ? bits_.size() / 8 * 8 : 0;
    const std::uint8_t* const bits = bits_.data();
    for (std::size_t i = 0; i < whole; i += 8) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, bits + i, sizeof eight);
      // The product has each byte's bit in its top byte, the first highest.
      word[(first + i) / 8] = static_cast<std::uint8_t>(eight * 0x8040201008040201 >> 56);
    }
    for (std::size_t i = whole; i < bits_.size(); ++i) set_bit(word, first + i, bits[i] != 0);
  }

 private:
  std::span<std::uint8_t> block(std::size_t column) {
    return std::span(bits_).subspan(column * matrix_->z, matrix_->z);
  }

  // Sets `sum_` from those of the circulants that are in the first `columns`.
  void add_up(std::span<const Circulant> circulants, std::size_t columns) {
    sum_.assign(matrix_->z, 0);
    for (const Circulant& circulant : circulants) {
      if (circulant.column < columns) add_shifted(sum_, block(circulant.column), circulant.shift);
    }
  }

  const QuasiCyclic* matrix_ = nullptr;
  std::size_t first_parity_ = 0;
  std::vector<std::uint8_t> bits_;
  std::vector<std::uint8_t> sum_;
};

}  // namespace

StandardLdpc::StandardLdpc(Description description) : description_(std::move(description)) {
  for (auto& row : description_.matrix.rows) std::ranges::sort(row);
  if (description_.core_rows == 0) description_.core_rows = matrix().rows.size();
  steps_ = list_parity_steps(description_);
}

void StandardLdpc::encode(const std::uint8_t* message, std::uint8_t* word,
                          std::size_t first) const {
  // Kept between calls, so that a stream of them allocates nothing.
  thread_local Blocks blocks;
  blocks.start(matrix(), message);
  if (description_.form == ParityForm::invertible) blocks.solve_by_inverse(parity_inverse());
  blocks.generate(description_.generator);
  for (const ParityStep& step : steps_) blocks.take(step);
  if (description_.form == ParityForm::staircase) blocks.climb_staircase();
  blocks.write(word, first);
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
