// Which reader or writer a matrix file gets, and the members of Code that touch files.
#include "io/code_files.hpp"

#include "codes/families.hpp"
#include "core/errors.hpp"
#include "io/alist.hpp"
#include "io/csc_json.hpp"
#include "io/file_type.hpp"
#include "io/qc_file.hpp"
#include "parifold/code.hpp"

namespace parifold {

Code Code::parse(const std::string& name, const CodeOptions& options) {
  if (auto named = code_named(name)) return Code(std::move(named));
  InputFile file(name);
  if (extension_of(name) == "json") return Code(read_csc_json(file));
  return Code(extension_of(name) == "qc" ? read_qc(file) : read_alist(file, options.orientation));
}

void Code::save(const std::string& path) const {
  const MatrixFormat format = format_to_save(path);
  OutputFile file(path);
  save_matrix(model().ldpc(), format, file);
}

MatrixFormat format_to_save(const std::string& path) {
  if (path == "-" || extension_of(path) == "alist") return MatrixFormat::alist;
  if (extension_of(path) == "qc") return MatrixFormat::qc;
  refuse("{}: a matrix is saved as .alist or .qc", path);
}

void save_matrix(const LdpcCode& code, MatrixFormat format, OutputFile& file) {
  if (!code.shortened_positions().empty())
    refuse("{}: a matrix file cannot mark variables as shortened", code.name());
  (format == MatrixFormat::qc ? write_qc : write_alist)(code, file);
  file.commit();
}

}  // namespace parifold
