#pragma once

#include <span>
#include <string>

#include "core/errors.hpp"
#include "io/arrays/npz.hpp"
#include "io/matrices/readers/readers.hpp"

namespace parifold {

// Rows of whole numbers, of any lengths: shifts, indices or addresses.
class Table {
 public:
  using Row = std::span<const std::int32_t>;

  static Table of_text(InputFile& file, bool has_shifts);
  // The array must have two axes.
  static Table of_array(std::string name, const NpyArray& array);

  const std::string& name() const { return name_; }
  // A table has at least one row.
  std::size_t rows() const { return places_.size(); }
  Row operator[](std::size_t row) const {
    return values().subspan(starts_[row], starts_[row + 1] - starts_[row]);
  }
  Row values() const { return values_; }
  template <class Test>
  bool all_rows(Test test) const {
    for (std::size_t row = 0; row < rows(); ++row) {
      if (!test((*this)[row])) return false;
    }
    return true;
  }
  bool is_a_rectangle() const {
    return all_rows([&](Row row) { return row.size() == starts_[1]; });
  }

  template <class... Args>
  [[noreturn]] void refuse_row(std::size_t row, fmt::format_string<Args...> message,
                               Args&&... args) const {
    refuse("{}: {} {}: {}", name_, place_noun_, places_[row],
           fmt::format(message, std::forward<Args>(args)...));
  }

 private:
  Table(std::string name, const char* place_noun)
      : name_(std::move(name)), place_noun_(place_noun) {}
  void refuse_if_numbered(bool has_cells, bool has_heading) const;
  void add_row(std::span<const double> numbers, std::size_t place);

  std::string name_;
  const char* place_noun_;
  std::vector<std::int32_t> values_;
  std::vector<std::uint32_t> starts_ = {0};
  // Each row's line in the file, or its index in the array.
  std::vector<std::uint32_t> places_;
};

// Reads the table in the options' format. If that is automatic, only one format may fit.
MatrixFile matrix_of_table(const Table& table, const MatrixOptions& options);

MatrixFile matrix_of_shifts(const Table& table, const MatrixOptions& options);
MatrixFile matrix_of_addresses(const Table& table, const MatrixOptions& options);
// Returns the length of the DVB frame that a table of addresses fits, if there is one.
std::optional<std::uint32_t> standard_length_for(const Table& table);

}  // namespace parifold
