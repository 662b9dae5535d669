#include "codes/code_access.hpp"
#include "commands.hpp"
#include "frame_files.hpp"
#include "io/matrices/writers.hpp"

namespace parifold::cli {

Status run(const ConvertArguments& arguments) {
  const MatrixFormat format = format_to_save(arguments.output);
  const Code code = arguments.code.load();
  const LdpcCode& matrix = model_of(code).ldpc();
  Transaction files;
  const Readers readers = files.add_inputs({arguments.code.name});
  write_matrix(matrix, format, open_matrix_file(files, arguments.output, readers));
  commit(files);
  return Status::done;
}

}  // namespace parifold::cli
