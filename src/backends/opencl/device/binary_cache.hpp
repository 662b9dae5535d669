// Built programs on disk. Whatever is wrong with the cache costs only the time to build again.
#pragma once

#include <optional>
#include <string>

namespace parifold::opencl {

// `key` is all that the binary depends on.
std::optional<std::string> read_cached_binary(const std::string& key);
void write_cached_binary(const std::string& key, const std::string& binary);

}  // namespace parifold::opencl
