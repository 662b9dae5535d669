#include <fmt/format.h>

#include "core/errors.hpp"
#include "io/alist.hpp"

namespace parifold {
namespace {

template <class NumberAt>
void write_line(OutputFile& file, std::size_t count, NumberAt number_at) {
  for (std::size_t i = 0; i < count; ++i) {
    const fmt::format_int text(number_at(i));
    file.write(std::string_view(text.data(), text.size()));
    file.write(i + 1 < count ? " " : "\n");
  }
}

std::size_t largest_degree(const SparseMatrix& lists) {
  return lists.row_degrees().rbegin()->first;
}

void write_degrees(OutputFile& file, const SparseMatrix& lists) {
  write_line(file, lists.rows(), [&](std::size_t index) { return lists.row(index).size(); });
}

void write_lists(OutputFile& file, const SparseMatrix& lists) {
  const std::size_t width = std::max<std::size_t>(largest_degree(lists), 1);
  for (std::size_t index = 0; index < lists.rows(); ++index) {
    const auto list = lists.row(index);
    write_line(file, width, [&](std::size_t i) { return i < list.size() ? list[i] + 1 : 0; });
  }
}

}  // namespace

void write_alist(const LdpcCode& code, OutputFile& file) {
  const SparseMatrix& rows = code.matrix();
  const SparseMatrix columns = rows.transposed();
  const auto sent = code.sent_positions();
  if (sent.back() + std::size_t{1} != sent.size()) {
    refuse("{}: an alist file can mark only the last variables as punctured", code.name());
  }
  if (sent.size() < code.n()) file.write(fmt::format("#e={}\n", code.n() - sent.size()));
  // Readers take a smaller first number to mean that the rows come first.
  if (rows.rows() >= code.n()) file.write("# columns first\n");
  file.write(fmt::format("{} {}\n{} {}\n", code.n(), rows.rows(), largest_degree(columns),
                         largest_degree(rows)));
  write_degrees(file, columns);
  write_degrees(file, rows);
  write_lists(file, columns);
  write_lists(file, rows);
}

}  // namespace parifold
