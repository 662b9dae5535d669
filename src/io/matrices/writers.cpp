#include "io/matrices/writers.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "codes/standards/standard_ldpc.hpp"
#include "core/errors.hpp"
#include "io/arrays/npz.hpp"
#include "io/matrices/marks.hpp"
#include "io/stream/file_type.hpp"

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

// For each block column, 1 if it is sent. Empty unless whole blocks are punctured.
std::vector<std::int64_t> block_flags(const LdpcCode& code, const QuasiCyclic& matrix) {
  const auto punctured = code.punctured_positions();
  std::vector<std::int64_t> is_sent(matrix.columns, 1);
  for (const std::uint32_t variable : punctured) is_sent[variable / matrix.z] = 0;
  if (punctured.empty() ||
      std::cmp_not_equal(std::ranges::count(is_sent, 0) * matrix.z, punctured.size()))
    return {};
  return is_sent;
}

// Returns the number of punctured variables if they are the last ones, and otherwise 0.
std::size_t punctured_at_the_end(const LdpcCode& code) {
  const auto punctured = code.punctured_positions();
  return !punctured.empty() && punctured.front() + punctured.size() == code.n() ? punctured.size()
                                                                                : 0;
}

void write_alist(const LdpcCode& code, Marks marks, OutputFile& file) {
  const SparseMatrix& rows = code.matrix();
  const SparseMatrix columns = rows.transposed();
  if (const std::size_t punctured = punctured_at_the_end(code)) {
    file.write(fmt::format("#e={}\n", punctured));
    marks.punctured.clear();
  }
  // Readers take a smaller first number to mean that the rows come first.
  if (rows.rows() >= code.n()) file.write("# columns first\n");
  file.write(marks.as_comments('#'));
  file.write(fmt::format("{} {}\n{} {}\n", code.n(), rows.rows(), largest_degree(columns),
                         largest_degree(rows)));
  write_degrees(file, columns);
  write_degrees(file, rows);
  write_lists(file, columns);
  write_lists(file, rows);
}

void write_qc(const LdpcCode& code, Marks marks, OutputFile& file) {
  const QuasiCyclic* const matrix = code.quasi_cyclic();
  if (matrix == nullptr || matrix->staircase)
    refuse("{}: it is not made of circulants of size 7 or more, as a .qc file needs; use .alist",
           code.name());
  file.write(fmt::format("{} {} {}\n", matrix->columns, matrix->rows.size(), matrix->z));
  const std::vector<std::int64_t> flags = block_flags(code, *matrix);
  if (!flags.empty()) marks.punctured.clear();
  // The comments follow the sizes, because readers recognise the format by its start.
  file.write(marks.as_comments('#'));
  for (const auto& row : matrix->rows) {
    std::vector<std::int64_t> shifts(matrix->columns, -1);
    for (const Circulant& circulant : row) {
      if (std::exchange(shifts[circulant.column], circulant.shift) != -1)
        refuse("{}: a .qc file cannot hold a sum of circulants; use .alist", code.name());
    }
    file.write(fmt::format("{}\n", fmt::join(shifts, " ")));
  }
  if (!flags.empty()) file.write(fmt::format("{}\n", fmt::join(flags, " ")));
}

void write_matrix_market(const SparseMatrix& matrix, const Marks& marks, OutputFile& file) {
  file.write(fmt::format("%%MatrixMarket matrix coordinate integer general\n{}{} {} {}\n",
                         marks.as_comments('%'), matrix.rows(), matrix.columns(), matrix.edges()));
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    for (const std::uint32_t column : matrix.row(row)) {
      const std::array<std::size_t, 3> entry = {row + 1, column + 1, 1};
      write_line(file, entry.size(), [&](std::size_t i) { return entry[i]; });
    }
  }
}

