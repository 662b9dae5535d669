#include "parifold/decoder.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "backends/frame_limit.hpp"
#include "codes/code_access.hpp"
#include "codes/standards/lte/lte_codes.hpp"
#include "codes/standards/nr/nr_codes.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "plan/ldpc/ldpc_method.hpp"
#include "plan/turbo/turbo_rules.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/calls/call_queue.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/harq/harq_state.hpp"
#include "runtime/mistakes.hpp"
#include "runtime/placement.hpp"

namespace parifold {
namespace {

ScaleNeeds scale_needs_of(const std::optional<Code>& code, CodeKind kind,
                          const DecoderOptions& options) {
  if (kind == CodeKind::turbo_blocks) return make_turbo_rules(options).scale_needs();
  return (code ? LdpcMethod(options, model_of(*code)) : LdpcMethod(options)).scale_needs();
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

// What frames with so many message bits in all can come to.
CallLimits limits_for(CodeKind kind, std::size_t frames, std::size_t message_bits,
                      std::size_t sent_bits) {
  constexpr std::size_t kMostFrames = std::size_t{1} << 16;
  constexpr std::size_t kMostBits = std::size_t{1} << 26;
  in_range<std::size_t>("the limit on frames", frames, 1, kMostFrames);
  in_range<std::size_t>("the limit on message bits", message_bits, 1, kMostBits);
  in_range<std::size_t>("the limit on sent bits", sent_bits, 1, kMostBits);
  const bool lte = kind == CodeKind::turbo_blocks;
  const std::size_t blocks = (lte ? most_lte_blocks : most_nr_blocks)(frames, message_bits);
  // A short NR block has about 10 variables for each bit, and one of over 640 bits has under 6.
  // Each block also has CRCs and fillers.
  const std::size_t in_short_nr_blocks = 5 * std::min(message_bits, 640 * frames);
  return {frames, blocks, message_bits, sent_bits,
          (lte ? 3 * message_bits : 6 * message_bits + in_short_nr_blocks) + 600 * blocks};
}

// How a call came: as jobs, or as one that may be of the decoder's own plain matrix.
enum class JobKinds : std::uint8_t { of_blocks, of_any_code };

}  // namespace

struct Decoder::State {
  // `prepare` returns the kernel of the decoder's own code, or of its largest block.
  State(std::optional<Code> own_code, CodeKind kind, const DecoderOptions& options,
        const std::function<const ChosenKernel&(Placement&)>& prepare)
      : code(std::move(own_code)),
        kind(kind),
        options(options),
        needs(scale_needs_of(code, kind, options)),
        cards(place(options, [&](Placement& opened) { main = &prepare(opened); })) {
    blocking_call.reserve(cards.size(), 1);
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (own_queue() != nullptr) queue->close();
  }

  // None for a decoder of jobs.
  std::optional<Code> code;
  CodeKind kind;
  DecoderOptions options;
  ScaleNeeds needs;
  const ChosenKernel* main = nullptr;
  std::vector<std::unique_ptr<Placement>> cards;
  Device& device = *cards.front()->device;
  std::string device_name = names_of(cards);
  CallChecker checker{needs, strongest_llr(*cards.front()), options.input_all, &device};

  SharedCall blocking_call;
  // Made by the first call that is submitted.
  std::shared_ptr<CallQueue> queue;
  std::size_t reserved_jobs = 1;
  std::size_t next_card = 0;

  std::int64_t process = process_id();
  std::atomic_flag is_in_use;

  // A fork copies neither a driver's threads nor those that were in a call.
  bool is_stranded() const { return device.is_gpu() && process != process_id(); }
  bool has_lost_calls() const { return queue && !queue->is_idle() && queue->is_inherited(); }

  // An inherited queue has no threads to join, so it is leaked.
  CallQueue* own_queue() {
    if (queue && queue->is_inherited()) {
      [[maybe_unused]] const auto* const leaked = new std::shared_ptr(std::move(queue));
    }
    return queue.get();
  }

  class InUse {
   public:
    explicit InUse(State& state) : state_(state) {
      if (state.is_stranded())
        fail_device("a decoder on {} does not outlast a fork; start the process by spawning",
                    state.device_name);
      if (CallQueue::decoder_in_callback() == state.cards.data())
        refuse("a callback cannot use its decoder");
      if (state.is_in_use.test_and_set(std::memory_order_acquire))
        refuse("the decoder is in another thread's call, or was when the process forked");
      if (!state.has_lost_calls()) return;
      state.is_in_use.clear();
      refuse("the decoder had calls in flight when the process forked");
    }
    InUse(const InUse&) = delete;
    InUse& operator=(const InUse&) = delete;
    ~InUse() { state_.is_in_use.clear(std::memory_order_release); }

   private:
    State& state_;
  };

  // The host cannot look at the input of a call on a stream without waiting for that stream.
  void check_unit_range(std::span<const Job> all, const CallOptions& call) const {
    if (call.stream) return;
    UnitRangeCheck range;
    for (const Job& job : all)
      range.add(job.input, input_values(model_of(job.code), options.input_all), &device);
    range.refuse_if_mistaken(kLibraryOptions);
  }

