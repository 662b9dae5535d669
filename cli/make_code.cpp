#include <cmath>

#include "code_summary.hpp"
#include "codes/code_access.hpp"
#include "codes/construct/code_ensemble.hpp"
#include "codes/construct/edge_growth.hpp"
#include "codes/ldpc_code.hpp"
#include "commands.hpp"
#include "frame_files.hpp"
#include "io/matrices/ensemble_file.hpp"
#include "io/matrices/writers.hpp"

namespace parifold::cli {
namespace {

// Building can take long, so this is found out first.
void require_a_fit(const BaseEnsemble& base, MatrixFormat format) {
  constexpr double kMostBlocksInAFile = 1 << 25;
  const double blocks = total_share(base.blocks.variables) * total_share(base.blocks.checks);
  if (format == MatrixFormat::qc && (base.z == 1 || blocks > kMostBlocksInAFile))
    refuse("circulants of size {} are too small for a .qc file; use .alist, or a larger --z",
           base.z);
}

}  // namespace

Status run(const MakeCodeArguments& arguments) {
  const MatrixFormat format = format_to_save(arguments.output);
  InputFile text(arguments.ensemble);
  const Ensemble ensemble = read_ensemble(text);
  const BaseEnsemble base = checked_base_for(ensemble, arguments.n, arguments.z);
  require_a_fit(base, format);
  Transaction files;
  OutputFile& file =
      open_matrix_file(files, arguments.output, files.add_inputs({arguments.ensemble}));

  const GrownMatrix grown = grow_matrix(base, arguments.seed);
  const Code code =
      CodeAccess::wrap(std::make_shared<LdpcCode>(arguments.output, grown.matrix, grown.punctured));
  write_matrix(model_of(code).ldpc(), format, file);
  if (grown.circulants_in_cycles_of_4 != 0)
    note("some cycles of 4 edges could not be avoided; a longer code may have none");
  if (std::abs(base.blocks.rate() / ensemble.rate() - 1) > 0.01)
    note(
        fmt::format("rounding to whole circulants makes the rate {:.4g} instead of {:.4g}; a "
                    "larger --n or a smaller --z comes closer",
                    base.blocks.rate(), ensemble.rate()));
  commit(files, [&] {
    if (arguments.output == "-") return;
    arguments.json ? print_line(json_line(code_fields(code))) : print_code(code);
  });
  return Status::done;
}

}  // namespace parifold::cli
