#include <algorithm>
#include <deque>
#include <numeric>

#include "codes/graph/echelon_form.hpp"
#include "io/matrices/readers/readers.hpp"
#include "io/text/number_lines.hpp"

namespace parifold {
namespace {

// The rows or the columns, as the header describes them.
struct AlistSide {
  const char* noun = "";
  std::size_t count = 0;
  std::vector<std::uint32_t> degrees;
};

// Whether the rows are independent, so that no word but 0 passes the checks of the transpose.
bool transpose_has_no_message(const SparseMatrix& wide) {
  // Past this size, k is taken to be n - m.
  if (wide.rows() > EchelonForm::kMostColumns) return true;
  const std::size_t columns = std::min(wide.columns(), EchelonForm::kMostColumns);
  const auto first = static_cast<std::uint32_t>(wide.columns() - columns);
  SparseMatrix last_columns(columns);
  std::vector<std::uint32_t> row;
  for (std::size_t index = 0; index < wide.rows(); ++index) {
    row.clear();
    for (const std::uint32_t column : wide.row(index)) {
      if (column >= first) row.push_back(column - first);
    }
    last_columns.add_row(row);
  }
  return columns - EchelonForm(last_columns).free_columns().size() == wide.rows();
}

class AlistReader {
 public:
  AlistReader(InputFile& file, Orientation orientation)
      : lines_(file, {.on_comment = std::bind_front(&AlistReader::read_comment, this)}),
        orientation_(orientation) {}

  // A file that was pasted from a page may break its lines anywhere. So line breaks are used only
  // to explain an error.
  MatrixFile read() {
    try {
      read_header();
      SparseMatrix first_lists = read_first_half();
      SparseMatrix second_lists = first_lists.transposed();
      check_second_half(second_lists);
      first_odd_line_.clear();
      return marked(std::move(rows_first_ ? first_lists : second_lists));
    } catch (const InputError&) {
      if (first_odd_line_.empty()) throw;
      throw InputError(first_odd_line_);
    }
  }

 private:
  MatrixFile marked(SparseMatrix matrix) {
    if (orientation_ == Orientation::automatic && rows_first_ && !has_keys_ &&
        !transpose_has_no_message(matrix))
      refuse(
          "{0}: it may have {1} columns and {2} rows, in the standard order, or {1} rows and {2} "
          "columns; give --orientation columns-first or rows-first",
          lines_.file_name(), first_.count, second_.count);
    if (punctured_ >= matrix.columns()) {
      refuse("{}: #e={} leaves none of the {} variables to send", lines_.file_name(), punctured_,
             matrix.columns());
    }
    for (std::size_t i = matrix.columns() - punctured_; i < matrix.columns(); ++i)
      marks_.punctured.push_back(static_cast<std::uint32_t>(i));
    return {std::move(matrix), std::move(marks_)};
  }

  template <class... Args>
  void note_odd_line(fmt::format_string<Args...> message, Args&&... args) {
    if (!first_odd_line_.empty()) return;
    first_odd_line_ = fmt::format("{}: line {}: {}", lines_.file_name(), lines_.number(),
                                  fmt::format(message, std::forward<Args>(args)...));
  }

  std::uint32_t number(std::string_view word) const {
    const std::int64_t value = lines_.whole(word, "as an alist file needs");
    if (value < 0) lines_.refuse_line("{} is not a whole number from 0 up", quoted(word));
    if (value > UINT32_MAX) lines_.refuse_line("{} is too large", quoted(word));
    return static_cast<std::uint32_t>(value);
  }

