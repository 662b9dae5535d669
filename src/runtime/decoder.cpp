#include "parifold/decoder.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "runtime/call.hpp"
#include "runtime/device_choice.hpp"

namespace parifold {

struct Decoder::State {
  State(Code code, DecoderOptions options) : code(std::move(code)), options(std::move(options)) {}

  Code code;
  DecoderOptions options;
  CallChecker checker{code.model()};
  Placement placement = place_decoder(code.model(), options);
};

Decoder::Decoder(Code code, DecoderOptions options)
    : state_(std::make_unique<State>(std::move(code), std::move(options))) {}

Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

void Decoder::decode(const DecodeInput& input, const DecodeOutput& output,
                     const CallOptions& call) {
  if (call.stream && !on_gpu()) {
    refuse("the call names a stream, but the decoder is on {}", device());
  }
  Batch batch = state_->checker.check(input, output);
  batch.stream = call.stream;
  if (batch.frames != 0) state_->placement.engine->decode(batch);
}

Buffer Decoder::allocate(std::size_t bytes, Memory memory) const {
  return {state_->placement.accelerator, bytes, memory};
}

const Code& Decoder::code() const { return state_->code; }
const DecoderOptions& Decoder::options() const { return state_->options; }
const std::string& Decoder::device() const { return state_->placement.device; }
bool Decoder::on_gpu() const { return state_->placement.accelerator != nullptr; }
std::string Decoder::kernel() const { return state_->placement.engine->kernel(); }

// A call ends with a few slow frames on an idle device, so it should fill the device several times.
std::size_t Decoder::batch_size() const {
  constexpr std::size_t kMegabyte = std::size_t{1} << 20;
  const std::size_t frame_bytes = sizeof(float) * code().sent();
  const std::size_t least_bytes = (on_gpu() ? 64 : 1) * kMegabyte;
  const std::size_t most_bytes = (on_gpu() ? 2048 : 64) * kMegabyte;
  const std::size_t in_flight = state_->placement.engine->frames_in_flight();
  return std::max(in_flight,
                  std::clamp(16 * in_flight, least_bytes / frame_bytes, most_bytes / frame_bytes));
}

}  // namespace parifold
