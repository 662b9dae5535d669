#include "code_summary.hpp"
#include "codes/construction/edge_growth.hpp"
#include "codes/ldpc_code.hpp"
#include "commands.hpp"
#include "frame_files.hpp"
#include "io/code_files.hpp"
#include "io/ensemble_file.hpp"

namespace parifold::cli {

Status run(const MakeCodeArguments& arguments) {
  constexpr std::size_t kMostVariables = std::size_t{1} << 24;
  const std::size_t n = in_range<std::size_t>("--n", arguments.n, 16, kMostVariables);
  if (arguments.z) in_range<std::size_t>("--z", *arguments.z, 1, n / 2);
  if (same_file(arguments.ensemble, arguments.output))
    refuse("{}: the output would replace the ensemble", arguments.output);
  const MatrixFormat format = format_to_save(arguments.output);
  InputFile ensemble(arguments.ensemble);
  const BaseEnsemble base = base_for(read_ensemble(ensemble), n, arguments.z);
  OutputFile file(arguments.output);

  const GrownMatrix grown = grow_matrix(base, arguments.seed);
  const Code code(std::make_shared<LdpcCode>(arguments.output, grown.matrix, grown.punctured));
  save_matrix(code.model().ldpc(), format, file);
  if (grown.circulants_in_cycles_of_4 != 0)
    note("some cycles of 4 edges could not be avoided; a longer code may have none");
  if (arguments.output == "-") return Status::done;
  if (arguments.json) {
    print_line(json_line(code_fields(code)));
  } else {
    print_code(code);
  }
  return Status::done;
}

}  // namespace parifold::cli
