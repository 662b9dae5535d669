#include "io/arrays/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <functional>
#include <numeric>

#include "io/text/fields.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

[[noreturn]] void refuse_header(const InputFile& file) {
  refuse("{}: the .npy header is truncated or damaged", file.name());
}

std::string read_header_part(InputFile& file, std::size_t size) {
  std::string text(size, '\0');
  if (file.read(std::as_writable_bytes(std::span(text))) != size) refuse_header(file);
  return text;
}

Element parse_element(const InputFile& file, std::string_view type, bool may_be_complex) {
  if (!type.empty()) type = type.substr(1, type.find(type.front(), 1) - 1);
  if (may_be_complex && (type.ends_with("c8") || type.ends_with("c16")))
    return {'c', type.ends_with("c8") ? 8U : 16U, type[0] == '>'};
  const bool is_known =
      type.size() >= 3 && type.find_first_of("<>|=") == 0 && type.find_first_of("fiubSU", 1) == 1;
  if (const std::size_t size = is_known ? number_in<std::uint8_t>(type.substr(2)).value_or(0) : 0) {
    const std::size_t unit_bytes = type[1] == 'U' ? 4 : 1;
    const Element element{type[1], size * unit_bytes, type[0] == '>' && size > 1};
    const bool is_usual = size == 2 || size == 4 || size == 8 ||
                          size == (element.kind == 'f' ? sizeof(long double) : 1);
    if (is_usual || element.is_text()) return element;
  }
  refuse("{}: the array's type {} is not real or boolean", file.name(), quoted(type));
}

std::vector<std::uint64_t> parse_shape(const InputFile& file, std::string_view rest) {
  if (!rest.starts_with('(')) refuse_header(file);
  std::vector<std::uint64_t> sizes;
  double values = 1;
  while (true) {
    rest.remove_prefix(std::min(rest.find_first_not_of("(, L"), rest.size()));
    if (rest.starts_with(')')) return sizes;
    std::uint64_t size = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
    values *= static_cast<double>(std::max<std::uint64_t>(size, 1));
    if (error != std::errc() || values > 0x1p56) refuse_header(file);
    sizes.push_back(size);
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
  }
}

}  // namespace

std::uint64_t NpyHeader::values() const {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

std::string NpyHeader::shape_text() const {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

NpyHeader read_npy_header(InputFile& file, bool may_be_complex) {
  const std::string start = read_header_part(file, kNpyMagic.size() + 2);
  if (!start.starts_with(kNpyMagic)) refuse("{}: not a .npy file", file.name());
  const Element length_field{'u', start[kNpyMagic.size()] == 1 ? 2U : 4U};
  const std::string length_bytes = read_header_part(file, length_field.size);
  const double length = length_field.value(std::as_bytes(std::span(length_bytes)).data());
  if (length > 65535) refuse_header(file);
  const std::string text = read_header_part(file, static_cast<std::size_t>(length));

  // Returns the text from the value of `key` on.
  const auto after = [&](std::string_view key) {
    const std::size_t colon = text.find(':', text.find(key));
    if (colon == std::string::npos) refuse_header(file);
    return trimmed(std::string_view(text).substr(colon + 1));
  };
  return {parse_element(file, after("descr"), may_be_complex), parse_shape(file, after("shape")),
          after("fortran_order").starts_with("True")};
}

std::string format_npy_header(const NpyHeader& header) {
  constexpr std::array<char, 4> kVersionAndLength = {1, 0, kNpyHeaderBytes - 10, 0};
  std::string text(kNpyMagic);
  text.append(kVersionAndLength.begin(), kVersionAndLength.end());
  text += fmt::format("{{'descr': '{}{}{}', 'fortran_order': {}, 'shape': {}, }}",
                      header.element.size == 1 || header.element.is_text() ? '|' : '<',
                      header.element.kind, header.element.size,
                      header.fortran_order ? "True" : "False", header.shape_text());
  text.resize(kNpyHeaderBytes - 1, ' ');
  return text + '\n';
}

}  // namespace parifold
