#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

#include "codes/code_model.hpp"
#include "codes/graph/echelon_form.hpp"
#include "codes/graph/quasi_cyclic.hpp"
#include "codes/graph/sparse_matrix.hpp"

namespace parifold {

// A code that is given by its parity-check matrix alone.
class LdpcCode : public CodeModel {
 public:
  LdpcCode(std::string name, SparseMatrix matrix, std::span<const std::uint32_t> punctured,
           std::span<const std::uint32_t> shortened = {}, std::vector<std::uint32_t> message = {});
  LdpcCode(std::string name, const QuasiCyclic& matrix, std::span<const std::uint32_t> punctured,
           std::string_view intended_channel = {});

  const SparseMatrix& matrix() const { return *matrix_; }
  // Both lists are sorted. Shortened variables are always 0.
  std::vector<std::uint32_t> punctured_positions() const;
  virtual std::span<const std::uint32_t> shortened_positions() const { return shortened_; }
  bool has_punctured() const { return sent() + shortened_positions().size() < n(); }
  // Whether the user said where the message lies.
  virtual bool has_chosen_message() const { return !chosen_message_.empty(); }
  // Counts the punctured variables that peeling cannot recover when all other variables are known.
  std::size_t count_unrecoverable() const;
  // The bits of information that each sent value must hold for belief propagation to work. The
  // first call measures it.
  double information_needed() const;
  // The word and the syndrome are both packed.
  void find_syndrome(const std::uint8_t* word, std::uint8_t* syndrome) const;
  void clear_shortened(std::uint8_t* word) const;

  std::size_t n() const override { return matrix_->columns(); }
  std::size_t k() const override;
  std::size_t sent() const override { return sent_positions_.size(); }
  bool k_is_bound() const override { return n() > EchelonForm::kMostColumns; }
  std::size_t approximate_k() const override;
  std::span<const std::uint32_t> message_positions() const override;
  std::span<const std::uint32_t> sent_positions() const override { return sent_positions_; }
  void encode(const std::uint8_t* message, std::uint8_t* codeword) const override;
  std::string_view intended_channel() const override { return intended_channel_; }
  const LdpcCode* as_ldpc() const override { return this; }
  // The first call searches the matrix for a quasi-cyclic form.
  const QuasiCyclic* quasi_cyclic() const override;

 protected:
  struct SentPositions {
    std::vector<std::uint32_t> variables;
  };
  LdpcCode(std::string name, SparseMatrix matrix, SentPositions sent);
  // Shares the matrix and the name of `other`.
  LdpcCode(const LdpcCode& other, SentPositions sent);

 private:
  std::size_t least_k() const {
    return matrix_->columns() - std::min(matrix_->columns(), matrix_->rows() + shortened_.size());
  }
  const EchelonForm& echelon_form() const;
  void choose_message(std::vector<std::uint32_t> positions);

  std::shared_ptr<const SparseMatrix> matrix_;
  std::vector<std::uint32_t> sent_positions_;
  std::vector<std::uint32_t> shortened_;
  std::string_view intended_channel_;
  std::vector<std::uint32_t> chosen_message_;
  // With a chosen message: each variable's column in the echelon form, which has the message first.
  std::vector<std::uint32_t> columns_;
  mutable std::once_flag eliminated_;
  mutable std::unique_ptr<EchelonForm> echelon_form_;
  mutable std::once_flag searched_;
  mutable std::optional<QuasiCyclic> quasi_cyclic_;
  mutable std::once_flag peeled_;
  mutable double information_needed_ = 0;
};

}  // namespace parifold
