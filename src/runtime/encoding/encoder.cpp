#include "parifold/encoder.hpp"

#include <array>
#include <mutex>

#include "codes/code_access.hpp"
#include "codes/modulation/constellation.hpp"
#include "parifold/bits.hpp"
#include "runtime/devices.hpp"
#include "runtime/encoding/device_encoder.hpp"
#include "runtime/host_view.hpp"

namespace parifold {

struct Encoder::Resources {
  explicit Resources(const EncoderOptions& options)
      : threads(in_range("threads", options.threads, 0, ThreadPool::kMostThreads)) {
    if (options.device == "auto")
      refuse("an encoder's device cannot be auto; name the device that holds its frames");
    const std::vector<DeviceId> ids = devices_named(options.device);
    if (ids.size() != 1) refuse("an encoder needs a single device, not {}", options.device);
    device = ids.front().backend->open_device(ids.front().index);
  }

  // A thread that finds the pool in use works alone.
  void encode_on_host(const EncodingJob& job) {
    const std::unique_lock lock(threads_mutex, std::try_to_lock);
    encode_on_cpu(job, lock ? &threads : nullptr);
  }

  void encode_on_device(EncodingJob job, std::optional<void*> stream) {
    if (job.unpacked) job.of_input.require_plain_bytes();
    const std::lock_guard lock(device_mutex);
    const ActiveDevice active(*device);
    if (!own_queue) own_queue = device->make_queue();
    const Queue queue = stream ? Queue{*stream} : *own_queue;
    const bool stays = DeviceEncoder::can_do(job);
    std::vector<std::uint8_t> input;
    if (!stays || (!job.unpacked && job.input_bits % 8 != 0)) {
      input.resize(job.frames * job.of_input.values);
      device->finish(queue);
      device->copy_now(input.data(), job.input, input.size());
      job.check_padding(input.data());
    }
    if (stays) {
      auto& encoder = encoders.at(static_cast<std::size_t>(job.task));
      if (!encoder) encoder = std::make_unique<DeviceEncoder>(*device, job);
      encoder->run(queue, job);
      if (!stream) device->finish(queue);
      return;
    }
    std::vector<std::uint8_t> output(job.frames * job.output_bytes());
    job.input = input.data();
    void* const target = std::exchange(job.output, output.data());
    encode_on_host(job);
    device->copy_now(target, output.data(), output.size());
  }

  ThreadPool threads;
  std::mutex threads_mutex;
  std::shared_ptr<Device> device;
  std::mutex device_mutex;
  // These are made when they are first needed.
  std::shared_ptr<Queue> own_queue;
  std::array<std::unique_ptr<DeviceEncoder>, 3> encoders;
};

Encoder::Encoder(Code code, const EncoderOptions& options)
    : code_(std::move(code)), resources_(std::make_shared<Resources>(options)) {}

void Encoder::encode(std::span<const std::uint8_t> messages, std::span<std::uint8_t> sent,
                     const EncodeOptions& options) const {
  EncoderAccess::run(
      *this, {model_of(code_), EncodingTask::encode, BitValues(messages), sent, options.unpacked},
      options.stream);
}

void Encoder::encode_symbols(std::span<const std::uint8_t> messages,
                             std::span<std::complex<float>> symbols,
                             const EncodeOptions& options) const {
  const CodeModel& code = model_of(code_);
  EncoderAccess::run(*this,
                     {code,
                      EncodingTask::encode,
                      BitValues(messages),
                      {reinterpret_cast<std::uint8_t*>(symbols.data()), symbols.size_bytes()},
                      options.unpacked,
                      &constellation_for(code, options.modulation)},
                     options.stream);
}

void Encoder::syndrome(std::span<const std::uint8_t> words, std::span<std::uint8_t> syndromes,
                       const EncodeOptions& options) const {
  EncoderAccess::run(
      *this,
      {model_of(code_), EncodingTask::syndrome, BitValues(words), syndromes, options.unpacked},
      options.stream);
}

void Encoder::syndrome_from_sent(std::span<const std::uint8_t> sent,
                                 std::span<std::uint8_t> syndromes,
                                 const EncodeOptions& options) const {
  EncoderAccess::run(*this,
                     {model_of(code_), EncodingTask::syndrome_from_sent, BitValues(sent), syndromes,
                      options.unpacked},
                     options.stream);
}

const CodeModel& EncoderAccess::code(const Encoder& encoder) { return model_of(encoder.code_); }

void EncoderAccess::run(const Encoder& encoder, const EncodingJob& job,
                        std::optional<void*> stream) {
  if (job.frames == 0) return;
  Encoder::Resources& resources = *encoder.resources_;
  Device& device = *resources.device;
  if (stream && !device.takes_streams())
    refuse("the call names a stream, but the encoder is not on CUDA");
  if (!stream && !is_on_device(&device, job.input) && !is_on_device(&device, job.output))
    return resources.encode_on_host(job);
  const ActiveDevice active(device);
  if (device.residence_of(job.input) != Residence::device ||
      device.residence_of(job.output) != Residence::device)
    refuse(
        "with a stream or a buffer on the GPU, both buffers must be in the memory of the encoder's "
        "card");
  resources.encode_on_device(job, stream);
}

}  // namespace parifold
