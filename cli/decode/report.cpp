#include "decode/report.hpp"

#include <fmt/ranges.h>

#include <array>

#include "console.hpp"
#include "core/errors.hpp"

namespace parifold::cli {

DecodeReport::DecodeReport(const DecodeArguments& arguments, std::span<const DecodeArguments> jobs)
    : path_(arguments.report), json_(arguments.json), has_osd_(arguments.decoder.osd) {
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
  job_ = job;
}

void DecodeReport::add(std::span<const Outcome> outcomes, std::span<const std::uint8_t> blocks_ok,
                       std::span<const std::uint8_t> osd) {
  const std::size_t blocks = blocks_ok.size() / outcomes.size();
  for (std::size_t frame = 0; frame < outcomes.size(); ++frame) {
    const Outcome& outcome = outcomes[frame];
    const bool is_from_osd = has_osd_ && osd[frame] != 0;
    if (file_ != nullptr) {
      file_->write(
          fmt::format(R"({{{}"frame":{},{}"ok":{},"iterations":{},"unsatisfied":{},"nans":{})",
                      job_field_, frames_ - first_frame_of_job_, frame_fields_, outcome.ok,
                      outcome.iterations, outcome.unsatisfied, outcome.nans));
      if (has_osd_) file_->write(fmt::format(R"(,"osd":{})", is_from_osd));
      for (std::size_t block = 0; block < blocks; ++block) {
        file_->write(
            fmt::format("{}{}", block == 0 ? R"(,"blocks_ok":[)" : ",", blocks_ok[block] != 0));
      }
      file_->write(blocks == 0 ? "}\n" : "]}\n");
      blocks_ok = blocks_ok.subspan(blocks);
    }
    ++frames_;
    failed_ += outcome.ok ? 0 : 1;
    if (!outcome.ok && job_) failed_jobs_.insert(*job_);
    from_osd_ += is_from_osd ? 1 : 0;
    unconfirmed_ += is_from_osd && !outcome.ok ? 1 : 0;
    iterations_ += outcome.iterations;
    nans_ += outcome.nans;
  }
  if (file_ != nullptr) file_->flush();
}

void DecodeReport::add(const StreamFrame& frame) {
  // A built-in code's name has nothing that JSON would escape.
  frame_fields_ =
      fmt::format(R"("position":{},"code":"{}","inverted":{},"follows_a_gap":{},)", frame.position,
                  frame.code.name(), frame.inverted, frame.follows_a_gap);
  gaps_ += frame.follows_a_gap && frames_ != 0 ? 1 : 0;
  const std::uint8_t osd = frame.osd ? 1 : 0;
  add({&frame.outcome, 1}, {}, {&osd, 1});
}

void DecodeReport::print_totals(const std::string& device) const {
  const double mean_iterations = static_cast<double>(iterations_) / static_cast<double>(frames_);
  const StreamTotals stream = totals.value_or(StreamTotals());
  const std::array<std::tuple<const char*, std::uint64_t, const char*>, 8> counts = {
      {{"skipped", stream.skipped, "input values or symbols belong to no frame, and were skipped"},
       {"skipped_at_end", stream.skipped_at_end,
        "of them follow the last frame, where frames may have faded away"},
       {"cut_off", stream.cut_off,
        "values or symbols are left over, as the input ends inside a frame"},
       {"dummy_frames", stream.dummy_frames, "dummy frames were skipped"},
       {"vl_snr_frames", stream.vl_snr_frames,
        "VL-SNR frames were skipped; they decode only by their own MODCOD"},
       {"other_frames", stream.other_frames,
        "frames hold another stream than the transport stream that was taken"},
       {"packets", stream.packets, "transport packets were written"},
       {"damaged_packets", stream.damaged_packets,
        "of them are damaged, and have their error flag set"}}};
  if (json_) {
    Fields fields = {{"frames", frames_},
                     {"failed", failed_},
                     {"nans", nans_},
                     {"mean_iterations", mean_iterations},
                     {"seconds", stopwatch_.seconds()},
                     {"start_seconds", start_seconds_},
                     {"device", device}};
    for (const auto& [key, count, text] : counts) {
      if (totals) fields.push_back({key, count});
    }
    if (has_osd_) fields.push_back({"osd", from_osd_});
    print_line(json_line(fields));
  } else {
    note(fmt::format("{} of {} frames decoded on {}, in {:.1f} iterations on average",
                     frames_ - failed_, frames_, device, mean_iterations));
    if (from_osd_ != unconfirmed_)
      note(fmt::format("OSD decoded {} of them", from_osd_ - unconfirmed_));
    if (unconfirmed_ != 0)
      note(
          fmt::format("OSD gave {} of the others a codeword, which no CRC confirms", unconfirmed_));
    for (const auto& [key, count, text] : counts) {
      if (count != 0) note(fmt::format("{} {}", count, text));
    }
  }
  constexpr std::size_t kMostNamed = 20;
  if (!failed_jobs_.empty() && failed_jobs_.size() <= kMostNamed)
    note(fmt::format("the jobs with failed frames, counted from 0, are: {}",
                     fmt::join(failed_jobs_, ", ")));
  if (gaps_ != 0)
    note(fmt::format("frames may be missing at {} {} in the stream", gaps_,
                     gaps_ == 1 ? "gap" : "gaps"));
  if (!cut_.empty()) note(cut_ + "; the whole frames before it were decoded");
  if (nans_ != 0) note(fmt::format("{} values were NaN, and counted as unknown", nans_));
}

}  // namespace parifold::cli
