#include "io/matrices/table.hpp"

#include <cmath>

#include "io/number_lines.hpp"

namespace parifold {

void Table::add_row(std::span<const double> numbers, std::size_t place) {
  if (rows() == kMostNodes || values_.size() + numbers.size() > kMostEdges)
    refuse("{}: a table has at most {} rows and {} numbers", name_, kMostNodes, kMostEdges);
  places_.push_back(static_cast<std::uint32_t>(place));
  for (const double number : numbers) {
    if (number != std::floor(number) || std::abs(number) > INT32_MAX)
      refuse_row(rows() - 1, "{} is no shift or index", number);
    values_.push_back(static_cast<std::int32_t>(number));
  }
  starts_.push_back(static_cast<std::uint32_t>(values_.size()));
}

Table Table::of_text(InputFile& file, bool has_shifts) {
  // The shifts of an array code count up, however many they are, and so does many a first list.
  NumberLines lines(
      file,
      {.least_numbered_columns = kMostNodes, .has_dashes = has_shifts, .has_lists = !has_shifts});
  Table table(file.name(), "line");
  while (lines.next()) {
    const auto numbers = lines.wholes("as a shift or an index is", kMostNodes);
    table.add_row(std::vector<double>(numbers.begin(), numbers.end()), lines.number());
  }
  if (table.rows() == 0) refuse("{}: the file is empty, or has no numbers", file.name());
  return table;
}

Table Table::of_array(std::string name, const NpyHeader& header, std::span<const std::byte> bytes) {
  Table table(std::move(name), "row");
  if (header.values() == 0 || bytes.size() != header.values() * header.element.size)
    refuse("{}: its bytes are not those of the shape {}", table.name_, header.shape_text());
  const std::size_t rows = header.shape[0];
  std::vector<double> numbers(header.shape[1]);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < numbers.size(); ++column) {
      const std::size_t index =
          header.fortran_order ? column * rows + row : row * numbers.size() + column;
      numbers[column] = header.element.value(&bytes[index * header.element.size]);
    }
    table.add_row(numbers, row);
  }
  return table;
}

}  // namespace parifold
