#include "io/stream/file_type.hpp"

#include <algorithm>
#include <filesystem>

#include "core/os/files.hpp"
#include "io/text/line_reader.hpp"

namespace parifold {

std::string extension_of(const std::string& path) {
  const std::string extension = in_lower_case(text_of_path(native_path(path).extension()));
  return extension.empty() ? extension : extension.substr(1);
}

std::string without_gz(const std::string& path) {
  return extension_of(path) == "gz" ? path.substr(0, path.size() - 3) : path;
}

FileType file_type_of(const std::string& path, const std::string& named, Content content,
                      std::string_view flag) {
  const std::string name = named.empty() ? extension_of(path) : named;
  std::string choices;
  for (const KnownType& known : kKnownTypes) {
    if (known.content.value_or(content) != content ||
        (content == Content::symbols && !known.content && known.type != FileType::npy))
      continue;
    if (known.name == name) return known.type;
    choices += fmt::format("{}{}", choices.empty() ? "" : ", ", known.name);
  }
  refuse("{}: {}; use one of {}, as the extension{}{}", path == "-" ? "the pipe '-'" : path,
         name.empty() ? "the name does not give a type"
                      : fmt::format("'{}' is not a type for {}", name,
                                    content == Content::bits   ? "bits"
                                    : content == Content::soft ? "soft values"
                                                               : "symbols"),
         choices, flag.empty() ? "" : " or with ", flag);
}

bool names_symbols(const std::string& path, const std::string& named) {
  const auto* const known =
      std::ranges::find(kKnownTypes, named.empty() ? extension_of(path) : named, &KnownType::name);
  return known != kKnownTypes.end() && known->content == Content::symbols;
}

std::optional<SoftType> soft_type_of(FileType type) {
  return std::ranges::find(kKnownTypes, type, &KnownType::type)->soft_type;
}

}  // namespace parifold
