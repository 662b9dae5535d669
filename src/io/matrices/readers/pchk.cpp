// Radford Neal's binary format.
#include "core/errors.hpp"
#include "io/matrices/entries.hpp"
#include "io/matrices/readers/readers.hpp"

namespace parifold {

// After the mark and the sizes, a negative number starts a row, and a 0 ends the list.
MatrixFile read_pchk(InputFile& file) {
  const auto next = [&]() -> std::int64_t {
    std::int32_t number = 0;
    if (file.read(std::as_writable_bytes(std::span(&number, 1))) != sizeof number)
      refuse("{}: the file ends before the 0 that ends a .pchk file", file.name());
    return number;
  };
  next();
  const std::int64_t rows = next();
  Entries entries(file.name(), rows, next(), 1);
  for (std::int64_t row = 0, number = next(); number != 0; number = next()) {
    if (number < 0) {
      row = -number;
    } else {
      entries.add(row, number);
    }
  }
  if (!file.peek().empty()) refuse("{}: there is more after the 0 that ends it", file.name());
  return {std::move(entries).matrix()};
}

}  // namespace parifold
