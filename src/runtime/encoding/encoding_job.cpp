#include "runtime/encoding/encoding_job.hpp"

#include <array>

#include "codes/ldpc_code.hpp"
#include "codes/modulation/constellation.hpp"
#include "core/bits.hpp"
#include "core/frames.hpp"
#include "core/os/system.hpp"
#include "parifold/bits.hpp"

namespace parifold {
namespace {

const char* name_of_input(EncodingTask task) {
  return std::array{"messages", "words", "sent"}.at(static_cast<std::size_t>(task));
}

// `word` has room for all n variables.
void encode_frame(const EncodingJob& job, const std::uint8_t* input, std::uint8_t* word,
                  std::uint8_t* output) {
  if (job.task == EncodingTask::encode) {
    job.code.encode(input, word);
    job.code.pick_sent_bits(word, output);
    return;
  }
  const LdpcCode& code = job.code.ldpc();
  if (job.task == EncodingTask::syndrome_from_sent) {
    if (code.has_punctured())
      fill_with_secret_randomness(std::as_writable_bytes(std::span(word, packed_bytes(code.n()))));
    code.clear_shortened(word);
    const auto positions = code.sent_positions();
    for (std::size_t i = 0; i < positions.size(); ++i)
      set_bit(word, positions[i], get_bit(input, i));
    input = word;
  }
  code.find_syndrome(input, output);
}

void encode_frames(const EncodingJob& job, std::size_t first, std::size_t end) {
  const std::size_t input_bytes = packed_bytes(job.input_bits);
  const std::size_t output_bytes = packed_bytes(job.output_bits);
  // Kept between calls, so that a stream of them allocates nothing.
  thread_local std::vector<std::uint8_t> room;
  room.resize(input_bytes + output_bytes + packed_bytes(job.code.n()));
  std::uint8_t* const input = room.data();
  std::uint8_t* const output = input + input_bytes;
  for (std::size_t frame = first; frame < end; ++frame) {
    read_converted(job.input, job.of_input, frame * input_bytes,
                   std::as_writable_bytes(std::span(input, input_bytes)));
    std::uint8_t* const target = job.output + frame * job.output_bytes();
    const bool is_final = !job.unpacked && job.constellation == nullptr;
    encode_frame(job, input, output + output_bytes, is_final ? target : output);
    if (job.constellation != nullptr) {
      map_bits(*job.constellation, output, job.output_bits,
               reinterpret_cast<std::complex<float>*>(target));
    } else if (job.unpacked) {
      unpack_bits(output, job.output_bits, target);
    }
  }
}

}  // namespace

std::size_t input_bits_of(const CodeModel& code, EncodingTask task) {
  if (task != EncodingTask::encode)
    return task == EncodingTask::syndrome ? code.ldpc().n() : code.ldpc().sent();
  code.require_one_mode();
  // The list of positions says why a long matrix has none.
  const std::size_t bits = code.k_is_bound() ? code.message_positions().size() : code.k();
  if (bits == 0) refuse("{}: the code has no message bits", code.name());
  return bits;
}

std::size_t output_bits_of(const CodeModel& code, EncodingTask task) {
  return task == EncodingTask::encode ? code.sent() : code.ldpc().matrix().rows();
}

EncodingJob::EncodingJob(const CodeModel& code, EncodingTask task, const SoftValues& input,
                         std::span<std::uint8_t> output, bool unpacked,
                         const Constellation* constellation)
    : code(code),
      task(task),
      unpacked(unpacked),
      constellation(constellation),
      input_bits(input_bits_of(code, task)),
      output_bits(output_bits_of(code, task)),
      of_input(unpacked ? Conversion::Form::bit_values : Conversion::Form::soft_values, input,
               unpacked ? input_bits : packed_bytes(input_bits), name_of_input(task)),
      frames(count_frames(name_of_input(task), input.size(), of_input.values,
                          unpacked ? "bits" : "bytes")),
      input(input.data()),
      output(output.data()) {
  const char* const name = constellation != nullptr       ? "symbols"
                           : task == EncodingTask::encode ? "sent"
                                                          : "syndromes";
  require_frames(name, output.size(), output_bytes(), "bytes", frames);
}

std::size_t EncodingJob::output_bytes() const {
  if (constellation != nullptr) return constellation->symbols(output_bits) * sizeof(SignalPoint);
  return unpacked ? output_bits : packed_bytes(output_bits);
}

void EncodingJob::check_padding(const void* frames_on_host) const {
  if (unpacked) return;
  require_zero_padding(name_of_input(task),
                       {static_cast<const std::uint8_t*>(frames_on_host), frames * of_input.values},
                       input_bits);
}

void encode_on_cpu(const EncodingJob& job, ThreadPool* threads) {
  // Less is not worth waking a thread for.
  constexpr std::size_t kBitsInAPiece = std::size_t{1} << 20;
  job.check_padding(job.input);
  const std::size_t piece = ceil_div(kBitsInAPiece, job.code.n());
  if (threads == nullptr) return encode_frames(job, 0, job.frames);
  threads->share_out(ceil_div(job.frames, piece), [&](std::size_t number) {
    encode_frames(job, number * piece, std::min((number + 1) * piece, job.frames));
  });
}

}  // namespace parifold
