#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "parifold/soft_values.hpp"

namespace parifold {

enum class FileType : std::uint8_t { f32, f16, i16, i8, bin, u8, npy, txt, csv };

enum class Content : std::uint8_t { bits, soft };

// What one frame of a file holds. In memory, bits are always packed.
struct FrameShape {
  Content content;
  std::size_t values;
};

// In lower case, without the dot.
std::string extension_of(const std::string& path);

// The type that `named` gives or, if that is empty, the extension. `flag` is how users name one.
FileType file_type_of(const std::string& path, const std::string& named, Content content,
                      std::string_view flag);

// For the types that hold bare soft values.
std::optional<SoftType> soft_type_of(FileType type);

}  // namespace parifold
