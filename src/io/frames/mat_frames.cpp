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

// The length of the axis along which an array must have its frames.
std::size_t frame_length(const Variable& variable, const FrameShape& shape) {
  if (shape.row_values != 0 && sizes_of(variable).size() > 1) return shape.row_values;
  return variable.is_complex && shape.symbols ? shape.symbols() : shape.values;
}

bool is_of_a_frames_type(const Variable& variable, const FrameShape& shape) {
  return !variable.array.header.shape.empty() && !variable.is_sparse &&
         variable.own_name() != "H" && !(shape.content == Content::soft && variable.is_logical);
}

bool holds_frames(const Variable& variable, const FrameShape& shape) {
  if (!is_of_a_frames_type(variable, shape)) return false;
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
  const bool has_symbols = offers_symbols(all, file_name, shape);
  const auto is_of_the_kind = [&](const Variable& one) {
    return is_of_a_frames_type(one, shape) &&
           (has_symbols ? one.is_complex && !is_scalar(one) : !(one.is_complex && shape.symbols));
  };
  // What was received may have another shape, or more rows, than what was sent. So an array that
  // does not fit is a candidate too, if it is as large as those that do.
  std::optional<std::uint64_t> largest;
  for (const Variable& one : all) {
    if (is_of_the_kind(one) && holds_frames(one, shape))
      largest = std::max(largest.value_or(0), one.array.header.values());
  }
  const auto is_candidate = [&](const Variable& one) {
    return is_of_the_kind(one) &&
           (holds_frames(one, shape) || (largest && one.array.header.values() >= *largest));
  };
  const std::string_view what = has_symbols ? "symbols" : "values";
  return only_one_of(all, file_name,
                     shape.values == 1
                         ? fmt::format("vector of {}", what)
                         : fmt::format("array with frames of {} {}",
                                       has_symbols ? shape.symbols() : shape.values, what),
                     has_symbols                      ? kNameOfSymbols
                     : shape.row_values != 0          ? "noise"
                     : shape.content == Content::soft ? "llr"
                                                      : "rx",
                     is_candidate);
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
  if (!holds_frames(found, shape))
    refuse("{}: {} has the shape {}, which does not hold frames of {} values", file.name(),
           parifold::quoted(found.name), found.array.header.shape_text(),
           frame_length(found, shape));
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
