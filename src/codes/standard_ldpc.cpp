#include "codes/standard_ldpc.hpp"

#include <algorithm>
#include <utility>

#include "core/bits.hpp"

namespace parifold {
namespace {

constexpr std::size_t kInvertedBlocks = 4;

// A codeword in the making, block by block and with a byte for each bit. Unknown blocks are zero.
class Blocks {
 public:
  void start(const QuasiCyclic& matrix, const std::uint8_t* message) {
    matrix_ = &matrix;
    first_parity_ = matrix.columns - matrix.rows.size();
    bits_.assign(matrix.variables(), 0);
    for (std::size_t i = 0; i < first_parity_ * matrix.z; ++i)
      bits_[i] = get_bit(message, i) ? 1 : 0;
    known_.assign(matrix.columns, false);
    std::fill_n(known_.begin(), first_parity_, true);
  }

  void solve_dual_diagonal(std::size_t core_rows) {
    sum_.assign(matrix_->z, 0);
    // Two of the first block's three circulants are equal, and cancel.
    std::uint32_t shift = 0;
    for (std::size_t row = 0; row < core_rows; ++row) {
      add_row(row, sum_);
      for (const Circulant& circulant : matrix_->rows[row])
        shift ^= circulant.column == first_parity_ ? circulant.shift : 0;
    }
    solve({static_cast<std::uint32_t>(first_parity_), shift});
  }

  void solve_by_inverse(const CirculantMatrix& inverse) {
    const std::size_t first = inverse.size() - kInvertedBlocks;
    for (std::size_t row = 0; row < inverse.size(); ++row) {
      sum_.assign(matrix_->z, 0);
      add_row(row, sum_);
      for (std::size_t i = first; i < inverse.size(); ++i)
        add_product(block(first_parity_ + i), inverse[i][row], sum_);
    }
    std::fill(known_.end() - kInvertedBlocks, known_.end(), true);
  }

  void generate(const CirculantMatrix& generator) {
    for (std::size_t i = 0; i < generator.size(); ++i) {
      for (std::size_t column = 0; column < first_parity_; ++column)
        add_product(block(first_parity_ + i), generator[i][column], block(column));
      known_[first_parity_ + i] = true;
    }
  }

  void solve_the_rest() {
    const auto unknown = [&](const Circulant& circulant) { return !known_[circulant.column]; };
    for (std::size_t row = 0; row < matrix_->rows.size(); ++row) {
      if (std::ranges::count_if(matrix_->rows[row], unknown) != 1) continue;
      sum_.assign(matrix_->z, 0);
      add_row(row, sum_);
      solve(*std::ranges::find_if(matrix_->rows[row], unknown));
    }
  }

  // This leaves the parity in the order of the variables, not by blocks.
  void solve_staircase() {
    const std::size_t z = matrix_->z;
    const std::size_t rows = matrix_->rows.size();
    sum_.assign(rows * z, 0);
    for (std::size_t row = 0; row < rows; ++row) add_row(row, std::span(sum_).subspan(row * z, z));
    std::uint8_t* parity = &bits_[first_parity_ * z];
    std::uint8_t running = 0;
    for (std::size_t lane = 0; lane < z; ++lane) {
      for (std::size_t row = 0; row < rows; ++row) *parity++ = running ^= sum_[row * z + lane];
    }
  }

  void write(std::uint8_t* word, std::size_t first) const {
    const std::size_t whole = first % 8 == 0 ? bits_.size() / 8 * 8 : 0;
    const std::uint8_t* const bits = bits_.data();
    pack_bits(word + first / 8, whole, [&](std::size_t i) { return bits[i] != 0; });
    for (std::size_t i = whole; i < bits_.size(); ++i) set_bit(word, first + i, bits[i] != 0);
  }

 private:
  std::span<std::uint8_t> block(std::size_t column) {
    return std::span(bits_).subspan(column * matrix_->z, matrix_->z);
  }

  void add_row(std::size_t row, std::span<std::uint8_t> to) {
    for (const Circulant& circulant : matrix_->rows[row]) {
      if (known_[circulant.column]) add_shifted(to, block(circulant.column), circulant.shift);
    }
  }

  // Makes the circulant's product with its block equal to `sum_`.
  void solve(const Circulant& circulant) {
    add_shifted(block(circulant.column), sum_, (matrix_->z - circulant.shift) % matrix_->z);
    known_[circulant.column] = true;
  }

  const QuasiCyclic* matrix_ = nullptr;
  std::size_t first_parity_ = 0;
  std::vector<std::uint8_t> bits_;
  std::vector<bool> known_;
  std::vector<std::uint8_t> sum_;
};

}  // namespace

StandardLdpc::StandardLdpc(Description description) : description_(std::move(description)) {
  for (auto& row : description_.matrix.rows) std::ranges::sort(row);
  if (description_.core_rows == 0) description_.core_rows = matrix().rows.size();
}

void StandardLdpc::encode(const std::uint8_t* message, std::uint8_t* word,
                          std::size_t first) const {
  // Kept between calls, so that a stream of them allocates nothing.
  thread_local Blocks blocks;
  blocks.start(matrix(), message);
  switch (description_.form) {
    case ParityForm::dual_diagonal: blocks.solve_dual_diagonal(core_rows()); break;
    case ParityForm::invertible: blocks.solve_by_inverse(parity_inverse()); break;
    case ParityForm::generated: blocks.generate(description_.generator); break;
    case ParityForm::staircase: blocks.solve_staircase(); break;
  }
  if (description_.form != ParityForm::staircase) blocks.solve_the_rest();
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
