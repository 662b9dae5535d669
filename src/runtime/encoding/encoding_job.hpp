#pragma once

#include "codes/code_model.hpp"
#include "parifold/encoder.hpp"
#include "runtime/transfer/staging.hpp"

namespace parifold {

// The three methods of an `Encoder`.
enum class EncodingTask : std::uint8_t { encode, syndrome, syndrome_from_sent };

// A call of an encoder that has been validated.
struct EncodingJob {
  // Without `unpacked`, `input` has packed bytes. With a constellation, the output is symbols.
  EncodingJob(const CodeModel& code, EncodingTask task, const SoftValues& input,
              std::span<std::uint8_t> output, bool unpacked,
              const Constellation* constellation = nullptr);

  std::size_t output_bytes() const;

  // Refuses data in the padding of packed input, given in host memory.
  void check_padding(const void* frames_on_host) const;

  const CodeModel& code;
  EncodingTask task;
  bool unpacked;
  const Constellation* constellation;
  std::size_t input_bits;
  std::size_t output_bits;
  Conversion of_input;
  std::size_t frames;
  const void* input;
  std::uint8_t* output;
};

// Both refuse a code that cannot do the task.
std::size_t input_bits_of(const CodeModel& code, EncodingTask task);
std::size_t output_bits_of(const CodeModel& code, EncodingTask task);

// A null pool stands for the caller alone.
void encode_on_cpu(const EncodingJob& job, ThreadPool* threads);

struct EncoderAccess {
  static const CodeModel& code(const Encoder& encoder);
  static void run(const Encoder& encoder, const EncodingJob& job, std::optional<void*> stream);
};

}  // namespace parifold
