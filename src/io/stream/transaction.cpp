#include "io/stream/transaction.hpp"

#include <ranges>

#include "core/errors.hpp"
#include "io/arrays/npz.hpp"
#include "io/stream/file_type.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

[[noreturn]] void refuse_sharing(const std::string& path) {
  refuse("{}: each output, report and HARQ buffer needs a file of its own", path);
}

}  // namespace

Readers Transaction::add_inputs(std::initializer_list<std::string> paths) {
  Readers readers;
  for (const std::string& path : paths) {
    if (const auto facts = facts_of_input(path)) {
      input_names_.emplace(facts->identity, path == "-" ? "standard input" : path);
      readers = readers & facts->readers;
    }
  }
  return readers;
}

OutputFile& Transaction::open(const std::string& path, const Readers& readers,
                              const std::set<std::string>& arrays) {
  const auto facts = facts_of_output(path);
  if (facts && input_names_.contains(facts->identity))
    refuse("{}: the output would replace the input {}; write to another file",
           path == "-" ? "standard output" : path, input_names_.at(facts->identity));
  if (facts && extension_of(path) == "npz") {
    for (const std::string& name : arrays_in_npz(path)) {
      if (!arrays.contains(name))
        refuse("{}: it has other arrays, such as {}, which would be lost; write to another file",
               path, parifold::quoted(name));
    }
  }
  OutputFile file(path, readers);
  // Outputs may share a stream, as each is then added to it.
  if (facts || file.is_draft()) {
    const auto [other, is_first] = output_is_replaced_.emplace(
        facts ? facts->identity : text_of_path(final_path(path)), file.is_draft());
    if (!is_first && (other->second || file.is_draft())) refuse_sharing(path);
  }
  return outputs_.emplace_back(std::move(file));
}

void Transaction::commit(const std::function<void()>& last_step) {
  for (OutputFile& output : outputs_) output.close();
  try {
    // Where the case of letters is ignored, two new names show only now that they are one file.
    std::set<std::string> published;
    for (OutputFile& output : outputs_) {
      if (!output.is_draft()) continue;
      const auto identity = [&] {
        return facts_of_output(output.name()).value_or(FileFacts()).identity;
      };
      if (published.contains(identity())) refuse_sharing(output.name());
      output.file_.publish(last_step || &output != &outputs_.back());
      if (std::string own = identity(); !own.empty()) published.insert(std::move(own));
    }
    if (last_step) last_step();
  } catch (...) {
    for (OutputFile& output : std::views::reverse(outputs_)) output.file_.withdraw();
    throw;
  }
}

}  // namespace parifold
