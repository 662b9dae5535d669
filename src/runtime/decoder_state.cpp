#include "runtime/decoder_state.hpp"

#include "codes/code_access.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "plan/ldpc/ldpc_method.hpp"
#include "plan/turbo/turbo_rules.hpp"
#include "runtime/harq/harq_state.hpp"
#include "runtime/mistakes.hpp"

namespace parifold {
namespace {

ScaleNeeds scale_needs_of(const std::optional<Code>& code, CodeKind kind,
                          const DecoderOptions& options) {
  if (is_turbo(kind)) return make_turbo_rules(options, kind).scale_needs();
  if (!code) return LdpcMethod(options).scale_needs(nullptr);
  const CodeModel& model = model_of(*code);
  return LdpcMethod(options, model).scale_needs(standard_matrix_of(model));
}

// Messages reach 177 in float32, at least 41 in a GPU's halves, and 22 in the CPU's integers.
float strongest_llr(const Placement& placement) {
  if (placement.options.precision == Precision::f32 || placement.id.backend == &reference_backend())
    return 128;
  return placement.device->is_gpu() ? 32 : 16;
}

std::string names_of(Cards cards) {
  std::string names;
  for (const auto& card : cards) names += (names.empty() ? "" : ",") + card->id.name();
  return names;
}

}  // namespace

Decoder::State::State(std::optional<Code> own_code, CodeKind kind, const DecoderOptions& options,
                      const std::function<const ChosenKernel&(Placement&)>& prepare)
    : code(std::move(own_code)),
      kind(kind),
      options(options),
      needs(scale_needs_of(code, kind, options)),
      cards(place(options, [&](Placement& opened) { main = &prepare(opened); })),
      device_name(names_of(cards)),
      checker{needs, strongest_llr(*cards.front()), options, &device},
      process(process_id()) {
  blocking_call.reserve(cards.size(), 1);
}

Decoder::State::~State() {
  if (own_queue() != nullptr) queue->close();
}

bool Decoder::State::relays() const {
  return code && !is_turbo(kind) && ldpc_rules_for(model_of(*code), options).relays;
}

bool Decoder::State::is_stranded() const { return device.is_gpu() && process != process_id(); }

// An inherited queue has no threads to join, so it is leaked.
CallQueue* Decoder::State::own_queue() {
  if (queue && queue->is_inherited()) {
    [[maybe_unused]] const auto* const leaked = new std::shared_ptr(std::move(queue));
  }
  return queue.get();
}

Decoder::State::InUse::InUse(State& state) : state_(state) {
  if (state.is_stranded())
    fail_device("a decoder on {} cannot be used after a fork; spawn the child process instead",
                state.device_name);
  if (CallQueue::decoder_in_callback() == state.cards.data())
    refuse("a callback cannot use its decoder");
  if (state.is_in_use.test_and_set(std::memory_order_acquire))
    refuse("another thread is using the decoder, or was when the process forked");
  if (!state.has_lost_calls()) return;
  state.is_in_use.clear();
  refuse("the decoder had calls in flight when the process forked");
}

// The host cannot look at the input of a call on a stream without waiting for that stream.
void Decoder::State::check_unit_range(std::span<const Job> jobs, const CallOptions& call) const {
  if (call.stream) return;
  UnitRangeCheck range;
  for (const Job& job : jobs)
    range.add(job.input, input_values(model_of(job.code), options.input_all), &device);
  range.refuse_if_mistaken(kLibraryOptions);
}

// HARQ and the report on blocks are stages, which a plain matrix does not go through.
bool Decoder::State::is_of_the_plain_matrix(const Job& job) const {
  const CodeModel& model = model_of(job.code);
  return kind == CodeKind::matrix && code && &model == &model_of(*code) && job.harq == nullptr &&
         (job.output.blocks_ok.empty() || model.layout() == nullptr);
}

void Decoder::State::require_blocks(const Job& job) const {
  const CodeModel& model = model_of(job.code);
  if (options.input_all)
    refuse("a job's input has only the sent bits, so its decoder cannot have input_all");
  if (model.layout() == nullptr)
    refuse(
        "{}: a job or HARQ needs an LTE or NR code; a job may also have a DVB mode or a CCSDS "
        "turbo code",
        model.name());
  if ((is_turbo(kind) || is_turbo(model.kind())) && model.kind() != kind)
    refuse("{}: this decoder takes {} codes", model.name(),
           !is_turbo(kind)                      ? "LDPC"
           : kind == CodeKind::lte_turbo_blocks ? "LTE's turbo"
                                                : "CCSDS turbo");
  if (has_syndromes(job.input) && model.as_ldpc() != nullptr)
    refuse("{}: a job cannot be decoded toward a syndrome", model.name());
}

void Decoder::State::fill(SharedCall& shared, std::span<const Job> jobs, JobKinds kinds,
                          const CallOptions& call, const FrameSupply* supply) {
  shared.clear();
  for (const Job& job : jobs) {
    const CodeModel& model = model_of(job.code);
    const bool has_blocks = kinds == JobKinds::of_blocks || !is_of_the_plain_matrix(job);
    if (has_blocks) require_blocks(job);
    if (call.stream && !device.takes_streams())
      refuse("the call names a stream, but the decoder is on {}", device_name);
    CheckedJob checked = checker.check(job, call);
    if (checked.batch.frames == 0) continue;
    checked.batch.stands_for_codewords = kinds == JobKinds::simulated;
    if (has_blocks) checked.layout = model.layout();
    if (job.harq != nullptr) {
      checked.harq = &HarqAccess::state(*job.harq);
      checked.harq->check(model, checked.batch.frames);
      checked.harq_key = model.harq_key();
    }
    if (supply != nullptr) checked.of_input.read_from(*supply);
    shared.add(job.code, checked, cards, next_card);
  }
  shared.take_harq_buffers();
}

Ticket Decoder::State::post(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
                            Callback callback, const FrameSupply* supply) {
  if (call.stream)
    refuse(
        "a call on a stream cannot be submitted; use decode, which returns without waiting on a "
        "stream");
  if (own_queue() == nullptr) queue = std::make_shared<CallQueue>(cards, reserved_jobs);
  fill(queue->next_call(), jobs, kinds, call, supply);
  return queue->post(std::move(callback));
}

Ticket Decoder::State::submit(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
                              Callback callback, const FrameSupply* supply) {
  const InUse use(*this);
  return post(jobs, kinds, call, std::move(callback), supply);
}

// One card is driven by the caller's own thread, which saves waking another.
void Decoder::State::decode(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
                            const std::function<void()>& may_stop) {
  const InUse use(*this);
  if (cards.size() > 1 && !call.stream) return post(jobs, kinds, call, {}).wait();
  if (queue) queue->wait_for_all();
  fill(blocking_call, jobs, kinds, call);
  try {
    for (std::size_t card = 0; card < cards.size(); ++card) {
      blocking_call.begin_on(*cards[card], card, 0);
      Engine& engine = cards[card]->engine();
      if (!engine.has_rounds_to_launch()) continue;
      while (engine.has_rounds_to_launch()) engine.launch_next(may_stop);
      engine.wait();
    }
  } catch (...) {
    blocking_call.end(false);
    throw;
  }
  blocking_call.end(true);
}

}  // namespace parifold
