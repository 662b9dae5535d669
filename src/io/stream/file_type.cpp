#include "io/stream/file_type.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/os/files.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {
namespace {

struct KnownType {
  std::string_view name;
  FileType type;
  // Empty if it holds either.
  std::optional<Content> content;
  std::optional<SoftType> soft_type;
};

constexpr std::array<KnownType, 12> kKnownTypes{{
    {"f64", FileType::f64, Content::soft, {}},
    {"f32", FileType::f32, Content::soft, SoftType::f32},
    {"f16", FileType::f16, Content::soft, SoftType::f16},
    {"i16", FileType::i16, Content::soft, SoftType::i16},
    {"i8", FileType::i8, Content::soft, SoftType::i8},
    {"bin", FileType::bin, Content::bits, {}},
    {"u8", FileType::u8, Content::bits, {}},
    {"npy", FileType::npy, {}, {}},
    {"mat", FileType::mat, {}, {}},
    {"txt", FileType::txt, {}, {}},
    {"csv", FileType::csv, {}, {}},
    {"tsv", FileType::tsv, {}, {}},
}};

}  // namespace

std::string extension_of(const std::string& path) {
  const std::string extension = in_lower_case(text_of_path(native_path(path).extension()));
  return extension.empty() ? extension : extension.substr(1);
}

std::string without_gz(const std::string& path) {
  return extension_of(path) == "gz" ? path.substr(0, path.size() - 3) : path;
}

std::vector<std::pair<FileType, std::string_view>> bare_types_for(Content content) {
  std::vector<std::pair<FileType, std::string_view>> types;
  for (const KnownType& known : kKnownTypes) {
    if (known.content == content) types.emplace_back(known.type, known.name);
  }
  return types;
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
  refuse("{}: {}; use one of {}, as the extension{}{}", path == "-" ? "the pipe '-'" : path,
         name.empty() ? "the name does not give a type"
                      : fmt::format("'{}' is not a type for {}", name,
                                    content == Content::bits ? "bits" : "soft values"),
         choices, flag.empty() ? "" : " or with ", flag);
}

std::optional<SoftType> soft_type_of(FileType type) {
  return std::ranges::find(kKnownTypes, type, &KnownType::type)->soft_type;
}

}  // namespace parifold
