// What the sources for POSIX and for Windows have in common. No other source includes it.
#pragma once

#include "core/os/files.hpp"
#include "core/os/system.hpp"

namespace parifold {

// Each system has its own of these four.
std::string last_system_error();
void close_descriptor(int descriptor);
std::optional<FileFacts> facts_of(const std::string& path, bool is_output);
// Locks these bytes of the file `lock`, or all if there are none, until the result is freed. The
// last holder removes the file. Null if another holds one of them. Errors name `user`.
std::shared_ptr<void> try_to_lock(const std::filesystem::path& lock,
                                  std::span<const std::uint32_t> bytes, bool spare_descriptors,
                                  const std::string& user);

std::string unused_name_in(const std::filesystem::path& folder);

[[noreturn]] void refuse_folder(const std::string& path);

// A signal handler may call it.
void note_interruption();
void set_reaction(Reaction reaction);

}  // namespace parifold
