#include <algorithm>
#include <array>
#include <future>

#include "commands.hpp"
#include "console.hpp"
#include "core/errors.hpp"
#include "decode/hints.hpp"
#include "decode/jobs.hpp"
#include "decode/sink.hpp"
#include "decode/source.hpp"
#include "frame_files.hpp"
#include "open_decoder.hpp"
#include "runtime/decoder_access.hpp"

namespace parifold::cli {
namespace {

// Reads one chunk of frames and writes another while a third is decoded.
class Stream {
 public:
  Stream(DecodeSource& source, Decoder& decoder, DecodeSink& sink, DecodeReport& report)
      : source_(source), decoder_(decoder), sink_(sink), report_(report) {
    // A pipe may bring three frames or a billion, so its chunks start small and grow.
    constexpr std::size_t kFirstChunkOfAPipe = 16;
    capacity_ = std::clamp<std::uint64_t>(source.total_frames().value_or(kFirstChunkOfAPipe), 1,
                                          decoder.batch_size());
  }

  void run(Progress& progress) {
    std::future<Chunk> reading = start_reading(inputs_[0]);
    std::future<void> writing;
    std::uint64_t done = 0;
    for (std::size_t turn = 0;; turn = 1 - turn) {
      const Chunk chunk = reading.get();
      const std::size_t frames = chunk.frames;
      if (frames == 0) break;
      done += frames;
      if (frames == capacity_) capacity_ = std::min(4 * capacity_, decoder_.batch_size());
      // One frame's room is enough to find the end of a file.
      if (done == source_.total_frames()) capacity_ = 1;
      reading = start_reading(inputs_[1 - turn]);

      Output& output = outputs_[turn];
      reserve(output.values, frames * sink_.output_bytes());
      reserve(output.outcomes, frames * sink_.outcome_bytes());
      DecoderAccess::decode_unchecked(
          decoder_, {decoder_.code(),
                     source_.describe(inputs_[turn].values.as<std::byte>(),
                                      inputs_[turn].syndromes.as<std::byte>(), chunk),
                     sink_.describe(output.values, output.outcomes, frames)});

      if (writing.valid()) writing.get();
      writing = std::async(std::launch::async, [this, &output, frames] {
        sink_.write(output.values, output.outcomes, frames, report_);
      });
      if (progress.due()) progress.show(fmt::format("{} frames on {}", done, decoder_.device()));
    }
    if (writing.valid()) writing.get();
  }

 private:
  struct Input {
    Buffer values;
    Buffer syndromes;
  };
  struct Output {
    Buffer values;
    Buffer outcomes;
  };

  void reserve(Buffer& buffer, std::size_t bytes) const {
    if (buffer.size() >= bytes) return;
    buffer = {};
    buffer = decoder_.allocate(bytes, Memory::pinned);
  }

  std::future<Chunk> start_reading(Input& input) {
    const std::size_t bytes = capacity_ * source_.input_bytes();
    reserve(input.values, bytes);
    reserve(input.syndromes, capacity_ * source_.syndrome_bytes());
    return std::async(std::launch::async, [this, &input, bytes] {
      return source_.read(input.values.as<std::byte>().first(bytes),
                          input.syndromes.as<std::byte>());
    });
  }

  DecodeSource& source_;
  Decoder& decoder_;
  DecodeSink& sink_;
  DecodeReport& report_;
  std::size_t capacity_;
  std::array<Input, 2> inputs_;
  std::array<Output, 2> outputs_;
};

}  // namespace

Status run(const DecodeArguments& arguments) {
  if (arguments.jobs.empty() && arguments.files.output.empty())
    refuse("CODE, IN and OUT are required, or --jobs (see --help)");
  if (!arguments.jobs.empty() || !arguments.harq.empty()) return decode_in_one_call(arguments);
  if (arguments.new_data) refuse("--new-data needs --harq or --jobs");

  DecodeReport report(arguments, {&arguments, 1});
  const Code code = arguments.code.load();
  DecodeSource source(arguments, code);
  DecodeSink sink(arguments, code);
  Transaction files;
  const Readers readers = add_inputs(files, arguments);
  sink.open(files, readers);
  report.open(files, readers);
  Decoder decoder = open_decoder(code, arguments.decoder);
  // A call without frames refuses bad settings now, not when a slow pipe brings its first.
  decoder.decode(source.describe({}, {}, {}), {});
  {
    Progress progress;
    Stream(source, decoder, sink, report).run(progress);
  }
  source.finish();
  sink.close();
  commit(files, [&] {
    report.print_totals(decoder.device());
    if (report.many_failed() || may_pass_inverted(code))
      hint_at_mistakes(decoder, code, source.samples());
  });
  return report.status();
}

}  // namespace parifold::cli