  void read_comment(std::string_view comment) {
    marks_.read_comment(lines_.file_name(), comment);
    if (orientation_ == Orientation::automatic && first_.count == 0) {
      if (in_lower_case(comment) == "columns first") orientation_ = Orientation::columns_first;
      if (in_lower_case(comment) == "rows first") orientation_ = Orientation::rows_first;
    }
    const std::size_t equals = comment.find('=');
    if (equals == std::string_view::npos) return;
    const std::string_view key = trimmed(comment.substr(0, equals));
    const std::string_view value = trimmed(comment.substr(equals + 1));
    if (key == "e") {
      punctured_ = number(value);
      has_keys_ = true;
    } else if (key == "ec") {
      if (number(value) != 0) lines_.refuse_line("erased checks (#ec={}) are not supported", value);
      has_keys_ = true;
    }
  }

  void read_line() {
    unread_.clear();
    while (const auto field = lines_.field()) unread_.push_back(number(*field));
  }

  // Makes sure that there is an unread number. Returns false at the end of the file.
  bool has_more() {
    if (unread_.empty() && lines_.next()) read_line();
    return !unread_.empty();
  }

  // Moves the next numbers to `numbers_`. Returns false if the file ends first.
  bool take(std::size_t count, bool has_padding = false) {
    numbers_.clear();
    for (; numbers_.size() < count && has_more(); unread_.pop_front()) {
      if (!has_padding || unread_.front() != 0) numbers_.push_back(unread_.front());
    }
    return numbers_.size() == count;
  }

  void read_header() {
    if (!has_more()) refuse("{}: the file is empty, or has no numbers", lines_.file_name());
    const bool is_wrapped = unread_.size() != 2;
    if (unread_.size() == 3) {
      note_odd_line("a non-binary alist (field size {}); only binary codes are supported",
                    unread_[2]);
    } else if (unread_.size() == 1) {
      note_odd_line("an alist file starts with two sizes, not 1");
    }
    if (!take(2)) lines_.refuse_line("the file ends before its sizes");
    for (const std::size_t size : numbers_) {
      if (size == 0 || size > kMostNodes) {
        lines_.refuse_line("a matrix has 1 to {} rows and columns, not {}", kMostNodes, size);
      }
    }
    first_.count = numbers_[0];
    second_.count = numbers_[1];
    rows_first_ = orientation_ == Orientation::automatic
                      ? first_.count < second_.count || (first_.count == second_.count && has_keys_)
                      : orientation_ == Orientation::rows_first;
    first_.noun = rows_first_ ? "row" : "column";
    second_.noun = rows_first_ ? "column" : "row";

    // The largest degrees add nothing, and some writers get them wrong.
    if (!is_wrapped && !lines_.next_line()) lines_.refuse_line("the file ends before its degrees");
    if (!is_wrapped && count_last_values(lines_.line()) > 2 &&
        LineFields(lines_.line()).count() > 2)
      read_line();
    if (is_wrapped || !unread_.empty()) take(2);
    const std::uint64_t first_edges = read_degrees(first_, second_);
    const std::uint64_t second_edges = read_degrees(second_, first_);
    if (first_edges != second_edges) {
      lines_.refuse_line("the {} degrees add up to {}, but the {} degrees to {}", first_.noun,
                         first_edges, second_.noun, second_edges);
    }
    if (first_edges > kMostEdges) lines_.refuse_line("a matrix has at most {} edges", kMostEdges);
  }

  // Returns the sum of the degrees.
  std::uint64_t read_degrees(AlistSide& side, const AlistSide& other) {
    if (!take(side.count))
      lines_.refuse_line("the file ends after {} of the {} {} degrees", numbers_.size(), side.count,
                         side.noun);
    side.degrees = numbers_;
    for (std::size_t index = 0; index < side.count; ++index) {
      if (side.degrees[index] > other.count)
        lines_.refuse_line("{} {} has degree {}, but there are only {} {}s", side.noun, index + 1,
                           side.degrees[index], other.count, other.noun);
    }
    if (!unread_.empty())
      note_odd_line("expected {} {} degrees, but there are {} more", side.count, side.noun,
                    unread_.size());
    return std::accumulate(side.degrees.begin(), side.degrees.end(), std::uint64_t{0});
  }

