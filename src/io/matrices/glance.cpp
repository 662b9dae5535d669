#include "io/matrices/glance.hpp"

#include <algorithm>

#include "codes/graph/sparse_matrix.hpp"
#include "io/text/number_lines.hpp"

namespace parifold {
namespace {

// What the first lines of numbers look like.
struct Glance {
  std::vector<std::size_t> lengths;
  // The numbers of all lines. A field that is no number counts as -1.
  std::vector<double> numbers;
  std::size_t bits = 0;

  bool has_only_bits() const { return bits == numbers.size(); }
  bool is_a_rectangle() const {
    return std::ranges::count(lengths, lengths.front()) == std::ssize(lengths);
  }
  bool line_has(std::size_t line, double count) const {
    return line < lengths.size() && static_cast<double>(lengths[line]) == count;
  }
};

Glance glance_at(const std::string& name, std::string_view start, bool as_a_table = true) {
  constexpr std::size_t kLines = 64;
  InputFile file(name, std::as_bytes(std::span(start)));
  NumberLines lines(file, {.least_numbered_columns = as_a_table ? 3U : 0U, .has_dashes = true});
  Glance glance;
  // The reader will say what is wrong, and where.
  try {
    while (glance.lengths.size() < kLines && lines.next()) {
      std::size_t& length = glance.lengths.emplace_back();
      for (; const auto field = lines.field(); ++length) {
        const double value = glance.numbers.emplace_back(number_from(*field).value_or(-1));
        const bool is_a_run =
            *field == lines.line() && field->find_first_not_of("01") == std::string_view::npos;
        glance.bits += value == 0 || value == 1 || is_a_run ? 1 : 0;
      }
    }
  } catch (const InputError&) {
    // A title such as "WiFi 648" is ambiguous only above a table.
    if (glance.lengths.empty() && as_a_table) return glance_at(name, start, false);
    if (glance.lengths.empty()) glance.lengths.push_back(kMostNodes);
  }
  return glance;
}

// Looks for two sizes, two largest degrees and degrees within those, wherever the lines break.
bool is_a_wrapped_alist(const Glance& glance) {
  const std::vector<double>& all = glance.numbers;
  if (all.size() < 8 || std::ranges::min(all) < 0 || std::min(all[0], all[1]) < 2 ||
      all[2] > all[1] || all[3] > all[0] || std::min(all[2], all[3]) < 2)
    return false;
  for (std::size_t i = 4; i < all.size() && static_cast<double>(i - 4) < all[0] + all[1]; ++i) {
    if (all[i] > all[static_cast<double>(i - 4) < all[0] ? 2 : 3]) return false;
  }
  return true;
}

// The smallest alist has two numbers on each line too.
bool has_pairs(const Glance& glance) {
  const std::vector<double>& all = glance.numbers;
  if (!glance.is_a_rectangle() || glance.lengths.size() < 2 || all.empty() ||
      std::ranges::min(all) < 0 || is_a_wrapped_alist(glance))
    return false;
  if (glance.lengths[0] == 2) return std::ranges::min(all) == 0 || all[0] != 2 || all[1] != 2;
  if (glance.lengths[0] != 3 || glance.lengths.size() < 4) return false;
  for (std::size_t i = 5; i < all.size(); i += 3) {
    if (all[i] > 1) return false;
  }
  return true;
}

// The next three formats start with a line of three numbers, which say how long later lines are.
bool is_cscmat(const Glance& glance) {
  const std::vector<double>& all = glance.numbers;
  return all.size() > 3 && glance.line_has(1, all[1] + 1) && all[3] == 0 &&
         all[2] == all[2 + glance.lengths[1]] && glance.line_has(2, all[2]) && all[2] != all[0];
}

bool is_qc(const Glance& glance) {
  return glance.line_has(1, glance.numbers[0]) &&
         (glance.lengths.size() == 2 || glance.line_has(2, glance.numbers[0]));
}

bool may_be_a_non_binary_alist(const Glance& glance) {
  const std::size_t lines = glance.lengths.size();
  return lines == 1 ||
         (glance.line_has(1, 2) && (lines == 2 || glance.line_has(2, glance.numbers[0])));
}

Format format_of(const Glance& glance, const std::string& extension, bool has_z) {
  if (glance.lengths.empty()) return extension == "qc" ? Format::qc : Format::alist;
  const std::size_t first = glance.lengths.front();
  const std::size_t lines = glance.lengths.size();
  const bool is_dense = glance.has_only_bits() && glance.is_a_rectangle();
  const bool is_named = extension == "qc" || extension == "alist";
  if (!is_dense && !has_z && !is_named && has_pairs(glance)) return Format::pairs;
  if (first == 3 && !is_dense && !(has_z && glance.is_a_rectangle())) {
    if (is_cscmat(glance)) return Format::cscmat;
    if (is_qc(glance)) return Format::qc;
  }
  if (has_z && (first > 2 || glance.is_a_rectangle())) return Format::shifts;
  if (is_dense && (first > 3 || lines > 1)) return Format::dense;
  if (extension == "qc" && first <= 3 && (first != 2 || lines < 3)) return Format::qc;
  if (is_a_wrapped_alist(glance)) return Format::alist;
  if (first > 3 && 4 * glance.bits >= 3 * glance.numbers.size()) return Format::dense;
  if (extension == "alist") return Format::alist;
  if (is_dense) return Format::dense;
  return first <= 2 || (first == 3 && may_be_a_non_binary_alist(glance)) ? Format::alist
                                                                         : Format::automatic;
}

}  // namespace

Format likeliest_format(InputFile& file, const std::string& extension, bool has_z) {
  const std::string_view start = file.ahead(InputFile::kBufferBytes);
  if (extension == "cscmat" || start.find("n_stored_entries") != std::string_view::npos)
    return Format::cscmat;
  if (start.size() < InputFile::kBufferBytes)
    return format_of(glance_at(file.name(), start), extension, has_z);
  // The last line is not whole. If it is the first with numbers, they are many, or all bits.
  constexpr std::size_t kLongestTitle = 1024;
  const std::size_t whole = start.find_last_of("\r\n") + 1;
  Glance glance = glance_at(file.name(), start.substr(0, whole));
  if (glance.lengths.empty()) glance = glance_at(file.name(), start);
  const bool has_long_header = start.size() - whole > kLongestTitle && start[whole] != '#';
  if (glance.lengths.empty() && has_long_header) return has_z ? Format::shifts : Format::dense;
  if (glance.lengths.size() == 1 && glance.lengths.front() == 3 && !glance.has_only_bits())
    return Format::qc;
  if (glance.lengths.size() < 3 && !glance.lengths.empty() && glance.lengths.front() == 2)
    return Format::alist;
  return format_of(glance, extension, has_z);
}

}  // namespace parifold
