#include "io/arrays/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <functional>
#include <numeric>

#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

class HeaderParser {
 public:
  explicit HeaderParser(InputFile& file) : name_(file.name()), file_(file) {
    const std::string start = read(kNpyMagic.size() + 2);
    if (!start.starts_with(kNpyMagic)) refuse("{}: not a .npy file", name_);
    const Element length_field{'u', start[kNpyMagic.size()] == 1 ? 2U : 4U};
    const std::string length_bytes = read(length_field.size);
    const double length = length_field.value(std::as_bytes(std::span(length_bytes)).data());
    if (length > 65535) refuse_header();
    text_ = read(static_cast<std::size_t>(length));
  }

  NpyHeader parse() const {
    return {element(), shape(), after("fortran_order").starts_with("True")};
  }

 private:
  [[noreturn]] void refuse_header() const {
    refuse("{}: the .npy header is cut or damaged", name_);
  }

  std::string read(std::size_t size) {
    std::string text(size, '\0');
    if (file_.read(std::as_writable_bytes(std::span(text))) != size) refuse_header();
    return text;
  }

  // The text from the value of `key` on.
  std::string_view after(std::string_view key) const {
    const std::size_t colon = text_.find(':', text_.find(key));
    if (colon == std::string::npos) refuse_header();
    return trimmed(std::string_view(text_).substr(colon + 1));
  }

  Element element() const {
    std::string_view type = after("descr");
    if (!type.empty()) type = type.substr(1, type.find(type.front(), 1) - 1);
    const auto is_one_of = [](char letter, std::string_view letters) {
      return letters.find(letter) != std::string_view::npos;
    };
    const auto refuse_type = [&] {
      refuse("{}: the array's type {} is not real or boolean", name_, quoted(type));
    };
    std::uint8_t size = 0;
    if (type.size() < 3 || !is_one_of(type[0], "<>|=") || !is_one_of(type[1], "fiubSU") ||
        std::from_chars(&type[2], type.data() + type.size(), size).ptr != type.data() + type.size())
      refuse_type();
    const std::size_t unit_bytes = type[1] == 'U' ? 4 : 1;
    const Element element{type[1], size * unit_bytes, type[0] == '>' && size > 1};
    const bool is_usual = size == 2 || size == 4 || size == 8 ||
                          size == (element.kind == 'f' ? sizeof(long double) : 1);
    if (size == 0 || !(is_usual || element.is_text())) refuse_type();
    return element;
  }

  std::vector<std::uint64_t> shape() const {
    std::string_view rest = after("shape");
    if (!rest.starts_with('(')) refuse_header();
    std::vector<std::uint64_t> sizes;
    double values = 1;
    while (true) {
      rest.remove_prefix(std::min(rest.find_first_not_of("(, L"), rest.size()));
      if (rest.starts_with(')')) return sizes;
      std::uint64_t size = 0;
      const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
      values *= static_cast<double>(std::max<std::uint64_t>(size, 1));
      if (error != std::errc() || values > 0x1p56) refuse_header();
      sizes.push_back(size);
      rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    }
  }

  const std::string& name_;
  InputFile& file_;
  std::string text_;
};

}  // namespace

std::uint64_t NpyHeader::values() const {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
}

std::string NpyHeader::shape_text() const {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

NpyHeader read_npy_header(InputFile& file) { return HeaderParser(file).parse(); }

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
