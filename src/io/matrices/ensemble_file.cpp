#include "io/matrices/ensemble_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include "io/stream/unpacking.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

// Published figures are rounded.
constexpr double kTolerance = 0.002;
constexpr std::uint32_t kMostTypes = 64;
constexpr std::uint32_t kMostSockets = 1000;
constexpr std::size_t kMostKinds = 1000;

enum Part : std::uint8_t { kVariables, kChecks, kLambda, kRho, kParts };
constexpr std::array<std::string_view, kParts> kHeadings = {"variables", "checks", "lambda", "rho"};

bool differ(double a, double b) { return std::abs(a - b) > kTolerance * std::max(a, b); }

// Drops the separators and quotes that a spreadsheet adds, and turns decimal commas into points. A
// comma before a degree and its colon, as in "2:1,3:0", is no decimal one.
std::string in_plain_form(std::string_view line) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::string plain(line);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (std::string_view(";|\"").find(plain[i]) != std::string_view::npos) plain[i] = ' ';
    if (plain[i] != ',' || i == 0 || !is_digit(plain[i - 1])) continue;
    std::size_t before = i;
    std::size_t after = i + 1;
    while (before != 0 && is_digit(plain[before - 1])) --before;
    while (after < plain.size() && is_digit(plain[after])) ++after;
    const bool follows_a_fraction_or_an_edge =
        before != 0 && std::string_view(".^xX").find(plain[before - 1]) != std::string_view::npos;
    if (after > i + 1 && !follows_a_fraction_or_an_edge &&
        !trimmed(line.substr(after)).starts_with(':'))
      plain[i] = '.';
  }
  return plain;
}

std::string wrong_start(std::string_view line) {
  return fmt::format("an ensemble starts with one of {}, not with {}", fmt::join(kHeadings, ", "),
                     quoted(line));
}

class EnsembleReader {
 public:
  explicit EnsembleReader(InputFile& file) : lines_(file) {}

  Ensemble read() {
    while (lines_.next()) {
      const std::string line = in_plain_form(lines_.line().substr(0, lines_.line().find('#')));
      text_ = line;
      read_line();
    }
    if (part_ == kParts && !title_.empty())
      refuse("{}: {}", lines_.file_name(), wrong_start(title_));
    const auto has = [&](Part part) { return !parts_[part].empty(); };
    if (has(kVariables) != has(kChecks) || has(kLambda) != has(kRho) || has(kChecks) == has(kRho))
      refuse("{}: an ensemble has either variables: and checks:, or lambda: and rho:",
             lines_.file_name());
    const Ensemble ensemble = has(kRho) ? Ensemble{as_nodes(kLambda), as_nodes(kRho)}
                                        : Ensemble{parts_[kVariables], parts_[kChecks]};
    require_balance(ensemble);
    if (ensemble.rate() >= 1 || ensemble.rate() < 0)
      refuse("{}: it punctures at least as many variables as it has checks", lines_.file_name());
    return ensemble;
  }

 private:
  // Takes `word` if it is next.
  bool take(std::string_view word) {
    text_ = trimmed(text_);
    const auto same = [](unsigned char a, char b) { return std::tolower(a) == b; };
    if (!std::ranges::equal(text_.substr(0, word.size()), word, same)) return false;
    text_.remove_prefix(word.size());
    return true;
  }

