#include "io/matrices/recognition.hpp"

#include "io/arrays/variables.hpp"
#include "io/matrices/glance.hpp"
#include "io/matrices/table.hpp"
#include "io/stream/file_type.hpp"
#include "io/stream/unpacking.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

bool has_a_line_that_starts_with(std::initializer_list<std::string_view> keys,
                                 std::string_view start) {
  return std::ranges::any_of(keys, [&](std::string_view key) {
    const std::size_t at = start.find(key);
    return at == 0 || (at != std::string_view::npos &&
                       std::string_view("\r\n\"").find(start[at - 1]) != std::string_view::npos);
  });
}

// Returns nothing unless the file has a signature or keywords that identify its format.
std::optional<MatrixFile> read_by_its_mark(InputFile& file, MatrixOptions options) {
  if (options.z && options.format == Format::automatic) options.format = Format::shifts;
  std::string_view start = file.ahead(InputFile::kBufferBytes);
  if (start.starts_with(kNpyMagic)) return read_npy_matrix(file, options);
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6"))
    return read_npz_matrix(file, options);
  if (start.starts_with(std::string_view("\x80\x50\0\0", 4))) return read_pchk(file);

  turn_into_utf8(file);
  start = file.ahead(InputFile::kBufferBytes);
  if (has_variables(file)) return read_matrix_variable(file, options);
  const std::size_t first_letter = start.find_first_not_of(" \t\r\n");
  if (first_letter != std::string_view::npos && start[first_letter] == '{')
    return read_csc_json(file);
  const std::string lower = in_lower_case(start);
  if (lower.find("%%matrixmarket") != std::string::npos) return read_matrix_market(file);
  if (has_a_line_that_starts_with({"nc:", "nnz:", "puncture [", "shorten ["}, lower))
    return read_libldpc(file);
  return std::nullopt;
}

MatrixFile read_numbers(InputFile& file, const MatrixOptions& options) {
  switch (options.format) {
    case Format::alist: return read_alist(file, options.orientation);
    case Format::qc: return read_qc(file);
    case Format::cscmat: return read_cscmat(file, options.z);
    case Format::dense: return read_dense_text(file);
    default:
      return matrix_of_table(
          Table::of_text(file, options.format == Format::automatic || options.is_of_shifts()),
          options);
  }
}

// Sets the options' format. An error may come from a wrong guess, so its message names the guess.
MatrixFile read_by_a_guess(InputFile& file, MatrixOptions& options) {
  const std::string extension = extension_of(without_gz(file.name()));
  options.format = likeliest_format(file, extension, options.z.has_value());
  try {
    return read_numbers(file, options);
  } catch (const InputError& error) {
    if (extension == name_of(options.format) ||
        std::string_view(error.what()).find(" --") != std::string_view::npos)
      throw;
    refuse("{} (read as {}; use --format to choose another format)", error.what(),
           options.format == Format::automatic ? "a table" : name_of(options.format));
  }
}

}  // namespace

bool holds_an_error_model(InputFile& file) {
  unpack_gzip(file);
  const std::string extension = extension_of(without_gz(file.name()));
  if (extension == "dem" || extension == "stim") return true;
  return has_a_line_that_starts_with({"error(", "error[", "detector("},
                                     file.ahead(InputFile::kBufferBytes));
}

MatrixFile read_matrix_file(InputFile& file, MatrixOptions options) {
  std::optional<MatrixFile> marked = read_by_its_mark(file, options);
  const bool is_marked = marked.has_value();
  MatrixFile found = marked                                ? std::move(*marked)
                     : options.format == Format::automatic ? read_by_a_guess(file, options)
                                                           : read_numbers(file, options);
  const auto* const blocks = std::get_if<QuasiCyclic>(&found.matrix);
  if (options.z && (blocks == nullptr || blocks->z != options.z))
    refuse("{}: z is for a file that holds nothing but shifts, and this file {}", file.name(),
           blocks == nullptr ? "has no shifts" : fmt::format("gives its own Z of {}", blocks->z));
  if (options.orientation != Orientation::columns_first ||
      (options.format == Format::alist && !is_marked))
    return found;
  if (blocks != nullptr || !found.marks.empty())
    refuse(
        "{}: its format already says whether rows or columns are the variables; leave out the "
        "orientation",
        file.name());
  found.matrix = std::get<SparseMatrix>(found.matrix).transposed();
  return found;
}

}  // namespace parifold
