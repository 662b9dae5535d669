#pragma once

#include <optional>
#include <span>

#include "commands.hpp"
#include "core/stopwatch.hpp"
#include "io/output_file.hpp"
#include "runtime/mistakes.hpp"

namespace parifold::cli {

// What `decode` says of its frames: a line for each under --report, and the totals at the end.
class DecodeReport {
 public:
  explicit DecodeReport(const DecodeArguments& arguments);

  // Refuses a report that would replace, or mix with, a file of `job`.
  void keep_apart_from(const DecodeArguments& job) const;
  // Frames are numbered within their job.
  void start_job(std::size_t job);
  // `blocks_ok` is empty for a code without blocks.
  void add(std::span<const Outcome> outcomes, std::span<const std::uint8_t> blocks_ok);
  bool many_failed() const { return parifold::many_failed(failed_, frames_); }
  Status finish(const std::string& device);

 private:
  Stopwatch stopwatch_;
  std::string path_;
  bool json_;
  std::optional<OutputFile> file_;
  std::string job_field_;
  std::uint64_t first_frame_of_job_ = 0;
  std::uint64_t frames_ = 0;
  std::uint64_t failed_ = 0;
  std::uint64_t iterations_ = 0;
  std::uint64_t nans_ = 0;
};

}  // namespace parifold::cli
