#pragma once

#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "core/os/files.hpp"
#include "io/stream/output_file.hpp"

namespace parifold {

// The outputs of one call. `commit` replaces all of their files, and without it none changes.
// Every file that Parifold writes goes through here.
class Transaction {
 public:
  // Keeps the outputs, which are opened later, from replacing these. Returns who may read them all.
  // Names that are no regular file's are passed over.
  Readers add_inputs(std::initializer_list<std::string> paths);
  // For files that are read and then written again. They stay locked until the transaction ends.
  void lock(std::span<const std::string> paths) { locks_.emplace(paths); }

  // It refuses an input, a file that is opened twice, and an .npz file that has any but `arrays`.
  OutputFile& open(const std::string& path, const Readers& readers,
                   const std::set<std::string>& arrays = {});

  // `last_step` runs with the new files in place. If it throws, the old ones come back.
  void commit(const std::function<void()>& last_step = {});

 private:
  // The keys of both maps are the files' identities.
  std::map<std::string, std::string> input_names_;
  std::map<std::string, bool> output_is_replaced_;
  std::optional<FileLocks> locks_;
  std::list<OutputFile> outputs_;
};

}  // namespace parifold
