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
#include "runtime/call.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/harq/harq_state.hpp"
#include "runtime/mistakes.hpp"
#include "runtime/placement.hpp"

namespace parifold {
namespace {

std::atomic<std::uint64_t> calls_begun = 0;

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

}  // namespace

struct Decoder::State {
  // `prepare` returns the kernel of the decoder's own code, or of its largest block.
  State(std::optional<Code> own_code, CodeKind kind, const DecoderOptions& options,
        const std::function<const ChosenKernel&(Placement&)>& prepare)
      : code(std::move(own_code)),
        kind(kind),
        needs(scale_needs_of(code, kind, options)),
        placement(place(options, [&](Placement& opened) { main = &prepare(opened); })) {}

  // None for a decoder of jobs.
  std::optional<Code> code;
  CodeKind kind;
  ScaleNeeds needs;
  const ChosenKernel* main = nullptr;
  std::unique_ptr<Placement> placement;
  Device& device = *placement->device;
  std::string device_name = placement->id.name();
  CallChecker checker{needs, strongest_llr(*placement), placement->options.input_all, &device};
  std::vector<CheckedJob> jobs;

  std::int64_t process = process_id();
  std::atomic_flag is_in_use;

  // A fork copies neither a driver's threads nor those that were in a call.
  bool is_stranded() const { return device.is_gpu() && process != process_id(); }

  class InUse {
   public:
    explicit InUse(State& state) : state_(state) {
      if (state.is_stranded())
        fail_device("a decoder on {} does not outlast a fork; start the process by spawning",
                    state.device_name);
      if (state.is_in_use.test_and_set(std::memory_order_acquire))
        refuse("the decoder is in another thread's call, or was when the process forked");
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
      range.add(job.input, input_values(model_of(job.code), placement->options.input_all), &device);
    range.refuse_if_mistaken(kLibraryOptions);
  }

  Batch check(const Job& job, const CallOptions& call) const {
    if (call.stream && !device.takes_streams())
      refuse("the call names a stream, but the decoder is on {}", device_name);
    Batch batch = checker.check(model_of(job.code), job.input, job.output);
    batch.stream = call.stream;
    return batch;
  }

  void add_blocks(const Job& job, const CallOptions& call) {
    const CodeModel& model = model_of(job.code);
    const bool takes_turbo = kind == CodeKind::turbo_blocks;
    if (placement->options.input_all)
      refuse("a job's input is the bits that were sent, never all n");
    if (model.layout() == nullptr) refuse("{}: a job needs an LTE or NR code", model.name());
    if ((model.kind() == CodeKind::turbo_blocks) != takes_turbo)
      refuse("{}: this decoder takes {} codes", model.name(), takes_turbo ? "turbo" : "LDPC");
    if (!job.input.syndromes.empty() && model.as_ldpc() != nullptr)
      refuse("{}: a job has no syndromes", model.name());
    const Batch batch = check(job, call);
    if (batch.frames == 0) return;
    HarqState* const harq = job.harq != nullptr ? &HarqAccess::state(*job.harq) : nullptr;
    if (harq != nullptr) harq->check(model, batch.frames);
    jobs.push_back({placement->choose_for(model.layout()->blocks.front()).kernel.get(),
                    model.layout(), batch, harq, model.harq_key()});
  }

