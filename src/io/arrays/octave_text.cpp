// What Octave's plain `save` writes: comments that describe a variable, and then its values.
#include <algorithm>

#include "io/arrays/variables.hpp"
#include "io/stream/limits.hpp"
#include "io/text/number_lines.hpp"

namespace parifold {
namespace {

class OctaveReader {
 public:
  explicit OctaveReader(InputFile& file)
      : lines_(file, {.on_comment = std::bind_front(&OctaveReader::read_note, this)}) {}

  std::vector<Variable> read() && {
    while (lines_.next_line()) {
      if (current_ != nullptr && has_readable_values(*current_)) read_line(*current_);
    }
    finish_variable();
    return std::move(all_);
  }

 private:
  static constexpr std::string_view kUse = "as Octave writes it";

  static bool has_readable_values(const Variable& variable) {
    return !variable.is_complex || !variable.is_sparse;
  }

  void read_note(std::string_view comment) {
    const std::string_view key = take_word(comment);
    const std::string_view value = trimmed(comment);
    const auto says = [&](std::string_view word) { return value.find(word) != std::string::npos; };
    if (key == "name:" || key == "type:") finish_variable();
    if (key == "name:") {
      name_ = value;
    } else if (key == "type:" && value.ends_with("matrix") && !says("diagonal") &&
               !says("permutation") && !says("null")) {
      // Integers are written one on each line, column by column, after a line of their sizes.
      Variable& variable = all_.emplace_back();
      current_ = &variable;
      variable.name = name_;
      variable.array.header.element = says("int") ? kElementOf<std::int64_t> : kElementOf<double>;
      variable.is_sparse = says("sparse");
      variable.is_complex = says("complex");
      if (variable.is_complex) variable.array.header.element = kComplexDouble;
      variable.is_logical = says("bool");
    } else if (key == "type:" && value != "scalar struct") {
      all_.emplace_back().name = name_;
    } else if (current_ != nullptr && (key == "rows:" || key == "columns:")) {
      current_->array.header.shape.push_back(size_from(value));
    } else if (current_ != nullptr && key == "nnz:") {
      entries_ = size_from(value);
    } else if (current_ != nullptr && key == "ndims:") {
      current_->array.header.fortran_order = true;
    }
  }

  std::uint64_t size_from(std::string_view text) const {
    return static_cast<std::uint64_t>(in_range<std::int64_t>(
        lines_.file_name() + ": a size", lines_.whole(text, kUse), 0, INT32_MAX));
  }

  void read_line(Variable& variable) {
    NpyHeader& header = variable.array.header;
    if (header.shape.empty()) {
      while (const auto field = lines_.field()) header.shape.push_back(size_from(*field));
    } else if (variable.is_sparse) {
      const auto next = [&] { return lines_.field().value_or(""); };
      variable.entries.push_back(
          {lines_.whole(next(), kUse), lines_.whole(next(), kUse), lines_.real(next())});
    } else {
      if (variable.is_complex) open_pairs();
      std::size_t count = 0;
      for (; const auto field = lines_.field(); ++count) {
        header.element.kind == 'i' ? add(lines_.whole(*field, kUse)) : add(lines_.real(*field));
      }
      if (!header.fortran_order && count != header.shape.back() * (variable.is_complex ? 2 : 1))
        lines_.refuse_line("{} values, but there are {} columns", count, header.shape.back());
    }
  }

  // A complex number is written as (1,2).
  void open_pairs() {
    opened_ = lines_.line();
    std::ranges::replace_if(
        opened_, [](char letter) { return letter == '(' || letter == ',' || letter == ')'; }, ' ');
    lines_.read_from(trimmed(opened_));
  }

  template <class Number>
  void add(Number value) {
    std::vector<std::byte>& data = current_->array.data;
    if (data.size() >= kMostUnpackedBytes)
      lines_.refuse_line("a full array may take at most {} bytes; save it as sparse",
                         kMostUnpackedBytes);
    const auto bytes = std::as_bytes(std::span(&value, 1));
    data.insert(data.end(), bytes.begin(), bytes.end());
  }

  void finish_variable() {
    if (current_ == nullptr) return;
    const NpyHeader& header = current_->array.header;
    double wanted = header.shape.size() < 2 ? -1 : 1;
    for (const std::uint64_t size : header.shape) wanted *= static_cast<double>(size);
    if (current_->is_sparse && header.shape.size() == 2) wanted = static_cast<double>(entries_);
    const std::size_t found =
        current_->entries.size() + current_->array.data.size() / header.element.size;
    if (has_readable_values(*current_) && wanted != static_cast<double>(found))
      refuse("{}: {} has {} values, which is not what its sizes {} say", lines_.file_name(),
             parifold::quoted(name_), found, header.shape_text());
    current_ = nullptr;
  }

  NumberLines lines_;
  std::string name_;
  std::string opened_;
  // Null within a variable that is no array of numbers.
  Variable* current_ = nullptr;
  std::uint64_t entries_ = 0;
  std::vector<Variable> all_;
};

}  // namespace

bool is_octave_text(std::string_view start) {
  const std::size_t name = start.find("# name:");
  return name != std::string_view::npos && start.find("# type:", name) != std::string_view::npos &&
         !start.starts_with("MATLAB");
}

std::vector<Variable> read_octave_text(InputFile& file) { return OctaveReader(file).read(); }

}  // namespace parifold
