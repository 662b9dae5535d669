#pragma once

#include <functional>

#include "io/text/fields.hpp"
#include "io/text/heading.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {

// The lines of numbers in a text file: what is left without its title, header and comments.
class NumberLines {
 public:
  struct Layout {
    // For a table: it may have a header that numbers its columns, as pandas writes it, and a first
    // column that numbers the rows. A first row that counts up, but is shorter than this, could be
    // either and is refused. 0 for any other file.
    std::size_t least_numbered_columns = 0;
    // For frames: the values in one.
    std::size_t width = 0;
    // For one run of values, whose rows may have any length. A header that names more columns
    // than this shows that some hold other data.
    std::size_t most_named_columns = 0;
    // For shifts: a dash that stands alone is read as -1.
    bool has_dashes = false;
    // For lists of indices: a first row that counts up is one of them.
    bool has_lists = false;
    // It gets each comment that has a line of its own, without its mark.
    std::function<void(std::string_view)> on_comment = {};
  };

  NumberLines(InputFile& file, Layout layout) : lines_(file), layout_(std::move(layout)) {}
  explicit NumberLines(InputFile& file) : NumberLines(file, Layout{}) {}

  // Moves to the next row of values, which has at least one field. Returns false at the end.
  bool next();
  // Moves to the next line that is no comment, even if it is a title or a header.
  bool next_line();
  std::string_view line() const { return line_; }
  // Makes `field` go on from this part of the line.
  void read_from(std::string_view part) { fields_ = LineFields(part); }

  // Returns the line's next field, and refuses an empty one.
  std::optional<std::string_view> field();
  // Both refuse any other text. `use` ends the message, as in "as an alist file needs".
  double real(std::string_view field);
  std::int64_t whole(std::string_view field, std::string_view use) const;
  // The rest of the line's fields.
  std::vector<std::int64_t> wholes(std::string_view use, std::size_t most);

  std::size_t number() const { return lines_.number(); }
  // Whether a title or header came before the rows, and did not show that they are numbered.
  bool has_plain_heading() const { return headings_ != 0 && !row_number_; }
  // For one run of values: whether a header has a field for each column.
  bool has_header() const { return has_header_; }
  char separator() const { return fields_.separator(); }
  const std::string& file_name() const { return lines_.file_name(); }

  template <class... Args>
  [[noreturn]] void refuse_line(fmt::format_string<Args...> message, Args&&... args) const {
    lines_.refuse_line(message, std::forward<Args>(args)...);
  }

 private:
  bool is_table() const { return layout_.least_numbered_columns != 0; }
  void respell();
  bool take_as_heading();
  void look_at_first_row();
  void look_at_columns_of_a_run(std::size_t count, std::optional<double> first);
  void refuse_lost_frame() const;
  void skip_row_number();

  LineReader lines_;
  Layout layout_;
  // The line, if any of it had to be replaced.
  std::string respelled_;
  std::string_view line_;
  LineFields fields_;
  std::size_t fields_taken_ = 0;
  // The last line before the numbers.
  Heading heading_;
  std::size_t heading_line_ = 0;
  std::size_t headings_ = 0;
  std::size_t rows_ = 0;
  // The number of a line with only separators since the last heading or row, or 0.
  std::size_t empty_line_ = 0;
  // What the next row's first field must be, if rows are numbered.
  std::optional<double> row_number_;
  bool has_header_ = false;
  // The decimal mark that the file has used.
  char mark_ = 0;
};

}  // namespace parifold
