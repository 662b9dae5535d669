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

bool is_scalar(const Variable& variable) { return sizes_of(variable).empty(); }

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

// A workspace often has symbols beside the LLRs that were made from them, or the bits sent.
// If nothing says which of a real and a complex array is meant, this refuses the file.
bool offers_symbols(const std::vector<Variable>& all, const std::string& file_name,
                    const FrameShape& shape) {
  const auto has_name = [&](std::string_view name) {
    return std::ranges::any_of(
        all, [&](const Variable& one) { return in_lower_case(one.own_name()) == name; });
  };
  // A symbol carries at most 10 bits, so a shorter array is something else, such as a channel.
  const auto symbols = std::ranges::find_if(all, [&](const Variable& one) {
    return one.is_complex && !is_scalar(one) && one.array.header.values() >= shape.values / 10;
  });
  if (!shape.symbols || symbols == all.end()) return false;
  if (shape.expects_symbols) return true;
  if (has_name("llr")) return false;
  if (has_name(kNameOfSymbols)) return true;
  const auto real = std::ranges::find_if(all, [&](const Variable& one) {
    return !one.is_complex && !is_scalar(one) && holds_frames(one, shape);
  });
  if (real == all.end()) return true;
  refuse("{}: the input may be the real {} or the complex {}; name it llr or symbols", file_name,
         parifold::quoted(real->name), parifold::quoted(symbols->name));
}

const Variable& choose_frames(const std::vector<Variable>& all, const std::string& file_name,
                              const FrameShape& shape) {
  const auto wanted = [&](std::size_t length, std::string_view what) {
    return shape.values == 1 ? fmt::format("vector of {}", what)
                             : fmt::format("array with frames of {} {}", length, what);
  };
  if (offers_symbols(all, file_name, shape))
    return only_one_of(all, file_name, wanted(shape.symbols(), "symbols"), kNameOfSymbols,
                       [&](const Variable& one) {
                         return one.is_complex && !is_scalar(one) && holds_frames(one, shape);
                       });
  return only_one_of(all, file_name, wanted(shape.values, "values"),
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
