#include "decode_jobs.hpp"

#include <filesystem>
#include <list>

#include "codes/code_access.hpp"
#include "core/errors.hpp"
#include "core/system.hpp"
#include "decode_hints.hpp"
#include "decode_sink.hpp"
#include "decode_source.hpp"
#include "frame_files.hpp"
#include "job_list.hpp"
#include "open_decoder.hpp"
#include "runtime/decoder_access.hpp"

namespace parifold::cli {
namespace {

class LoadedJob {
 public:
  LoadedJob(const DecodeArguments& arguments, const Code& code, const Decoder& decoder)
      : harq_path_(arguments.harq),
        sink_(arguments, code),
        source_(arguments, code),
        job_{code, {}, {}} {
    std::vector<std::byte> bytes;
    // Silence in one frame must not pass for a file of bits, so many are read at a time.
    constexpr std::size_t kFramesAtATime = 16;
    std::size_t count = 0;
    do {
      const std::size_t room = std::min<std::uint64_t>(
          kFramesAtATime, source_.total_frames().value_or(kFramesAtATime) + 1);
      bytes.resize((frames_ + room) * source_.input_bytes());
      count = source_.read(std::span(bytes).subspan(frames_ * source_.input_bytes()), {}).frames;
      frames_ += count;
    } while (count != 0);
    source_.finish();
    input_ = decoder.allocate(frames_ * source_.input_bytes(), Memory::pinned);
    input_.write(std::span(bytes).first(input_.size()));
    output_ = decoder.allocate(frames_ * sink_.output_bytes(), Memory::pinned);
    outcomes_ = decoder.allocate(frames_ * sink_.outcome_bytes(), Memory::pinned);
    job_.input = source_.describe(input_.as<std::byte>(), {}, source_.first_frames(frames_));
    job_.output = sink_.describe(output_, outcomes_, frames_);

    if (harq_path_.empty()) return;
    if (extension_of(harq_path_) != "npz") refuse("{}: a HARQ buffer is an .npz file", harq_path_);
    // A buffer that cannot be saved is found out before any output is replaced.
    SystemFile::for_writing(harq_path_);
    if (std::filesystem::exists(native_path(harq_path_)) && !arguments.new_data)
      harq_ = HarqBuffer::load(harq_path_);
    job_.harq = &harq_;
  }

  const Job& job() const { return job_; }
  DecodeInput samples() const { return source_.samples(); }
  void write(DecodeReport& report) { sink_.write(output_, outcomes_, frames_, report); }

  void commit() {
    sink_.commit();
    if (!harq_path_.empty()) harq_.save(harq_path_);
  }

 private:
  std::string harq_path_;
  DecodeSink sink_;
  DecodeSource source_;
  std::size_t frames_ = 0;
  Buffer input_;
  Buffer output_;
  Buffer outcomes_;
  HarqBuffer harq_;
  Job job_;
};

void require_separate_outputs(const std::vector<DecodeArguments>& jobs) {
  std::vector<std::string> written = {jobs.front().jobs};
  for (const DecodeArguments& job : jobs) {
    for (const std::string& path : {job.files.output, job.harq}) {
      for (const std::string& other : written) {
        if (same_file(other, path))
          refuse("{}: each output and HARQ buffer needs a file of its own", path);
      }
      if (!path.empty()) written.push_back(path);
    }
  }
}

}  // namespace

Status decode_in_one_call(const DecodeArguments& arguments) {
  DecodeReport report(arguments);
  const auto list = arguments.jobs.empty() ? std::vector{arguments} : read_job_list(arguments);
  require_separate_outputs(list);
  Decoder decoder = open_decoder(list.front().code.load(), arguments.decoder);

  std::list<LoadedJob> loaded;
  std::vector<Job> jobs;
  for (const DecodeArguments& job : list) {
    report.keep_apart_from(job);
    const Code code = job.code.load();
    if (model_of(code).layout() == nullptr)
      refuse("{}: --jobs and --harq take LTE and NR codes", code.name());
    jobs.push_back(loaded.emplace_back(job, code, decoder).job());
  }
  DecoderAccess::decode_jobs_unchecked(decoder, jobs);

  std::size_t number = 0;
  for (LoadedJob& job : loaded) {
    if (!arguments.jobs.empty()) report.start_job(number++);
    job.write(report);
  }
  for (LoadedJob& job : loaded) job.commit();
  const Status status = report.finish(decoder.device());
  if (report.many_failed() || may_pass_inverted(jobs.front().code))
    hint_at_mistakes(decoder, jobs.front().code, loaded.front().samples());
  return status;
}

}  // namespace parifold::cli
