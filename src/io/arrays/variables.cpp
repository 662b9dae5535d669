#include "io/arrays/variables.hpp"

#include <algorithm>

#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

std::string facts_of(const Variable& variable) {
  const NpyHeader& header = variable.array.header;
  return header.shape.empty() ? "is a cell array, an array of structs, text or the like"
                              : "has the shape " + header.shape_text();
}

}  // namespace

bool has_variables(InputFile& file) {
  const std::string_view start = file.ahead(InputFile::kBufferBytes);
  return start.substr(0, 128).find('\0') != std::string_view::npos || is_octave_text(start);
}

Variable read_variable(InputFile& file, const ChooseVariable& choose, bool may_be_complex) {
  const auto choose_allowed = [&](const std::vector<Variable>& all) -> const Variable& {
    const Variable& chosen = choose(all);
    if (chosen.is_complex && (!may_be_complex || chosen.is_sparse))
      refuse("{}: {} is complex", file.name(), parifold::quoted(chosen.name));
    return chosen;
  };
  const std::string_view start = file.ahead(InputFile::kBufferBytes);
  if (start.starts_with("Octave-1-") || start.starts_with("\x89HDF"))
    refuse("{}: this is Octave's binary format or plain HDF5; save it with -v7 or -text",
           file.name());
  if (!is_octave_text(start)) return read_mat(file, choose_allowed);
  std::vector<Variable> all = read_octave_text(file);
  return std::move(all[static_cast<std::size_t>(&choose_allowed(all) - all.data())]);
}

const Variable& only_one_of(const std::vector<Variable>& variables, const std::string& file_name,
                            std::string_view what, std::string_view usual_name,
                            const std::function<bool(const Variable&)>& fits) {
  std::vector<const Variable*> found;
  for (const Variable& variable : variables) {
    if (!variable.array.header.shape.empty() && fits(variable)) {
      found.push_back(&variable);
    } else if (variable.name == usual_name ||
               (usual_name.size() > 1 && in_lower_case(variable.name) == usual_name)) {
      refuse("{}: {} cannot be the {}, because it {}", file_name, parifold::quoted(variable.name),
             what, facts_of(variable));
    }
  }
  const auto keep_if_any = [&](auto is_better) {
    if (std::ranges::any_of(found, is_better)) std::erase_if(found, std::not_fn(is_better));
  };
  keep_if_any([&](const Variable* one) { return one->name == usual_name; });
  keep_if_any([&](const Variable* one) {
    return in_lower_case(one->own_name()) == in_lower_case(usual_name);
  });
  if (found.empty())
    refuse("{}: there is no {} in it{}", file_name, what,
           variables.empty() ? ""
                             : fmt::format("; {} {}", parifold::quoted(variables[0].name),
                                           facts_of(variables[0])));
  if (found.size() > 1)
    refuse("{}: {} variables could be the {}, such as {} and {}; save one alone, or name it {}",
           file_name, found.size(), what, parifold::quoted(found[0]->name),
           parifold::quoted(found[1]->name), usual_name);
  return *found.front();
}

}  // namespace parifold
