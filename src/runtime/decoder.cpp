#include "parifold/decoder.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "codes/code_access.hpp"
#include "codes/standards/ldpc_families.hpp"
#include "codes/standards/lte/lte_codes.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"
#include "plan/ldpc/ldpc_method.hpp"
#include "plan/turbo/turbo_rules.hpp"
#include "runtime/call.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/device_choice.hpp"
#include "runtime/harq.hpp"
#include "runtime/mistakes.hpp"

namespace parifold {
namespace {

std::atomic<std::uint64_t> calls_begun = 0;

// Makes the jobs' buffers ready for `decode`. After an error, all of them are as they were.
template <class Decode>
void change_harq_buffers(std::span<const BlockJob> jobs, Accelerator* device, Decode decode) {
  const std::uint64_t number = ++calls_begun;
  try {
    for (const BlockJob& job : jobs) {
      if (job.harq == nullptr) continue;
      if (job.harq->call == number) refuse("two jobs of one call share a HARQ buffer");
      job.harq->begin_call(number);
      match_harq_scale(job, device);
    }
    decode();
  } catch (...) {
    for (const BlockJob& job : jobs) {
      if (job.harq != nullptr && job.harq->call == number) job.harq->undo_call();
    }
    throw;
  }
}

}  // namespace

struct Decoder::State {
  State(std::optional<Code> code, bool turbo, DecoderOptions options, Placement placement)
      : code(std::move(code)),
        turbo(turbo),
        options(std::move(options)),
        placement(std::move(placement)) {}

  // None for a decoder of jobs.
  std::optional<Code> code;
  bool turbo;
  DecoderOptions options;
  std::vector<BlockJob> jobs;
  Placement placement;
  CallChecker checker{scale_needs(), strongest_llr(), options.input_all,
                      placement.accelerator.get()};

  std::int64_t process = process_id();
  std::atomic_flag is_in_use;

  // A fork copies neither a driver's threads nor those that were in a call.
  bool is_stranded() const { return placement.accelerator && process != process_id(); }

  class Use {
   public:
    explicit Use(State& state) : state_(state) {
      if (state.is_stranded())
        fail_device("a decoder on {} does not outlast a fork; start the process by spawning",
                    state.placement.device);
      if (state.is_in_use.test_and_set(std::memory_order_acquire))
        refuse("the decoder is in another thread's call, or was when the process forked");
    }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { state_.is_in_use.clear(std::memory_order_release); }

   private:
    State& state_;
  };

  ScaleNeeds scale_needs() const {
    if (turbo) return make_turbo_rules(options).scale_needs();
    return (code ? LdpcMethod(options, model_of(*code)) : LdpcMethod(options)).scale_needs();
  }

  // Messages reach 177 in float32, at least 41 in a GPU's halves, and 22 in the CPU's integers.
  float strongest_llr() const {
    if (options.precision == Precision::f32 || placement.device == "reference") return 128;
    return placement.accelerator ? 32 : 16;
  }

  // The host cannot look at the input of a call on a stream without waiting for that stream.
  void check_unit_range(std::span<const Job> all, const CallOptions& call) const {
    if (call.stream) return;
    UnitRangeCheck range;
    for (const Job& job : all)
      range.add(job.input, input_values(model_of(job.code), options.input_all),
                placement.accelerator.get());
    range.refuse_if_mistaken(kLibraryOptions);
  }

  // A decoder of a plain matrix gets one when it is first given jobs.
  JobEngine& job_engine() {
    if (!placement.job_engine) {
      DecoderOptions here = options;
      here.device = placement.device;
      placement.job_engine = place_job_decoder(turbo, here).job_engine;
    }
    return *placement.job_engine;
  }

  Batch check(const Code& of, const DecodeInput& input, const DecodeOutput& output,
              const CallOptions& call) const {
    if (call.stream && !placement.device.starts_with("cuda"))
      refuse("the call names a stream, but the decoder is on {}", placement.device);
    Batch batch = checker.check(model_of(of), input, output);
    batch.stream = call.stream;
    return batch;
  }
};

Decoder::Decoder(Code code, DecoderOptions options) {
  if (options.input_all) model_of(code).require_matrix();
  const bool turbo = model_of(code).is_turbo();
  Placement placement = place_decoder(model_of(code), options);
  state_ =
      std::make_unique<State>(std::move(code), turbo, std::move(options), std::move(placement));
}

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
  Placement placement = place_job_decoder(lte, options, [&](const Placement& made) {
    made.job_engine->get_ready({frames, blocks, message_bits, sent_bits},
                               lte ? every_lte_block() : every_nr_block());
  });
  state_ = std::make_unique<State>(std::nullopt, lte, std::move(options), std::move(placement));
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
  // Only a job reports its blocks.
  if (!state.placement.engine || &model != &model_of(decoder.code()) || job.harq != nullptr ||
      (!job.output.blocks_ok.empty() && model.layout() != nullptr)) {
    decode_jobs_unchecked(decoder, {&job, 1}, call);
    return;
  }
  const Decoder::State::Use use(state);
  const Batch batch = state.check(job.code, job.input, job.output, call);
  if (batch.frames != 0) state.placement.engine->decode(batch);
}

