// The values on a line of text, however people have separated and spelled them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parifold {

class LineFields {
 public:
  LineFields() = default;
  // With `lone_comma_is_decimal`, "1,5" is one field.
  explicit LineFields(std::string_view line, bool lone_comma_is_decimal = false);

  // Without blanks and quotes. One may be empty, but not the last.
  std::optional<std::string_view> next();
  // Of those that are left.
  std::size_t count() const;
  char separator() const { return separator_; }

 private:
  std::string_view rest_;
  // A blank stands for any run of blanks.
  char separator_ = ' ';
  // In place of `rest_`, for a line with quotes.
  std::shared_ptr<const std::vector<std::string>> cells_;
  std::size_t cells_taken_ = 0;
};

// A decimal comma, a plus, "inf" and "nan" are all read. What no double holds is infinite or 0.
std::optional<double> number_from(std::string_view field);

}  // namespace parifold