  template <class Number>
  Number take_number(std::string_view what, Number least, Number most) {
    take(",");
    text_ = trimmed(text_);
    Number number{};
    const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), number);
    if (error != std::errc() || !(number >= least && number <= most))
      lines_.refuse_line("expected {} from {} to {}, not {}", what, least, most,
                         text_.empty() ? "the end of the line" : quoted(text_));
    text_.remove_prefix(static_cast<std::size_t>(end - text_.data()));
    return number;
  }

  // Without a heading, a line goes on with the part before it.
  void read_line() {
    for (std::uint8_t part = 0; part < kParts; ++part) {
      if (!take(kHeadings[part])) continue;
      if (!take(":") && !take("=")) lines_.refuse_line("a colon must follow {}", kHeadings[part]);
      if (!parts_[part].empty()) lines_.refuse_line("{} is given twice", kHeadings[part]);
      part_ = static_cast<Part>(part);
      break;
    }
    while (!trimmed(text_).empty()) {
      if (part_ == kParts) {
        if (std::isdigit(static_cast<unsigned char>(trimmed(text_).front())) != 0)
          lines_.refuse_line("{}", wrong_start(text_));
        if (title_.empty()) title_ = trimmed(text_);
        return;
      }
      const bool by_edges = part_ == kLambda || part_ == kRho;
      if (take(",") || (by_edges ? take("{") || take("}") : take("+"))) continue;
      parts_[part_].push_back(by_edges ? take_degree() : take_term());
      if (parts_[part_].size() > kMostKinds)
        lines_.refuse_line("{} has more than {} terms", kHeadings[part_], kMostKinds);
    }
  }

  // As in "3: 0.25".
  NodeKind take_degree() {
    const std::uint32_t degree = take_number("a degree, as in '3: 0.25',", 1U, kMostSockets);
    if (!take(":"))
      lines_.refuse_line("degree {} needs a colon, and its share of the edges", degree);
    return {take_number("a share of the edges", 0.0, 1.0), {degree}};
  }

  // As in "0.2 p x2^3 x3^3".
  NodeKind take_term() {
    NodeKind kind{take_number("a share of the nodes", 0.0, 1e9)};
    take(",");
    if (part_ == kVariables && !take("s")) kind.punctured = take("p");
    for (take(","); take("x"); take(",")) {
      const std::uint32_t type = take_number("an edge type", 1U, kMostTypes);
      kind.sockets.resize(std::max<std::size_t>(kind.sockets.size(), type));
      kind.sockets[type - 1] += take("^") ? take_number("a number of edges", 1U, kMostSockets) : 1;
      if (kind.degree() > kMostSockets)
        lines_.refuse_line("a node has at most {} edges", kMostSockets);
    }
    if (kind.sockets.empty())
      lines_.refuse_line("{} must be followed by its edges, such as x1^3 x2", kind.share);
    return kind;
  }

  std::vector<NodeKind> as_nodes(Part part) const {
    std::vector<NodeKind> kinds = parts_[part];
    const double total = total_share(kinds);
    if (differ(total, 1))
      refuse("{}: {} sums to {:g}, and must sum to 1", lines_.file_name(), kHeadings[part], total);
    for (NodeKind& kind : kinds) kind.share /= total * kind.degree();
    return kinds;
  }

  void require_balance(const Ensemble& ensemble) const {
    std::vector<std::string> faults;
    for (std::size_t type = 0; type < ensemble.edge_types(); ++type) {
      const double of_variables = total_sockets(ensemble.variables, type);
      const double of_checks = total_sockets(ensemble.checks, type);
      if (differ(of_variables, of_checks))
        faults.push_back(fmt::format("x{} sums to {:g} over the variables and {:g} over the checks",
                                     type + 1, of_variables, of_checks));
    }
    if (!faults.empty())
      refuse("{}: the edges do not balance: {}", lines_.file_name(), fmt::join(faults, "; "));
    if (total_share(ensemble.checks) >= total_share(ensemble.variables))
      refuse("{}: {:g} checks for {:g} variables leave no message", lines_.file_name(),
             total_share(ensemble.checks), total_share(ensemble.variables));
  }

  LineReader lines_;
  // What is left of the line.
  std::string_view text_;
  // The first of any lines before the first heading.
  std::string title_;
  Part part_ = kParts;
  std::array<std::vector<NodeKind>, kParts> parts_;
};

}  // namespace

Ensemble read_ensemble(InputFile& file) {
  unpack_gzip(file);
  return EnsembleReader(file).read();
}

}  // namespace parifold
