#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parifold/bits.hpp"
#include "parifold/soft_values.hpp"

namespace parifold {

enum class FileType : std::uint8_t { f64, f32, f16, i16, i8, bin, u8, npy, mat, txt, csv, tsv };

constexpr bool is_text(FileType type) { return type >= FileType::txt; }

enum class Content : std::uint8_t { bits, soft };

// What one frame of a file holds. In memory, bits are always packed.
struct FrameShape {
  Content content;
  std::size_t values;
  // For hints: other lengths that such a file may have by mistake, and what each is.
  std::vector<std::pair<std::size_t, std::string>> mistakes = {};
  // If a file's name alone says that its bits are packed: the flag that says otherwise.
  std::string type_flag = {};

  // As packed bits, or floats.
  std::size_t bytes_in_memory() const {
    return content == Content::bits ? packed_bytes(values) : values * sizeof(float);
  }
};

// In lower case, without the dot.
std::string extension_of(const std::string& path);
// The name of what a .gz file unpacks to.
std::string without_gz(const std::string& path);

// The type that `named` gives or, if that is empty, the extension. `flag` is how users name one.
FileType file_type_of(const std::string& path, const std::string& named, Content content,
                      std::string_view flag);

// The types of bare values that hold `content`, and their names.
std::vector<std::pair<FileType, std::string_view>> bare_types_for(Content content);

// For the types that hold soft values as the decoder takes them.
std::optional<SoftType> soft_type_of(FileType type);

}  // namespace parifold