// As scipy.sparse.save_npz writes a CSR matrix.
void write_scipy(const SparseMatrix& matrix, const Marks& marks, OutputFile& file) {
  std::vector<std::int32_t> starts = {0};
  std::vector<std::int32_t> columns;
  for (std::size_t row = 0; row < matrix.rows(); ++row) {
    columns.insert(columns.end(), matrix.row(row).begin(), matrix.row(row).end());
    starts.push_back(static_cast<std::int32_t>(columns.size()));
  }
  const std::vector shape = {static_cast<std::int64_t>(matrix.rows()),
                             static_cast<std::int64_t>(matrix.columns())};
  NpyArray format = array_of(std::vector{'c', 's', 'r'}, {});
  format.header.element = {'S', 3};
  NpzArrays arrays = {
      {"format", format},
      {"shape", array_of(shape, {2})},
      {"data", array_of(std::vector<std::uint8_t>(columns.size(), 1), {columns.size()})},
      {"indices", array_of(columns, {columns.size()})},
      {"indptr", array_of(starts, {starts.size()})}};
  for (const auto& [name, list] : kMarkNames) {
    if (!(marks.*list).empty()) arrays.emplace(name, array_of(marks.*list, {(marks.*list).size()}));
  }
  write_npz(file, arrays);
}

// CCSDS C2's matrix has redundant rows, which its generator makes no use of.
bool has_fewer_message_bits_than_its_matrix(const LdpcCode& code, const Marks& marks) {
  return code.standard() != nullptr && code.standard()->form() == ParityForm::generated &&
         LdpcCode(code.name(), code.matrix(), {}, marks.shortened).k() != code.k();
}

}  // namespace

MatrixFormat format_to_save(const std::string& path) {
  const std::string extension = extension_of(path);
  if (path == "-" || extension == "alist") return MatrixFormat::alist;
  if (extension == "qc") return MatrixFormat::qc;
  if (extension == "mtx") return MatrixFormat::matrix_market;
  if (extension == "npz") return MatrixFormat::npz;
  refuse("{}: a matrix is saved as .alist, .qc, .mtx or .npz", path);
}

const std::set<std::string>& arrays_of_a_sparse_matrix() {
  static const std::set<std::string> names = [] {
    std::set<std::string> all = {"format", "shape",   "data",   "row",
                                 "col",    "indices", "indptr", "_is_array"};
    for (const auto& mark : kMarkNames) all.emplace(mark.first);
    return all;
  }();
  return names;
}

// Names such as "data" are common, so they may be replaced only in a sparse matrix's file.
OutputFile& open_matrix_file(Transaction& files, const std::string& path, const Readers& readers) {
  const bool is_sparse = extension_of(path) == "npz" && facts_of_output(path) &&
                         arrays_in_npz(path).contains("format");
  return files.open(path, readers,
                    is_sparse ? arrays_of_a_sparse_matrix() : std::set<std::string>{"H"});
}

void write_matrix(const LdpcCode& code, MatrixFormat format, OutputFile& file) {
  if (code.as_error_model() != nullptr)
    refuse("{}: a matrix file cannot store priors and observables; in Python, save Code(code.H)",
           code.name());
  if (!std::ranges::is_sorted(code.sent_positions()))
    refuse("{}: a matrix file cannot store this code's bit interleaver; leave out qm", code.name());
  Marks marks{code.punctured_positions(),
              {code.shortened_positions().begin(), code.shortened_positions().end()}};
  if (code.has_chosen_message() || has_fewer_message_bits_than_its_matrix(code, marks))
    marks.message.assign(code.message_positions().begin(), code.message_positions().end());
  switch (format) {
    case MatrixFormat::alist: write_alist(code, marks, file); break;
    case MatrixFormat::qc: write_qc(code, marks, file); break;
    case MatrixFormat::matrix_market: write_matrix_market(code.matrix(), marks, file); break;
    case MatrixFormat::npz: write_scipy(code.matrix(), marks, file); break;
  }
}

}  // namespace parifold
