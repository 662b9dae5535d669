#pragma once

#include <set>
#include <span>

#include "commands.hpp"
#include "core/stopwatch.hpp"
#include "io/stream/transaction.hpp"
#include "runtime/mistakes.hpp"

namespace parifold::cli {

// What `decode` says of its frames: a line for each under --report, and the totals at the end.
class DecodeReport {
 public:
  // `jobs` are the call's, which `arguments` may be the only one of.
  DecodeReport(const DecodeArguments& arguments, std::span<const DecodeArguments> jobs);

  void open(Transaction& files, const Readers& readers);
  // The code is loaded and the decoder is ready.
  void note_start() { start_seconds_ = stopwatch_.seconds(); }
  // Frames are numbered within their job.
  void start_job(std::size_t job);
  // `blocks_ok` is empty for a code without blocks, and `osd` for a decoder without that.
  void add(std::span<const Outcome> outcomes, std::span<const std::uint8_t> blocks_ok,
           std::span<const std::uint8_t> osd);
  // For a frame that was searched for.
  void add(const StreamFrame& frame);
  // The input ended inside a frame, unless the text is empty.
  void note_cut(const std::string& text) { cut_ = text; }
  std::uint64_t frames() const { return frames_; }
  bool many_failed() const { return parifold::many_failed(failed_, frames_); }
  bool all_failed() const { return failed_ == frames_; }
  void print_totals(const std::string& device) const;
  Status status() const {
    return failed_ + gaps_ == 0 && cut_.empty() ? Status::done : Status::frames_failed;
  }

  // Set for a search for frames, and for a transport stream.
  std::optional<StreamTotals> totals;

 private:
  std::string cut_;
  // What the next frame's line says before its outcome.
  std::string frame_fields_;
  Stopwatch stopwatch_;
  double start_seconds_ = 0;
  std::string path_;
  bool json_;
  bool has_osd_;
  OutputFile* file_ = nullptr;
  std::string job_field_;
  std::optional<std::size_t> job_;
  std::set<std::size_t> failed_jobs_;
  std::uint64_t first_frame_of_job_ = 0;
  std::uint64_t frames_ = 0;
  std::uint64_t failed_ = 0;
  std::uint64_t from_osd_ = 0;
  std::uint64_t unconfirmed_ = 0;
  std::uint64_t gaps_ = 0;
  std::uint64_t iterations_ = 0;
  std::uint64_t nans_ = 0;
};

}  // namespace parifold::cli
