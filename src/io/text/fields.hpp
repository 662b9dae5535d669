// The values on a line of text, however people have separated and spelled them.
#pragma once

#include <charconv>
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

  // Returns the next field without blanks and quotes. Any field but the last may be empty.
  std::optional<std::string_view> next();
  // Counts the fields that are left.
  std::size_t count() const;
  char separator() const { return separator_; }

 private:
  std::string_view rest_;
  // A blank stands for any run of blanks.
  char separator_ = ' ';
  // A line with quotes is split into these cells, and `rest_` is then empty.
  std::shared_ptr<const std::vector<std::string>> cells_;
  std::size_t cells_taken_ = 0;
};

// A decimal comma, a plus, "inf" and "nan" are all read. What no double holds is infinite or 0.
std::optional<double> number_from(std::string_view field);

// Takes only the plain spelling of std::from_chars, which must fill the text.
template <class Number, class... Base>
std::optional<Number> number_in(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

}  // namespace parifold
