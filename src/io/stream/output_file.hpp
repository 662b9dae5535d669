#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/os/files.hpp"

namespace parifold {

// A buffered file or pipe. A Transaction opens it, and puts a file in its place.
class OutputFile {
 public:
  const std::string& name() const { return file_.name(); }
  // Whether it is a regular file, which stays as it was until the transaction commits.
  bool is_draft() const { return file_.is_draft(); }

  // Leaves room for a header that is known only at the end. A pipe then gets nothing until
  // `close`.
  void reserve_header(std::size_t bytes);
  void write_header(std::string_view header);

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void flush();
  // Ends the writing, and frees the descriptor. The transaction's `commit` does so at the latest.
  void close();

 private:
  friend class Transaction;

  OutputFile(const std::string& path, const Readers& readers);
  SystemFile& sink() { return spool_ ? *spool_ : file_; }

  SystemFile file_;
  std::optional<SystemFile> spool_;
  std::vector<std::byte> pending_;
};

}  // namespace parifold
