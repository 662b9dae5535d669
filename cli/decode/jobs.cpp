#include "decode/jobs.hpp"

#include <list>

#include "codes/code_access.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "decode/hints.hpp"
#include "decode/job_list.hpp"
#include "decode/sink.hpp"
#include "decode/source.hpp"
#include "frame_files.hpp"
#include "open_decoder.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/harq/harq_file.hpp"
#include "runtime/harq/harq_state.hpp"

namespace parifold::cli {
namespace {

// A job in memory. It keeps no file open.
class LoadedJob {
 public:
  LoadedJob(const DecodeArguments& arguments, const Code& code, DecodeSource& source,
            const Decoder& decoder, const Readers& readers)
      : arguments_(arguments), readers_(readers), job_{code, {}, {}}, sink_(arguments, job_.code) {
    std::vector<std::byte> bytes;
    // Silence in one frame must not pass for a file of bits, so many are read at a time.
    constexpr std::size_t kFramesAtATime = 16;
    std::size_t count = 0;
    do {
      const std::size_t room = std::min<std::uint64_t>(
          kFramesAtATime, source.total_frames().value_or(kFramesAtATime) + 1);
      bytes.resize((frames_ + room) * source.input_bytes());
      count = source.read(std::span(bytes).subspan(frames_ * source.input_bytes()), {}).frames;
      frames_ += count;
    } while (count != 0);
    source.finish();
    cut_ = source.cut_report();
    input_ = decoder.allocate(frames_ * source.input_bytes(), Memory::pinned);
    input_.write(std::span(bytes).first(input_.size()));
    output_ = sink_.make_room(frames_);
    job_.input = source.describe(input_.as<std::byte>(), {}, source.first_frames(frames_));
    variances_.assign(job_.input.noises.begin(), job_.input.noises.end());
    job_.input.noises = variances_;
    job_.output = sink_.describe(output_, 0, frames_);
  }

  const Job& job() const { return job_; }
  const Readers& readers() const { return readers_; }

  // The caller holds its lock.
  void load_harq() {
    if (arguments_.harq.empty()) return;
    if (!arguments_.new_data) harq_ = load_harq_if_saved(arguments_.harq);
    readers_ = readers_ & HarqAccess::state(harq_).readers;
    job_.harq = &harq_;
  }

  void write(Transaction& files, DecodeReport& report) {
    if (job_.harq != nullptr) write_harq(harq_, arguments_.harq, readers_, files);
    sink_.open(files, readers_);
    sink_.write(job_.output, report);
    if (!cut_.empty()) report.note_cut(cut_);
    sink_.close(report);
  }

 private:
  const DecodeArguments& arguments_;
  Readers readers_;
  Job job_;
  DecodeSink sink_;
  std::size_t frames_ = 0;
  Buffer input_;
  std::vector<float> variances_;
  OutputRoom output_;
  HarqBuffer harq_;
  std::string cut_;
};

}  // namespace

Status decode_in_one_call(const DecodeArguments& arguments) {
  const auto list = arguments.jobs.empty() ? std::vector{arguments} : read_job_list(arguments);
  DecodeReport report(arguments, list);
  Decoder decoder = open_decoder(list.front().code.load(), arguments.decoder);

  report.note_start();

  Transaction files;
  files.add_inputs({arguments.jobs});
  // Hints look at the first job's input. Only a single job can point to its source's sigmas.
  const Code first_code = list.front().code.load();
  DecodeSource first_source(list.front(), first_code);
  std::list<LoadedJob> loaded;
  std::vector<std::string> harq_paths;
  for (const DecodeArguments& job : list) {
    const Code code = job.code.load();
    if (model_of(code).layout() == nullptr)
      refuse(
          "{}: --jobs and --harq take LTE and NR codes; --jobs also takes DVB modes and CCSDS "
          "turbo codes",
          code.name());
    std::optional<DecodeSource> source;
    loaded.emplace_back(job, code, loaded.empty() ? first_source : source.emplace(job, code),
                        decoder, add_inputs(files, job));
    if (job.harq.empty()) continue;
    if (extension_of(job.harq) != "npz") refuse("{}: a HARQ buffer is an .npz file", job.harq);
    harq_paths.push_back(job.harq);
  }

  // From here on there are locks, and then drafts, to remove.
  if (!harq_paths.empty()) catch_interruptions(Reaction::unwind);
  files.lock(harq_paths);
  std::vector<Job> jobs;
  Readers readers;
  for (LoadedJob& job : loaded) {
    job.load_harq();
    jobs.push_back(job.job());
    readers = readers & job.readers();
  }
  report.open(files, readers);
  DecoderAccess::decode_jobs_unchecked(decoder, jobs);

  catch_interruptions(Reaction::unwind);
  std::size_t number = 0;
  for (LoadedJob& job : loaded) {
    if (!arguments.jobs.empty()) report.start_job(number++);
    job.write(files, report);
  }
  commit(files, [&] {
    report.print_totals(decoder.device());
    if (report.many_failed() || may_pass_inverted(first_code))
      hint_at_mistakes(decoder, first_code, first_source.samples());
  });
  return report.status();
}

}  // namespace parifold::cli
