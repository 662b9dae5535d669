#include "parifold/code.hpp"

#include <algorithm>

#include "codes/error_model.hpp"
#include "codes/frame_layout.hpp"
#include "codes/ldpc_code.hpp"
#include "core/errors.hpp"

namespace parifold {
namespace {

SparseMatrix checked_rows(const std::vector<std::vector<std::uint32_t>>& rows,
                          std::size_t variables, std::string_view noun) {
  SparseMatrix matrix(variables);
  for (std::size_t index = 0; index < rows.size(); ++index) {
    matrix.add_row(rows[index]);
    const auto row = matrix.row(index);
    if (!row.empty() && row.back() >= variables)
      refuse("{} {} holds variable {}, but there are only {}", noun, index, row.back(), variables);
    if (const auto twin = std::ranges::adjacent_find(row); twin != row.end())
      refuse("{} {} holds variable {} twice", noun, index, *twin);
  }
  return matrix;
}

std::shared_ptr<const CodeModel> checked_code(const ParityChecks& checks) {
  for (const std::size_t size : {checks.variables, checks.rows.size()}) {
    if (size == 0 || size > kMostNodes) {
      refuse("a matrix has 1 to {} rows and columns, not {} rows and {} columns", kMostNodes,
             checks.rows.size(), checks.variables);
    }
  }
  SparseMatrix matrix = checked_rows(checks.rows, checks.variables, "row");
  matrix.require_degrees_within_limit("matrix");
  if (checks.priors.empty() && checks.observables.empty())
    return std::make_shared<LdpcCode>("matrix", std::move(matrix), checks.punctured,
                                      checks.shortened, checks.message_positions);
  if (!checks.punctured.empty() || !checks.shortened.empty() || !checks.message_positions.empty())
    refuse("a matrix with priors has no punctured, shortened or message positions");
  return std::make_shared<ErrorModel>(
      "model", std::move(matrix), checks.priors,
      checked_rows(checks.observables, checks.variables, "observable"));
}

}  // namespace

Code::Code(const ParityChecks& matrix) : Code(checked_code(matrix)) {}

std::span<const double> Code::priors() const {
  const ErrorModel* const model = model_->as_error_model();
  return model != nullptr ? model->priors() : std::span<const double>();
}

std::size_t Code::observables() const {
  const ErrorModel* const model = model_->as_error_model();
  return model != nullptr ? model->observables().rows() : 0;
}

const std::string& Code::name() const { return model_->name(); }
std::size_t Code::n() const { return model_->n(); }
bool Code::has_matrix() const { return model_->as_ldpc() != nullptr; }
std::size_t Code::blocks() const { return has_matrix() ? 1 : model_->layout()->blocks.size(); }

std::size_t Code::m() const {
  if (has_matrix()) return model_->ldpc().matrix().rows();
  return is_turbo(model_->kind()) ? n() - k() : blocks() * model_->quasi_cyclic()->checks();
}

std::size_t Code::edges() const {
  if (has_matrix()) return model_->ldpc().matrix().edges();
  return is_turbo(model_->kind()) ? 0 : blocks() * model_->quasi_cyclic()->edges();
}

std::size_t Code::sent() const { return model_->sent(); }
std::optional<Constellation> Code::constellation() const {
  if (model_->constellation() == nullptr || model_->framing().has_any_mode) return std::nullopt;
  return *model_->constellation();
}

std::size_t Code::k() const { return model_->k(); }
bool Code::k_is_bound() const { return model_->k_is_bound(); }
double Code::rate() const { return static_cast<double>(k()) / static_cast<double>(sent()); }

std::span<const std::uint32_t> Code::message_positions() const {
  return model_->message_positions();
}

std::vector<std::uint32_t> Code::punctured_positions() const {
  return has_matrix() ? model_->ldpc().punctured_positions() : std::vector<std::uint32_t>();
}

std::vector<std::uint32_t> Code::shortened_positions() const {
  if (!has_matrix()) return {};
  const auto positions = model_->ldpc().shortened_positions();
  return {positions.begin(), positions.end()};
}

// A punctured variable hides a bit of the syndrome only if its column is independent of the
// others'.
std::size_t Code::leaked_bits() const {
  const std::size_t doubtful = has_matrix() ? model_->ldpc().count_unrecoverable() : 0;
  return sent() - std::min(sent(), k() - std::min(k(), doubtful));
}

std::map<std::size_t, std::size_t> Code::variable_degrees() const {
  if (!has_matrix()) return {};
  return model_->ldpc().matrix().transposed().row_degrees();
}

std::map<std::size_t, std::size_t> Code::check_degrees() const {
  if (!has_matrix()) return {};
  return model_->ldpc().matrix().row_degrees();
}

}  // namespace parifold