  // HARQ and the report on blocks are stages, which a plain matrix does not go through.
  bool is_of_the_plain_matrix(const Job& job) const {
    const CodeModel& model = model_of(job.code);
    return kind == CodeKind::matrix && code && &model == &model_of(*code) && job.harq == nullptr &&
           (job.output.blocks_ok.empty() || model.layout() == nullptr);
  }

  void require_blocks(const Job& job) const {
    const CodeModel& model = model_of(job.code);
    const bool takes_turbo = kind == CodeKind::turbo_blocks;
    if (options.input_all) refuse("a job's input is the bits that were sent, never all n");
    if (model.layout() == nullptr) refuse("{}: a job needs an LTE or NR code", model.name());
    if ((model.kind() == CodeKind::turbo_blocks) != takes_turbo)
      refuse("{}: this decoder takes {} codes", model.name(), takes_turbo ? "turbo" : "LDPC");
    if (has_syndromes(job.input) && model.as_ldpc() != nullptr)
      refuse("{}: a job has no syndromes", model.name());
  }

  void fill(SharedCall& shared, std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
            const FrameSupply* supply = nullptr) {
    shared.clear();
    for (const Job& job : jobs) {
      const CodeModel& model = model_of(job.code);
      const bool has_blocks = kinds == JobKinds::of_blocks || !is_of_the_plain_matrix(job);
      if (has_blocks) require_blocks(job);
      if (call.stream && !device.takes_streams())
        refuse("the call names a stream, but the decoder is on {}", device_name);
      CheckedJob checked = checker.check(job, call);
      if (checked.batch.frames == 0) continue;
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

  Ticket post(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call, Callback callback,
              const FrameSupply* supply = nullptr) {
    if (call.stream) refuse("a call on a stream is not submitted; decode returns without waiting");
    if (own_queue() == nullptr) queue = std::make_shared<CallQueue>(cards, reserved_jobs);
    fill(queue->next_call(), jobs, kinds, call, supply);
    return queue->post(std::move(callback));
  }

  Ticket submit(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
                Callback callback, const FrameSupply* supply = nullptr) {
    const InUse use(*this);
    return post(jobs, kinds, call, std::move(callback), supply);
  }

  // One card is driven by the caller's own thread, which saves waking another.
  void decode(std::span<const Job> jobs, JobKinds kinds, const CallOptions& call,
              const std::function<void()>& may_stop = {}) {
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
};

// NOLINTNEXTLINE(performance-unnecessary-value-param): the signature is exported.
Decoder::Decoder(Code code, DecoderOptions options) {
  const CodeModel& model = model_of(code);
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
  const CodeKind kind = lte ? CodeKind::turbo_blocks : CodeKind::ldpc_blocks;
  const CallLimits most = limits_for(kind, limits.frames, limits.message_bits, limits.sent_bits);
  const std::vector<CodeBlock> samples = lte ? every_lte_block() : every_nr_block();
  const auto prepare = [&](Placement& placement) -> const ChosenKernel& {
    placement.get_ready(samples, most);
    return placement.choose_for(*std::ranges::max_element(samples, {}, &CodeBlock::variables));
  };
  state_ = std::make_unique<State>(std::nullopt, kind, options, prepare);
  state_->reserved_jobs = most.frames;
  state_->blocking_call.reserve(state_->cards.size(), most.frames);

  // A GPU's driver prepares each kernel and queue when it is first used, and the first submitted
  // call starts threads. So every queue gets two transmissions of a block that needs every stage.
  constexpr std::size_t kBuffersForACard = 4;
  const std::array<float, 4> llrs = {1, -1, 1, -1};
  const Code block(Grant{
      .family = family, .tbs = 6200, .g = 4, .qm = 2, .bg = lte ? 0U : 2U, .scrambled = true});
  std::vector<HarqBuffer> buffers(kBuffersForACard * state_->cards.size());
  std::vector<Ticket> tickets(2 * buffers.size());
  for (std::size_t i = 0; i < tickets.size(); ++i) {
    const Job job{block, {.llrs = llrs}, {}, &buffers[i % buffers.size()], 1};
    tickets[i] = submit_jobs({&job, 1});
  }
  for (const Ticket& ticket : tickets) ticket.wait();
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
  const bool lte = state_->kind == CodeKind::turbo_blocks;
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
  if (!decoder.state_->queue) refuse("the decoder has given out no ticket");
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
  if (!code) refuse("a decoder of jobs has no code of its own; call decode_jobs or submit_jobs");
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
      sizeof(float) * input_values(model_of(code()), options().input_all);
  const std::size_t least_bytes = (on_gpu() ? 64 : 1) * kMegabyte;
  const std::size_t most_bytes = (on_gpu() ? 2048 : 64) * kMegabyte;
  const std::size_t in_flight = FrameLimit(options()).cap(state_->main->kernel->frames_in_flight());
  const std::size_t wanted = std::max(
      in_flight, std::clamp(16 * in_flight, least_bytes / frame_bytes, most_bytes / frame_bytes));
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
