// Frames among MATLAB's or Octave's variables: in a vector, or in the columns or rows of an array.
#include <algorithm>

#include "io/arrays/variables.hpp"
#include "io/frames/frame_reader.hpp"
#include "io/stream/unpacking.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

constexpr std::string_view kNameOfSymbols = "symbols";

std::vector<std::uint64_t> sizes_of(const Variable& variable) {
  std::vector<std::uint64_t> sizes = variable.array.header.shape;
  std::erase(sizes, 1U);
  return sizes;
}

std::size_t frame_length(const Variable& variable, const FrameShape& shape) {
  return variable.is_complex && shape.symbols ? shape.symbols() : shape.values;
}

bool holds_frames(const Variable& variable, const FrameShape& shape) {
  if (variable.array.header.shape.empty() || variable.is_sparse || variable.own_name() == "H" ||
      (shape.content == Content::soft && variable.is_logical))
    return false;
  const std::vector<std::uint64_t> sizes = sizes_of(variable);
  const std::size_t length = frame_length(variable, shape);
  if (sizes.size() > 1) return sizes.front() == length || sizes.back() == length;
  const std::uint64_t values = variable.array.header.values();
  // A recording of symbols may end anywhere.
  return variable.is_complex && shape.symbols ? values >= length : values % length == 0;
}

// A workspace often has both symbols and the LLRs that were made from them.
bool offers_symbols(const std::vector<Variable>& all, const FrameShape& shape) {
  const auto has = [&](auto suits) { return std::ranges::any_of(all, suits); };
  const auto has_name = [&](std::string_view name) {
    return has([&](const Variable& one) { return in_lower_case(one.own_name()) == name; });
  };
  if (!shape.symbols ||
      !has([](const Variable& one) { return one.is_complex && !sizes_of(one).empty(); }))
    return false;
  // Any vector fits a stream, so its size is no sign.
  if (shape.values == 1) return !has_name("llr");
  return (has_name(kNameOfSymbols) && !has_name("llr")) ||
         !has([&](const Variable& one) { return !one.is_complex && holds_frames(one, shape); });
}

const Variable& choose_frames(const std::vector<Variable>& all, const std::string& file_name,
                              const FrameShape& shape) {
  if (offers_symbols(all, shape))
    return only_one_of(
        all, file_name, fmt::format("array with frames of {} symbols", shape.symbols()),
        kNameOfSymbols,
        [&](const Variable& one) { return !sizes_of(one).empty() && holds_frames(one, shape); });
  return only_one_of(all, file_name, fmt::format("array with frames of {} values", shape.values),
                     shape.content == Content::soft ? "llr" : "rx", [&](const Variable& one) {
                       return !(one.is_complex && shape.symbols) && holds_frames(one, shape);
                     });
}

}  // namespace

std::unique_ptr<FrameReader> open_mat_frames(InputFile file, const FrameShape& shape) {
  unpack_gzip(file);
  // `save -ascii` writes bare numbers.
  if (!has_variables(file)) return open_text_frames(std::move(file), shape);
  Variable found = read_variable(
      file,
      [&](const auto& all) -> const Variable& { return choose_frames(all, file.name(), shape); },
      shape.symbols != nullptr);
  const std::size_t length = frame_length(found, shape);
  NpyHeader& header = found.array.header;
  header.shape = sizes_of(found);
  if (header.shape.size() > 1 && header.shape.front() == length) {
    if (header.shape.back() == length)
      refuse(
          "{}: the frames of {} may be its rows or its columns; save them as one vector, such as "
          "x(:) if each column is a frame",
          file.name(), parifold::quoted(found.name));
    std::ranges::reverse(header.shape);
    header.fortran_order = !header.fortran_order;
  }
  if (header.shape.size() > 4)
    refuse("{}: {} has more than 4 dimensions", file.name(), parifold::quoted(found.name));
  const std::string start = format_npy_header(header);
  std::vector<std::byte>& bytes = found.array.data;
  const auto start_bytes = std::as_bytes(std::span(start));
  bytes.insert(bytes.begin(), start_bytes.begin(), start_bytes.end());
  return open_binary_frames(InputFile::holding(file.name(), bytes), FileType::npy, shape);
}

}  // namespace parifold
