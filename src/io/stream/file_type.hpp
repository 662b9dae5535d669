#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/soft_types.hpp"
#include "parifold/bits.hpp"

namespace parifold {

enum class FileType : std::uint8_t {
  f64,
  f32,
  f16,
  i16,
  i8,
  cf32,
  ci16,
  ci8,
  bin,
  // Stim's packed bits, which start at the bottom of each byte.
  b8,
  u8,
  npy,
  mat,
  txt,
  csv,
  tsv,
  // Stim's text, which has nothing between the bits.
  digits
};

constexpr bool is_packed(FileType type) { return type == FileType::bin || type == FileType::b8; }
constexpr bool is_text(FileType type) { return type >= FileType::txt; }

// Symbols are soft values too: an I and a Q for each.
enum class Content : std::uint8_t { bits, soft, symbols };

struct KnownType {
  std::string_view name;
  FileType type;
  // Empty if the type can hold both bits and soft values.
  std::optional<Content> content;
  std::optional<SoftType> soft_type;
};

inline constexpr std::array<KnownType, 20> kKnownTypes{{
    {"f64", FileType::f64, Content::soft, {}},
    {"f32", FileType::f32, Content::soft, SoftType::f32},
    {"f16", FileType::f16, Content::soft, SoftType::f16},
    {"i16", FileType::i16, Content::soft, SoftType::i16},
    {"i8", FileType::i8, Content::soft, SoftType::i8},
    {"cf32", FileType::cf32, Content::symbols, SoftType::f32},
    {"cfile", FileType::cf32, Content::symbols, SoftType::f32},
    {"ci16", FileType::ci16, Content::symbols, SoftType::i16},
    {"ci8", FileType::ci8, Content::symbols, SoftType::i8},
    {"cs16", FileType::ci16, Content::symbols, SoftType::i16},
    {"cs8", FileType::ci8, Content::symbols, SoftType::i8},
    {"bin", FileType::bin, Content::bits, {}},
    {"u8", FileType::u8, Content::bits, {}},
    {"b8", FileType::b8, Content::bits, {}},
    {"01", FileType::digits, Content::bits, {}},
    {"npy", FileType::npy, {}, {}},
    {"mat", FileType::mat, {}, {}},
    {"txt", FileType::txt, {}, {}},
    {"csv", FileType::csv, {}, {}},
    {"tsv", FileType::tsv, {}, {}},
}};

// What one frame of a file holds. In memory, bits are always packed.
struct FrameShape {
  Content content;
  std::size_t values;
  // For hints: other lengths that such a file may have by mistake, and what each is.
  std::vector<std::pair<std::size_t, std::string>> mistakes = {};
  // If a file's name alone says that its bits are packed: the flag that says otherwise.
  std::string type_flag = {};
  // If it is set, soft values may be complex too. It gives the symbols in such a frame.
  std::function<std::size_t()> symbols = {};
  // Whether options such as a modulation call for symbols, if a file has real values too.
  bool expects_symbols = false;
  // Whether a file that ends inside a frame still gives the whole ones, as a recording should.
  bool may_be_cut = false;
  // Whether each line of text must be one point, as its I and its Q.
  bool are_points = false;
  // Whether all frames are one run of values, as a raw key is. An array of them is written with a
  // single axis, and samples may be unsigned.
  bool is_flat = false;
  // For a file of noise variances: the length of a row, which is the number of symbols in a frame.
  std::size_t row_values = 0;

  // Bits are packed, and soft values have the given type.
  std::size_t bytes_in_memory(SoftType type = SoftType::f32) const {
    return content == Content::bits ? packed_bytes(values) : values * size_of(type);
  }
};

// Returns the extension in lower case, without the dot.
std::string extension_of(const std::string& path);
// The name of what a .gz file unpacks to.
std::string without_gz(const std::string& path);

// The type that `named` gives or, if that is empty, the extension. `flag` is how users name one.
FileType file_type_of(const std::string& path, const std::string& named, Content content,
                      std::string_view flag);

// Whether that type is one that holds only symbols.
bool names_symbols(const std::string& path, const std::string& named);

// Returns nothing unless the decoder takes the values of this type as they are.
std::optional<SoftType> soft_type_of(FileType type);

}  // namespace parifold
