// The members of Code that touch files.
#include <algorithm>

#include "codes/code_access.hpp"
#include "codes/families.hpp"
#include "core/errors.hpp"
#include "io/matrices/recognition.hpp"
#include "io/matrices/writers.hpp"

namespace parifold {
namespace {

void require_no_options(const CodeModel& code, const CodeOptions& options) {
  if (options.z || options.orientation != Orientation::automatic ||
      MatrixOptions(options).format != Format::automatic)
    refuse("{}: z, the orientation and the format apply only to a matrix file", code.name());
  if (options.punctured.empty() && options.shortened.empty() && options.message_positions.empty())
    return;
  const char* const advice =
      code.as_error_model() != nullptr ? "this is a detector error model"
      : code.kind() == CodeKind::lte_turbo_blocks
          ? "in a turbo code's name, e= or g= says how many bits are sent"
      : code.as_ldpc() == nullptr
          ? "name the LDPC code alone, and write it to a file with parifold convert"
          : "first write this code to a file with parifold convert";
  refuse("{}: lists of positions apply only to a matrix file; {}", code.name(), advice);
}

std::shared_ptr<LdpcCode> read_matrix(InputFile& file, const MatrixOptions& reading,
                                      const CodeOptions& options) {
  MatrixFile found = read_matrix_file(file, reading);
  std::ranges::copy(options.punctured, std::back_inserter(found.marks.punctured));
  std::ranges::copy(options.shortened, std::back_inserter(found.marks.shortened));
  if (!options.message_positions.empty()) found.marks.message = options.message_positions;
  return std::move(found).code(file.name());
}

std::shared_ptr<LdpcCode> read_error_model(InputFile& file, const CodeOptions& options) {
  std::shared_ptr<LdpcCode> model = read_dem(file);
  require_no_options(*model, options);
  return model;
}

}  // namespace

std::shared_ptr<LdpcCode> MatrixFile::code(const std::string& name) && {
  if (const auto* const blocks = std::get_if<QuasiCyclic>(&matrix)) matrix = blocks->expanded();
  auto& ones = std::get<SparseMatrix>(matrix);
  ones.require_degrees_within_limit(name);
  return std::make_shared<LdpcCode>(name, std::move(ones), marks.punctured, marks.shortened,
                                    std::move(marks.message));
}

Code Code::parse(const std::string& name, const CodeOptions& options) {
  if (!options.randomizer.empty() && !name.starts_with("ccsds-"))
    refuse("{}: a randomizer applies only to the CCSDS codes", name);
  if (name.ends_with(".ensemble"))
    refuse("{}: an ensemble is not a code; make-code builds a matrix from it", name);
  const char separator = name.find(':') == std::string::npos ? ':' : ',';
  if (auto named =
          code_named(options.randomizer.empty()
                         ? name
                         : fmt::format("{}{}randomizer={}", name, separator, options.randomizer))) {
    require_no_options(*named, options);
    return Code(std::move(named));
  }
  if (std::error_code error; !std::filesystem::exists(native_path(name), error))
    refuse_if_meant_as_a_name(name);
  const MatrixOptions reading(options);
  InputFile file(name);
  const std::shared_ptr<LdpcCode> code = holds_an_error_model(file)
                                             ? read_error_model(file, options)
                                             : read_matrix(file, reading, options);
  code->set_readers(facts_of_input(name).value_or(FileFacts()).readers);
  return Code(code);
}

void Code::save(const std::string& path) const {
  const MatrixFormat format = format_to_save(path);
  const LdpcCode& code = model_of(*this).ldpc();
  Transaction files;
  write_matrix(code, format, open_matrix_file(files, path, code.readers()));
  files.commit();
}

}  // namespace parifold
