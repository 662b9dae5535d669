#include "parifold/decoder.hpp"

#include <algorithm>

#include "backends/frame_limit.hpp"
#include "codes/code_access.hpp"
#include "codes/standards/lte/lte_codes.hpp"
#include "codes/standards/nr/nr_codes.hpp"
#include "core/errors.hpp"
#include "plan/turbo/turbo_rules.hpp"
#include "runtime/calls/readiness.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/decoder_state.hpp"
#include "runtime/harq/harq_state.hpp"
#include "runtime/mistakes.hpp"

namespace parifold {

Decoder::Decoder(Code code, DecoderOptions options) {
  const CodeModel& model = model_of(code);
  options = with_default_osd(std::move(options), model);
  if (options.input_all) model.require_matrix();
  std::optional<Plan> plan;
  if (model.kind() == CodeKind::matrix) plan.emplace(model.ldpc(), options);
  const auto prepare = [&](Placement& placement) -> const ChosenKernel& {
    if (plan) return placement.choose_for_matrix(*plan);
    placement.get_ready(model.layout()->blocks);
    return placement.choose_for(model.layout()->blocks.front());
  };
  state_ = std::make_unique<State>(std::move(code), model.kind(), options, prepare);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is exported.
Decoder::Decoder(Family family, const JobLimits& limits, DecoderOptions options) {
  const bool lte = family == Family::lte;
  const CodeKind kind = lte ? CodeKind::lte_turbo_blocks : CodeKind::ldpc_blocks;
  const CallLimits most = limits_for(kind, limits.frames, limits.message_bits, limits.sent_bits);
  const std::vector<CodeBlock> samples = lte ? every_lte_block() : every_nr_block();
  const auto prepare = [&](Placement& placement) -> const ChosenKernel& {
    placement.get_ready(samples, most);
    return placement.choose_for(*std::ranges::max_element(samples, {}, &CodeBlock::variables));
  };
  state_ = std::make_unique<State>(std::nullopt, kind, options, prepare);
  state_->reserved_jobs = most.frames;
  state_->blocking_call.reserve(state_->cards.size(), most.frames);

  warm_up(*this, family, state_->cards.size());
}

Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;

// Freeing it would wait for the device.
Decoder::~Decoder() {
  [[maybe_unused]] const State* const leaked =
      state_ && (state_->is_stranded() || state_->has_lost_calls()) ? state_.release() : nullptr;
}

void Decoder::decode(const DecodeInput& input, const DecodeOutput& output,
                     const CallOptions& call) {
  const Job job{code(), input, output};
  state_->check_unit_range({&job, 1}, call);
  DecoderAccess::decode_unchecked(*this, job, call);
}

void Decoder::decode_jobs(std::span<const Job> jobs, const CallOptions& call) {
  state_->check_unit_range(jobs, call);
  DecoderAccess::decode_jobs_unchecked(*this, jobs, call);
}

Ticket Decoder::submit(const DecodeInput& input, const DecodeOutput& output,
                       const CallOptions& call, Callback callback) {
  const Job job{code(), input, output};
  state_->check_unit_range({&job, 1}, call);
  return state_->submit({&job, 1}, JobKinds::of_any_code, call, std::move(callback));
}

Ticket Decoder::submit_jobs(std::span<const Job> jobs, const CallOptions& call, Callback callback) {
  state_->check_unit_range(jobs, call);
  return state_->submit(jobs, JobKinds::of_blocks, call, std::move(callback));
}

void Decoder::reserve(HarqBuffer& harq, std::size_t message_bits) {
  const State::InUse use(*state_);
  const bool lte = state_->kind == CodeKind::lte_turbo_blocks;
  const CallLimits most = limits_for(state_->kind, 1, message_bits, 1);
  harq.clear();
  common::FrameFacts frame{};
  frame.blocks = static_cast<std::uint32_t>(most.blocks);
  frame.variables = static_cast<std::uint32_t>(most.variables);
  frame.harq_block_bytes = lte ? turbo::kLargestBlockBytes : kNrHarqBlockBytes;
  const Placement& card = *state_->cards[state_->next_card++ % state_->cards.size()];
  HarqAccess::state(harq).reserve(card.device, frame);
}

std::string Decoder::explain_failures(const Code& code, const DecodeInput& input) {
  return parifold::explain_failures(*this, code, input, kLibraryOptions);
}

void DecoderAccess::decode_unchecked(Decoder& decoder, const Job& job, const CallOptions& call) {
  decoder.state_->decode({&job, 1}, JobKinds::of_any_code, call);
}

void DecoderAccess::decode_simulated(Decoder& decoder, const Job& job) {
  decoder.state_->decode({&job, 1}, JobKinds::simulated, {});
}

void DecoderAccess::decode_jobs_unchecked(Decoder& decoder, std::span<const Job> jobs,
                                          const CallOptions& call) {
  decoder.state_->decode(jobs, JobKinds::of_blocks, call);
}

void DecoderAccess::decode_stoppably(Decoder& decoder, const Job& job,
                                     const std::function<void()>& may_stop) {
  decoder.state_->decode({&job, 1}, JobKinds::of_any_code, {}, may_stop);
}

Ticket DecoderAccess::ticket(const Decoder& decoder, std::uint64_t number) {
  if (number == 0) return {};
  if (!decoder.state_->queue) refuse("the decoder has not issued any ticket");
  return decoder.state_->queue->ticket(number);
}

Ticket DecoderAccess::submit_unchecked(Decoder& decoder, const Job& job, Callback callback,
                                       const FrameSupply* supply) {
  return decoder.state_->submit({&job, 1}, JobKinds::of_any_code, {}, std::move(callback), supply);
}

Ticket DecoderAccess::submit_jobs_unchecked(Decoder& decoder, std::span<const Job> jobs) {
  return decoder.state_->submit(jobs, JobKinds::of_blocks, {}, {});
}

Buffer Decoder::allocate(std::size_t bytes, Memory memory) const {
  return {state_->cards.front()->device, bytes, memory};
}

std::size_t Decoder::largest_buffer() const { return state_->device.largest_allocation(); }

const Code& Decoder::code() const {
  const std::optional<Code>& code = state_->code;
  if (!code)
    refuse(
        "this decoder was made for jobs, and has no code of its own; call decode_jobs or "
        "submit_jobs");
  return *code;
}
const DecoderOptions& Decoder::options() const { return state_->options; }
const std::string& Decoder::device() const { return state_->device_name; }
const std::string& Decoder::device_warning() const { return state_->cards.front()->warning; }
bool Decoder::on_gpu() const { return state_->device.is_gpu(); }
std::string Decoder::kernel() const { return std::string(state_->main->type->name); }

// A call ends with a few slow frames on an idle device, so it should fill the device several times.
std::size_t Decoder::batch_size() const {
  constexpr std::size_t kMegabyte = std::size_t{1} << 20;
  const std::size_t frame_bytes =
      code().priors().empty() ? sizeof(float) * input_values(model_of(code()), options().input_all)
                              : packed_bytes(code().n());
  const std::size_t least_bytes = (on_gpu() ? 64 : 1) * kMegabyte;
  const std::size_t most_bytes = (on_gpu() ? 2048 : 64) * kMegabyte;
  const std::size_t in_flight = FrameLimit(options()).cap(state_->main->kernel->frames_in_flight());
  // Relay-BP's slowest frames take hundreds of times as long as the rest.
  const std::size_t fills = !state_->relays() ? 16 : on_gpu() ? 512 : 128;
  const std::size_t wanted =
      std::max(in_flight,
               std::clamp(fills * in_flight, least_bytes / frame_bytes, most_bytes / frame_bytes));
  return std::clamp<std::size_t>(largest_buffer() / frame_bytes, 1, wanted * state_->cards.size());
}

Device* DecoderAccess::gpu(const Decoder& decoder) {
  return decoder.on_gpu() ? &decoder.state_->device : nullptr;
}

bool DecoderAccess::believes_scale(const Decoder& decoder, const Code& code,
                                   const DecodeInput& input) {
  return decoder.state_->checker.check({code, input, {}}, {}).batch.format.scaling.mode ==
         SCALE_BELIEVED;
}

std::string DecoderAccess::kernel_for(const Decoder& decoder, std::size_t frames) {
  const std::string_view other = decoder.state_->main->kernel->stand_in(frames);
  return other.empty() ? decoder.kernel() : std::string(other);
}

}  // namespace parifold
