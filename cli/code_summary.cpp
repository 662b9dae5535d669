#include "code_summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "codes/code_access.hpp"
#include "codes/graph/quasi_cyclic.hpp"

namespace parifold::cli {
namespace {

std::string degrees_text(const Degrees& degrees) {
  std::string text;
  for (const auto& [degree, count] : degrees) {
    text += fmt::format("{}{} of degree {}", text.empty() ? "" : ", ", count, degree);
  }
  return text;
}

// 0 unless the code is quasi-cyclic.
std::size_t block_size(const Code& code) {
  const QuasiCyclic* const form = model_of(code).quasi_cyclic();
  return form != nullptr ? form->z : 0;
}

std::string k_text(const Code& code) {
  if (code.k_is_bound()) {
    return fmt::format(
        "at least {} (the bound n - m{}; the matrix is too large to compute its rank)", code.k(),
        code.shortened_positions().empty() ? "" : " - shortened");
  }
  const std::size_t redundant =
      code.has_matrix() ? code.m() + code.k() + code.shortened_positions().size() - code.n() : 0;
  return fmt::format("{}{}", code.k(),
                     redundant == 0 ? "" : fmt::format(" ({} redundant checks)", redundant));
}

std::string sent_text(const Code& code) {
  std::vector<std::string> others;
  for (const auto& [positions, what] : {std::pair(code.punctured_positions(), "punctured"),
                                        std::pair(code.shortened_positions(), "shortened")}) {
    if (!positions.empty()) others.push_back(fmt::format("{} {}", positions.size(), what));
  }
  return others.empty() ? std::to_string(code.sent())
                        : fmt::format("{} ({})", code.sent(), fmt::join(others, ", "));
}

}  // namespace

Fields code_fields(const Code& code) {
  Fields fields = {{"code", code.name()},
                   {"n", code.n()},
                   {"m", code.m()},
                   {"k", code.k()},
                   {"k_is_bound", code.k_is_bound()},
                   {"sent", code.sent()},
                   {"blocks", code.blocks()},
                   {"edges", code.edges()},
                   {"z", block_size(code)},
                   {"rate", code.rate()},
                   {"fingerprint", code.fingerprint()},
                   {"variable_degrees", code.variable_degrees()},
                   {"check_degrees", code.check_degrees()}};
  if (const auto constellation = code.constellation()) {
    fields.push_back({"constellation", constellation->name()});
    fields.push_back({"symbols", constellation->symbols(code.sent())});
  }
  if (!code.priors().empty()) fields.push_back({"observables", code.observables()});
  return fields;
}

void print_code(const Code& code) {
  print_fact("code", code.name());
  if (code.has_matrix()) {
    print_fact("variables (n)",
               fmt::format("{}: {}", code.n(), degrees_text(code.variable_degrees())));
    print_fact("checks (m)", fmt::format("{}: {}", code.m(), degrees_text(code.check_degrees())));
    print_fact("edges", std::to_string(code.edges()));
  } else {
    print_fact("variables (n)", std::to_string(code.n()));
    print_fact("code blocks", std::to_string(code.blocks()));
  }
  if (block_size(code) != 0)
    print_fact("quasi-cyclic", fmt::format("blocks of {}", block_size(code)));
  if (!code.priors().empty()) {
    print_fact("observables", std::to_string(code.observables()));
    print_fact(
        "faults in a shot",
        fmt::format("{:.4g} on average", std::reduce(code.priors().begin(), code.priors().end())));
    print_fact("fingerprint", code.fingerprint());
    return;
  }
  print_fact("message bits (k)", k_text(code));
  print_fact("bits sent", sent_text(code));
  if (const auto constellation = code.constellation())
    print_fact("symbols",
               fmt::format("{} of {}", constellation->symbols(code.sent()), constellation->name()));
  print_fact("rate", fmt::format("{:.6g}", code.rate()));
  if (const std::string fingerprint = code.fingerprint(); !fingerprint.empty())
    print_fact("fingerprint", fingerprint);
}

}  // namespace parifold::cli
