#include "io/stream/output_file.hpp"

#include "core/errors.hpp"
#include "io/stream/file_type.hpp"

namespace parifold {
namespace {

constexpr std::size_t kBufferBytes = 1 << 16;

}  // namespace

OutputFile::OutputFile(const std::string& path, const Readers& readers)
    : file_(SystemFile::for_writing(path, readers)) {
  if (extension_of(path) == "gz")
    refuse("{}: output is not compressed; write it to '-', and pipe that through gzip", path);
}

void OutputFile::reserve_header(std::size_t bytes) {
  if (!file_.is_draft()) spool_.emplace(SystemFile::scratch());
  pending_.resize(bytes);
}

void OutputFile::write_header(std::string_view header) {
  flush();
  sink().rewind();
  write(header);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (pending_.size() + bytes.size() > kBufferBytes) flush();
  if (bytes.size() > kBufferBytes) {
    sink().write(bytes);
  } else {
    pending_.insert(pending_.end(), bytes.begin(), bytes.end());
  }
}

void OutputFile::flush() {
  sink().write(pending_);
  pending_.clear();
}

void OutputFile::close() {
  flush();
  if (spool_) {
    spool_->rewind();
    std::vector<std::byte> block(kBufferBytes);
    while (const std::size_t count = spool_->read_some(block)) {
      file_.write(std::span(block).first(count));
    }
    spool_.reset();
  }
  pending_.shrink_to_fit();
  file_.close();
}

}  // namespace parifold
