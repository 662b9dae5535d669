// Users store fingerprints, so the definition in docs/reference/stored-formats.md never changes.
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

#include "codes/error_model.hpp"
#include "parifold/code.hpp"

namespace parifold {
namespace {

std::string fingerprint_of(const SparseMatrix& matrix, std::span<const std::uint32_t> punctured,
                           std::span<const std::uint32_t> shortened,
                           std::span<const std::uint32_t> message = {},
                           const ErrorModel* model = nullptr) {
  XXH64_state_t state;
  XXH64_reset(&state, 0);
  std::vector words = {static_cast<std::uint32_t>(matrix.columns()),
                       static_cast<std::uint32_t>(matrix.rows())};
  const auto add_list = [&](std::span<const std::uint32_t> list) {
    words.push_back(static_cast<std::uint32_t>(list.size()));
    words.insert(words.end(), list.begin(), list.end());
    XXH64_update(&state, words.data(), std::span(words).size_bytes());
    words.clear();
  };
  for (std::size_t row = 0; row < matrix.rows(); ++row) add_list(matrix.row(row));
  add_list(punctured);
  add_list(shortened);
  // The first variables hold the message by default, if they can.
  if (!message.empty() &&
      !(std::ranges::is_sorted(message) && message.back() + 1 == message.size()))
    add_list(message);
  if (model != nullptr) {
    XXH64_update(&state, model->priors().data(), model->priors().size_bytes());
    for (std::size_t row = 0; row < model->observables().rows(); ++row)
      add_list(model->observables().row(row));
  }
  return fmt::format("{:016x}", XXH64_digest(&state));
}

}  // namespace

std::string Code::fingerprint() const {
  if (is_turbo(model_->kind())) return {};
  const LdpcCode* const ldpc = model_->as_ldpc();
  if (ldpc == nullptr) return fingerprint_of(model_->quasi_cyclic()->expanded(), {}, {});
  return fingerprint_of(
      ldpc->matrix(), ldpc->punctured_positions(), ldpc->shortened_positions(),
      ldpc->has_chosen_message() ? ldpc->message_positions() : std::span<const std::uint32_t>(),
      ldpc->as_error_model());
}

}  // namespace parifold
