#include "io/file_type.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

#include "core/errors.hpp"

namespace parifold {
namespace {

struct KnownType {
  std::string_view name;
  FileType type;
  // Empty if it holds either.
  std::optional<Content> content;
  std::optional<SoftType> soft_type;
};

constexpr std::array<KnownType, 9> kKnownTypes{{
    {"f32", FileType::f32, Content::soft, SoftType::f32},
    {"f16", FileType::f16, Content::soft, SoftType::f16},
    {"i16", FileType::i16, Content::soft, SoftType::i16},
    {"i8", FileType::i8, Content::soft, SoftType::i8},
    {"bin", FileType::bin, Content::bits, {}},
    {"u8", FileType::u8, Content::bits, {}},
    {"npy", FileType::npy, {}, {}},
    {"txt", FileType::txt, {}, {}},
    {"csv", FileType::csv, {}, {}},
}};

}  // namespace

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension().string();
  for (char& letter : extension) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return extension.empty() ? extension : extension.substr(1);
}

FileType file_type_of(const std::string& path, const std::string& named, Content content,
                      std::string_view flag) {
  const std::string name = named.empty() ? extension_of(path) : named;
  std::string choices;
  for (const KnownType& known : kKnownTypes) {
    if (known.content.value_or(content) != content) continue;
    if (known.name == name) return known.type;
    choices += fmt::format("{}{}", choices.empty() ? "" : ", ", known.name);
  }
  refuse("{}: {}; use one of {}, as the extension or with {}", path == "-" ? "the pipe '-'" : path,
         name.empty() ? "the name does not give a type"
                      : fmt::format("'{}' is not a type for {}", name,
                                    content == Content::bits ? "bits" : "soft values"),
         choices, flag);
}

std::optional<SoftType> soft_type_of(FileType type) {
  return std::ranges::find(kKnownTypes, type, &KnownType::type)->soft_type;
}

}  // namespace parifold