  // After an error, all HARQ buffers are as they were.
  void decode_jobs() {
    const std::uint64_t number = ++calls_begun;
    try {
      for (const CheckedJob& job : jobs) {
        if (job.harq == nullptr) continue;
        job.harq->begin_call(number);
        match_harq_scale(job, device);
      }
      placement->engine().submit(jobs);
      placement->engine().wait();
      for (const CheckedJob& job : jobs) {
        if (job.harq != nullptr) job.harq->key = job.harq_key;
      }
    } catch (...) {
      for (const CheckedJob& job : jobs) {
        if (job.harq != nullptr && job.harq->call == number) job.harq->undo_call();
      }
      throw;
    }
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
  constexpr std::size_t kMostFrames = std::size_t{1} << 16;
  constexpr std::size_t kMostBits = std::size_t{1} << 26;
  const std::size_t frames =
      in_range<std::size_t>("the limit on frames", limits.frames, 1, kMostFrames);
  const std::size_t message_bits =
      in_range<std::size_t>("the limit on message bits", limits.message_bits, 1, kMostBits);
  const std::size_t sent_bits =
      in_range<std::size_t>("the limit on sent bits", limits.sent_bits, 1, kMostBits);
  const bool lte = family == Family::lte;
  const std::size_t blocks = (lte ? most_lte_blocks : most_nr_blocks)(frames, message_bits);
  // A short NR block has about 10 variables for each bit. Each block also has CRCs and fillers.
  const std::size_t variables = (lte ? 3 : 11) * message_bits + 600 * blocks;
  const std::vector<CodeBlock> samples = lte ? every_lte_block() : every_nr_block();
  const auto prepare = [&](Placement& placement) -> const ChosenKernel& {
    placement.get_ready(samples, {frames, blocks, message_bits, sent_bits, variables});
    return placement.choose_for(*std::ranges::max_element(samples, {}, &CodeBlock::variables));
  };
  state_ = std::make_unique<State>(
      std::nullopt, lte ? CodeKind::turbo_blocks : CodeKind::ldpc_blocks, options, prepare);
  state_->jobs.reserve(frames);

  // A GPU loads each kernel when it is first launched.
  HarqBuffer harq;
  const std::array<float, 1> llrs = {1};
  const Job first{
      Code::parse(lte ? "lte-turbo:k=40,e=1" : "nr-ldpc:bg=2,z=2,e=1"), {.llrs = llrs}, {}, &harq};
  decode_jobs({&first, 1});
}

Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;

// Freeing it would wait for the device.
Decoder::~Decoder() {
  [[maybe_unused]] const State* const leaked =
      state_ && state_->is_stranded() ? state_.release() : nullptr;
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

std::string Decoder::explain_failures(const Code& code, const DecodeInput& input) {
  return parifold::explain_failures(*this, code, input, kLibraryOptions);
}

void DecoderAccess::decode_unchecked(Decoder& decoder, const Job& job, const CallOptions& call) {
  Decoder::State& state = *decoder.state_;
  const CodeModel& model = model_of(job.code);
  // HARQ and the report on blocks are stages, which a plain matrix does not go through.
  if (state.kind != CodeKind::matrix || &model != &model_of(decoder.code()) ||
      job.harq != nullptr || (!job.output.blocks_ok.empty() && model.layout() != nullptr)) {
    decode_jobs_unchecked(decoder, {&job, 1}, call);
    return;
  }
  const Decoder::State::InUse use(state);
  state.jobs.assign(1, {state.main->kernel.get(), nullptr, state.check(job, call)});
  if (state.jobs.front().batch.frames != 0) state.decode_jobs();
}

void DecoderAccess::decode_jobs_unchecked(Decoder& decoder, std::span<const Job> jobs,
                                          const CallOptions& call) {
  Decoder::State& state = *decoder.state_;
  const Decoder::State::InUse use(state);
  state.jobs.clear();
  for (const Job& job : jobs) state.add_blocks(job, call);
  state.decode_jobs();
}

Buffer Decoder::allocate(std::size_t bytes, Memory memory) const {
  return {state_->placement->device, bytes, memory};
}

std::size_t Decoder::largest_buffer() const { return state_->device.largest_allocation(); }

const Code& Decoder::code() const {
  const std::optional<Code>& code = state_->code;
  if (!code) refuse("a decoder of jobs has no code of its own; call decode_jobs");
  return *code;
}
const DecoderOptions& Decoder::options() const { return state_->placement->options; }
const std::string& Decoder::device() const { return state_->device_name; }
const std::string& Decoder::device_warning() const { return state_->placement->warning; }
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
  return std::clamp<std::size_t>(largest_buffer() / frame_bytes, 1, wanted);
}

Device* DecoderAccess::gpu(const Decoder& decoder) {
  return decoder.on_gpu() ? &decoder.state_->device : nullptr;
}

bool DecoderAccess::believes_scale(const Decoder& decoder, const Code& code,
                                   const DecodeInput& input) {
  return decoder.state_->check({code, input, {}}, {}).format.scaling.mode == SCALE_BELIEVED;
}

std::string DecoderAccess::kernel_for(const Decoder& decoder, std::size_t frames) {
  const std::string_view other = decoder.state_->main->kernel->stand_in(frames);
  return other.empty() ? decoder.kernel() : std::string(other);
}

}  // namespace parifold