void DecoderAccess::decode_jobs_unchecked(Decoder& decoder, std::span<const Job> jobs,
                                          const CallOptions& call) {
  Decoder::State& state = *decoder.state_;
  const Decoder::State::Use use(state);
  std::vector<BlockJob>& checked = state.jobs;
  checked.clear();
  if (state.options.input_all) refuse("a job's input is the bits that were sent, never all n");
  for (const Job& job : jobs) {
    const CodeModel& model = model_of(job.code);
    if (model.layout() == nullptr) refuse("{}: a job needs an LTE or NR code", model.name());
    if (model.is_turbo() != state.turbo)
      refuse("{}: this decoder takes {} codes", model.name(), state.turbo ? "turbo" : "LDPC");
    if (!job.input.syndromes.empty() && model.as_ldpc() != nullptr)
      refuse("{}: a job has no syndromes", model.name());
    const Batch batch = state.check(job.code, job.input, job.output, call);
    HarqState* const harq =
        job.harq != nullptr && batch.frames != 0 ? &HarqAccess::state(*job.harq) : nullptr;
    if (harq != nullptr) check_harq(*harq, model, batch.frames);
    checked.push_back({model.layout(), batch, harq});
  }
  change_harq_buffers(checked, state.placement.accelerator.get(), [&] {
    state.job_engine().decode(checked);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      if (checked[i].harq == nullptr) continue;
      checked[i].harq->key = model_of(jobs[i].code).harq_key();
      checked[i].harq->frames = checked[i].batch.frames;
    }
  });
}

Buffer Decoder::allocate(std::size_t bytes, Memory memory) const {
  return {state_->placement.accelerator, bytes, memory};
}

std::size_t Decoder::largest_buffer() const {
  return on_gpu() ? state_->placement.accelerator->largest_allocation() : ~std::size_t{0};
}

const Code& Decoder::code() const {
  const std::optional<Code>& code = state_->code;
  if (!code) refuse("a decoder of jobs has no code of its own; call decode_jobs");
  return *code;
}
const DecoderOptions& Decoder::options() const { return state_->options; }
const std::string& Decoder::device() const { return state_->placement.device; }
const std::string& Decoder::device_warning() const { return state_->placement.warning; }
bool Decoder::on_gpu() const { return state_->placement.accelerator != nullptr; }
std::string Decoder::kernel() const { return state_->placement.facts().kernel(); }

// A call ends with a few slow frames on an idle device, so it should fill the device several times.
std::size_t Decoder::batch_size() const {
  constexpr std::size_t kMegabyte = std::size_t{1} << 20;
  const std::size_t frame_bytes =
      sizeof(float) * input_values(model_of(code()), options().input_all);
  const std::size_t least_bytes = (on_gpu() ? 64 : 1) * kMegabyte;
  const std::size_t most_bytes = (on_gpu() ? 2048 : 64) * kMegabyte;
  const std::size_t in_flight = state_->placement.facts().frames_in_flight();
  const std::size_t wanted = std::max(
      in_flight, std::clamp(16 * in_flight, least_bytes / frame_bytes, most_bytes / frame_bytes));
  return std::clamp<std::size_t>(largest_buffer() / frame_bytes, 1, wanted);
}

Accelerator* DecoderAccess::accelerator(const Decoder& decoder) {
  return decoder.state_->placement.accelerator.get();
}

bool DecoderAccess::believes_scale(const Decoder& decoder, const Code& code,
                                   const DecodeInput& input) {
  return decoder.state_->check(code, input, {}, {}).format.scaling.mode == SCALE_BELIEVED;
}

std::string DecoderAccess::kernel_for(const Decoder& decoder, std::size_t frames) {
  return decoder.state_->placement.facts().kernel_for(frames);
}

}  // namespace parifold
