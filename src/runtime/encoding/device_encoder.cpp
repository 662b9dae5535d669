#include "runtime/encoding/device_encoder.hpp"

#include "codes/ldpc_code.hpp"
#include "codes/modulation/constellation.hpp"
#include "parifold/bits.hpp"

namespace parifold {
namespace {

WordProgram program_for(const EncodingJob& job) {
  if (job.task == EncodingTask::encode)
    return program_for_codewords(job.code, ProgramInput::as_given);
  if (job.task == EncodingTask::syndrome)
    return program_for_syndromes(job.code.ldpc(), ProgramInput::as_given);
  return program_for_syndromes_of_sent(job.code.ldpc());
}

}  // namespace

bool DeviceEncoder::can_do(const EncodingJob& job) {
  constexpr std::size_t kLargestGenerator = std::size_t{1} << 26;
  if (job.task == EncodingTask::encode)
    return !job.code.is_users_matrix() || job.code.k() * job.code.n() <= kLargestGenerator;
  return job.task == EncodingTask::syndrome || !job.code.ldpc().has_punctured();
}

DeviceEncoder::DeviceEncoder(Device& device, const EncodingJob& like)
    : DeviceEncoder(device, program_for(like), like.task) {}

DeviceEncoder::DeviceEncoder(Device& device, const WordProgram& program, EncodingTask task)
    : device_(device),
      kernels_(device.make_frame_kernels()),
      program_(device, program.sums),
      outputs_(program_.upload(task == EncodingTask::encode ? program.sent : program.syndrome)),
      done_(device.make_event()),
      room_(device) {}

void DeviceEncoder::run(Queue queue, const EncodingJob& job) {
  // The slices of a part should stay in the cache.
  constexpr std::size_t kSlicesInAPart = std::size_t{8} << 20;
  const std::size_t part = GROUP_FRAMES * ceil_div(kSlicesInAPart, program_.slices());
  make_room(std::min(part, job.frames), job);
  device_.hold_until(queue, *done_);
  common::LaunchFacts facts{};
  facts.slices = program_.slices();
  const bool is_final = !job.unpacked && job.constellation == nullptr;
  if (job.constellation != nullptr) load_points(*job.constellation, job.output_bits, facts);
  for (std::size_t first = 0; first < job.frames; first += part) {
    facts.frames = static_cast<std::uint32_t>(std::min(part, job.frames - first));
    const void* const input =
        static_cast<const std::byte*>(job.input) + first * job.of_input.values;
    void* const output = job.output + first * job.output_bytes();
    if (job.unpacked)
      kernels_->convert_bits(queue, FrameStep::pack_bytes, facts.frames, job.input_bits, input,
                             packed_);
    kernels_->launch(queue, FrameStep::slice_bits, facts, job.input_bits, 8, GROUP_FRAMES,
                     {job.unpacked ? packed_ : input, slices_});
    program_.run(*kernels_, queue, facts, slices_);
    kernels_->launch(queue, FrameStep::pack_bits, facts, job.output_bits, 8, GROUP_FRAMES,
                     {slices_, outputs_.data(), is_final ? output : packed_});
    if (job.constellation != nullptr) {
      kernels_->launch(queue, FrameStep::map_symbols, facts,
                       job.constellation->symbols(job.output_bits), 1, 1,
                       {packed_, points_.get(), output});
    } else if (job.unpacked) {
      kernels_->convert_bits(queue, FrameStep::unpack_bytes, facts.frames, job.output_bits, packed_,
                             output);
    }
  }
  device_.record(queue, *done_);
}

void DeviceEncoder::load_points(const Constellation& constellation, std::size_t sent,
                                common::LaunchFacts& facts) {
  const ConstellationModel& model = model_of(constellation);
  facts.mapping = model.mapping;
  facts.sent = static_cast<std::uint32_t>(sent);
  if (name_of_points_ == model.name) return;
  device_.wait(*done_);
  points_ = device_.upload(model.signal_points());
  name_of_points_ = model.name;
}

void DeviceEncoder::make_room(std::size_t frames, const EncodingJob& job) {
  if (frames <= capacity_) return;
  device_.wait(*done_);
  capacity_ = 0;
  room_.release();
  slices_ = room_.allocate<std::uint32_t>(ceil_div(frames, GROUP_FRAMES) * program_.slices());
  packed_ = room_.allocate<std::uint8_t>(frames *
                                         packed_bytes(std::max(job.input_bits, job.output_bits)));
  capacity_ = frames;
}

}  // namespace parifold
