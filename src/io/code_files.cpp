// The members of Code that touch files.
#include "codes/families.hpp"
#include "core/errors.hpp"
#include "io/alist.hpp"
#include "io/file_type.hpp"
#include "io/qc_file.hpp"
#include "parifold/code.hpp"

namespace parifold {

Code Code::parse(const std::string& name, const CodeOptions& options) {
  if (auto named = code_named(name)) return Code(std::move(named));
  InputFile file(name);
  return Code(extension_of(name) == "qc" ? read_qc(file) : read_alist(file, options.orientation));
}

void Code::save(const std::string& path) const {
  if (path != "-" && extension_of(path) != "alist") {
    refuse("{}: a matrix is saved as .alist", path);
  }
  OutputFile file(path);
  write_alist(model().ldpc(), file);
  file.commit();
}

}  // namespace parifold
