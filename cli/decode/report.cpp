#include "decode/report.hpp"

#include "console.hpp"
#include "core/errors.hpp"

namespace parifold::cli {

DecodeReport::DecodeReport(const DecodeArguments& arguments, std::span<const DecodeArguments> jobs)
    : path_(arguments.report), json_(arguments.json) {
  if (path_ == "-" && json_) refuse("--json and the report cannot share standard output");
  for (const DecodeArguments& job : jobs) {
    if (job.files.output == "-" && (json_ || path_ == "-"))
      refuse("{} and the output cannot share standard output", json_ ? "--json" : "the report");
  }
}

void DecodeReport::open(Transaction& files, const Readers& readers) {
  if (!path_.empty()) file_ = &files.open(path_, readers);
}

void DecodeReport::start_job(std::size_t job) {
  job_field_ = fmt::format(R"("job":{},)", job);
  first_frame_of_job_ = frames_;
}

void DecodeReport::add(std::span<const Outcome> outcomes, std::span<const std::uint8_t> blocks_ok) {
  const std::size_t blocks = blocks_ok.size() / outcomes.size();
  for (const Outcome& outcome : outcomes) {
    if (file_ != nullptr) {
      file_->write(
          fmt::format(R"({{{}"frame":{},"ok":{},"iterations":{},"unsatisfied":{},"nans":{})",
                      job_field_, frames_ - first_frame_of_job_, outcome.ok, outcome.iterations,
                      outcome.unsatisfied, outcome.nans));
      for (std::size_t block = 0; block < blocks; ++block) {
        file_->write(
            fmt::format("{}{}", block == 0 ? R"(,"blocks_ok":[)" : ",", blocks_ok[block] != 0));
      }
      file_->write(blocks == 0 ? "}\n" : "]}\n");
      blocks_ok = blocks_ok.subspan(blocks);
    }
    ++frames_;
    failed_ += outcome.ok ? 0 : 1;
    iterations_ += outcome.iterations;
    nans_ += outcome.nans;
  }
  if (file_ != nullptr) file_->flush();
}

void DecodeReport::print_totals(const std::string& device) const {
  const double mean_iterations = static_cast<double>(iterations_) / static_cast<double>(frames_);
  if (json_) {
    print_line(json_line({{"frames", frames_},
                          {"failed", failed_},
                          {"nans", nans_},
                          {"mean_iterations", mean_iterations},
                          {"seconds", stopwatch_.seconds()},
                          {"start_seconds", start_seconds_},
                          {"device", device}}));
  } else {
    note(fmt::format("{} of {} frames decoded on {}, in {:.1f} iterations on average",
                     frames_ - failed_, frames_, device, mean_iterations));
  }
  if (nans_ != 0) note(fmt::format("{} values were NaN, and counted as unknown", nans_));
}

}  // namespace parifold::cli