  // Moves past any padding. An empty list may be a line of zeros, a blank line or no line, so only
  // the degrees say where one stands.
  bool has_entries() {
    while (has_more() && unread_.front() == 0) unread_.pop_front();
    return !unread_.empty();
  }

  // Leaves list `index` of `side` in `numbers_`: sorted, and counted from 0.
  void read_list(const AlistSide& side, const AlistSide& other, std::size_t index) {
    const std::size_t degree = side.degrees[index];
    if (has_entries() && first_odd_line_.empty()) {
      const std::size_t listed = unread_.size() - std::ranges::count(unread_, 0U);
      if (listed != degree)
        note_odd_line("{} {} lists {} {}s, but its degree is {}{}", side.noun, index + 1, listed,
                      other.noun, degree, listed == 2 * degree ? kIfNonBinary : "");
    }
    if (!take(degree, true))
      lines_.refuse_line("the file ends before {} {} of {}", side.noun, index + 1, side.count);
    std::ranges::sort(numbers_);
    if (numbers_.back() > other.count) {
      lines_.refuse_line("{} {} lists {} {}, but there are only {}", side.noun, index + 1,
                         other.noun, numbers_.back(), other.count);
    }
    if (const auto twin = std::ranges::adjacent_find(numbers_); twin != numbers_.end()) {
      lines_.refuse_line("{} {} lists {} {} twice", side.noun, index + 1, other.noun, *twin);
    }
    for (auto& entry : numbers_) --entry;
  }

  SparseMatrix read_first_half() {
    SparseMatrix lists(second_.count);
    for (std::size_t index = 0; index < first_.count; ++index) {
      numbers_.clear();
      if (first_.degrees[index] != 0) read_list(first_, second_, index);
      lists.add_row(numbers_);
    }
    return lists;
  }

  // The second half is optional, but the header's degrees are checked either way.
  void check_second_half(const SparseMatrix& expected) {
    const bool present = has_entries();
    for (std::size_t index = 0; index < second_.count; ++index) {
      const auto row = expected.row(index);
      if (present && second_.degrees[index] != 0) {
        read_list(second_, first_, index);
        if (!std::ranges::equal(numbers_, row)) refuse_disagreement(index, row);
      }
      if (row.size() != second_.degrees[index]) {
        refuse("{}: {} {} has degree {}, but {} {}s list it", lines_.file_name(), second_.noun,
               index + 1, second_.degrees[index], row.size(), first_.noun);
      }
    }
    if (has_entries())
      lines_.refuse_line("more lists follow the last {}{}", second_.noun, kIfNonBinary);
  }

  [[noreturn]] void refuse_disagreement(std::size_t index,
                                        std::span<const std::uint32_t> expected) const {
    std::vector<std::uint32_t> odd_ones;
    std::ranges::set_symmetric_difference(numbers_, expected, std::back_inserter(odd_ones));
    const bool listed_here = std::ranges::binary_search(numbers_, odd_ones.front());
    lines_.refuse_line("{0} {1} {4} {2} {3}, but {2} {3} {5} {0} {1}", second_.noun, index + 1,
                       first_.noun, odd_ones.front() + 1, listed_here ? "lists" : "does not list",
                       listed_here ? "does not list" : "lists");
  }

  static constexpr const char* kIfNonBinary =
      "; if these are the values of a non-binary code, only binary ones are supported";

  NumberLines lines_;
  Marks marks_;
  // The error to report if reading fails: the first line whose length is not as expected.
  std::string first_odd_line_;
  // The numbers of the current line that are not yet taken.
  std::deque<std::uint32_t> unread_;
  Orientation orientation_;
  bool has_keys_ = false;
  bool rows_first_ = false;
  std::size_t punctured_ = 0;
  AlistSide first_;
  AlistSide second_;
  std::vector<std::uint32_t> numbers_;
};

}  // namespace

MatrixFile read_alist(InputFile& file, Orientation orientation) {
  return AlistReader(file, orientation).read();
}

}  // namespace parifold
