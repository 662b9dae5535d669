// Decoders, and the HARQ buffers and memory that they work with.
#include "parifold/decoder.hpp"

#include <cstddef>

#include "c_api/decoding.hpp"
#include "codes/code_access.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/calls/call_queue.hpp"
#include "runtime/decoder_access.hpp"

using namespace parifold;
using namespace parifold::c_api;

// NOLINTBEGIN(readability-identifier-naming)
struct parifold_harq {
  HarqBuffer buffer;
};
struct parifold_buffer {
  Buffer buffer;
};
// NOLINTEND(readability-identifier-naming)

static_assert(sizeof(parifold_outcome) == sizeof(Outcome) &&
              offsetof(parifold_outcome, iterations) == offsetof(Outcome, iterations) &&
              offsetof(parifold_outcome, unsatisfied) == offsetof(Outcome, unsatisfied) &&
              offsetof(parifold_outcome, nans) == offsetof(Outcome, nans));

namespace {

DecoderOptions options_from(const parifold_decoder_options* theirs) {
  const auto options =
      current("parifold_decoder_options", theirs, offsetof(parifold_decoder_options, osd));
  const int osd = chosen("osd", options.osd, int{PARIFOLD_OSD_2});
  return {.iterations = unless_zero(options.iterations),
          .device = options.device != nullptr ? options.device : "auto",
          .algorithm = chosen("algorithm", options.algorithm, Algorithm::relay),
          .schedule = chosen("schedule", options.schedule, Schedule::flooding),
          .early_stop = !options.no_early_stop,
          .scale = unless_zero(options.scale),
          .offset = unless_zero(options.offset),
          .precision = chosen("precision", options.precision, Precision::f32),
          .threads = options.threads,
          .frames_in_flight = options.frames_in_flight,
          .input_all = options.input_all,
          .osd = osd != PARIFOLD_NO_OSD ? std::optional(osd - PARIFOLD_OSD_0) : std::nullopt,
          .relay_seed = options.relay_seed};
}

template <class T>
std::span<T> if_given(const char* name, T* first, std::size_t frames, std::size_t stride) {
  return first != nullptr ? frames_at(name, first, frames, stride) : std::span<T>();
}

// A frame has `values` of them, or so many symbols, and a syndrome has `checks` bits.
DecodeInput input_from(const parifold_input& input, std::size_t values, std::size_t checks) {
  DecodeInput ours{.sigma = unless_zero(input.sigma),
                   .crossover = unless_zero(input.crossover),
                   .scale = unless_zero(input.scale),
                   .auto_scale = input.auto_scale,
                   .positive_is_one = input.positive_is_one,
                   .sigmas = if_given("sigmas", input.sigmas, input.frames, 1),
                   .crossovers = if_given("crossovers", input.crossovers, input.frames, 1),
                   .modulation = modulation_from(input.modulation),
                   .noise = unless_zero(input.noise),
                   .noises = if_given("frame_noises", input.frame_noises, input.frames, 1)};
  if (input.symbol_noises != nullptr) {
    if (input.frame_noises != nullptr) refuse("give frame_noises or symbol_noises, not both");
    ours.noises = frames_at("symbol_noises", input.symbol_noises, input.frames, values);
  }
  if (input.unpacked) {
    ours.unpacked_syndromes = if_given("syndromes", input.syndromes, input.frames, checks);
  } else {
    ours.syndromes = if_given("syndromes", input.syndromes, input.frames, packed_bytes(checks));
  }
  if (input.shared_values && input.syndromes == nullptr) refuse("shared_values needs syndromes");
  const std::size_t frames = std::min(input.frames, input.shared_values ? 1 : input.frames);
  const auto* const first = static_cast<const std::uint8_t*>(input.values);
  const auto kind = chosen("kind", input.kind, PARIFOLD_SYMBOLS);
  if (kind == PARIFOLD_HARD_BITS) {
    // A 0 would make every bit certain, and is more likely a field that was forgotten.
    if (input.crossover == 0 && input.crossovers == nullptr)
      refuse("hard bits need a crossover above 0");
    if (input.value_stride != 0) refuse("strides apply only to soft values, not to hard bits");
    if (input.unpacked) {
      ours.unpacked_bits = frames_at("values", first, frames, values);
    } else {
      ours.bits = frames_at("values", first, frames, packed_bytes(values));
    }
    return ours;
  }
  if (kind == PARIFOLD_SAMPLES && input.sigma == 0 && input.sigmas == nullptr)
    refuse("samples need a sigma above 0");
  SoftValues& soft = kind == PARIFOLD_LLRS      ? ours.llrs
                     : kind == PARIFOLD_SAMPLES ? ours.samples
                     : kind == PARIFOLD_SYMBOLS ? ours.symbols
                                                : ours.probabilities;
  if ((input.frame_stride == 0) != (input.value_stride == 0))
    refuse("give both frame_stride and value_stride, or neither");
  std::optional<Strides> strides;
  if (input.value_stride != 0) strides = {input.frame_stride, input.value_stride};
  soft = SoftValues(
      first, frames_at("values", first, frames, values).size() * (kind == PARIFOLD_SYMBOLS ? 2 : 1),
      chosen("type", input.type, SoftType::i64), strides);
  return ours;
}

DecodeInput input_from(const parifold_input& input, const Code& code, std::size_t bits) {
  // With no values in a frame, none need be given.
  if (input.values == nullptr && input.syndromes != nullptr && !code.priors().empty()) bits = 0;
  const bool are_symbols = chosen("kind", input.kind, PARIFOLD_SYMBOLS) == PARIFOLD_SYMBOLS;
  return input_from(
      input,
      are_symbols
          ? constellation_for(model_of(code), modulation_from(input.modulation)).symbols(bits)
          : bits,
      code.m());
}

parifold_input current_input(const parifold_input* theirs) {
  return current("parifold_input", given("input", theirs), offsetof(parifold_input, shared_values));
}

Job job_from(const Decoder& decoder, const Code& code, const parifold_input* their_input,
             const parifold_output* their_output) {
  const auto input = current_input(their_input);
  const auto output = current("parifold_output", given("output", their_output),
                              offsetof(parifold_output, unpacked));
  const std::size_t frames = input.frames;
  const std::size_t values = input_values(model_of(code), decoder.options().input_all);
  const Selection selection =
      resolved(chosen("selection", output.selection, Selection::observables), model_of(code),
               input.syndromes != nullptr);
  // C++ gives all n bits then, which would overrun a buffer of k.
  if (output.bits != nullptr && selection == Selection::message && code.k_is_bound()) {
    refuse(
        "{}: the matrix is too large to find its message positions; select the codeword or the "
        "sent bits",
        code.name());
  }
  const std::size_t bits =
      output.bits != nullptr ? select_bits(model_of(code), selection).count : 0;
  return {
      code,
      input_from(input, code, values),
      {.bits = if_given("bits", output.bits, frames, output.unpacked ? bits : packed_bytes(bits)),
       .outcomes = if_given("outcomes", reinterpret_cast<Outcome*>(output.outcomes), frames, 1),
       .soft = if_given("soft", output.soft, frames, code.n()),
       .extrinsic = if_given("extrinsic", output.extrinsic, frames, values),
       .selection = selection,
       .blocks_ok = if_given("blocks_ok", output.blocks_ok, frames, code.blocks()),
       .unpacked = output.unpacked,
       .osd = if_given("osd", output.osd, frames, 1)}};
}

// Calls `use` with the jobs. The list then lets go of their codes, which may get new grants.
template <class Use>
void with_jobs(parifold_decoder& decoder, const parifold_job* jobs, std::size_t count, Use use) {
  std::vector<Job>& list = decoder.jobs;
  list.clear();
  for (std::size_t i = 0; i < count; ++i) {
    // The stride is the struct's size in the release that the caller was built with.
    const std::size_t stride = given("jobs", jobs)->size;
    const auto job = current(
        "parifold_job",
        reinterpret_cast<const parifold_job*>(reinterpret_cast<const char*>(jobs) + i * stride),
        offsetof(parifold_job, iterations));
    list.push_back(job_from(decoder.decoder, given("code", job.code)->code, job.input, job.output));
    if (job.harq != nullptr) list.back().harq = &job.harq->buffer;
    list.back().iterations = unless_zero(job.iterations);
  }
  use(std::span<const Job>(list));
  list.clear();
}

Callback callback_from(parifold_callback callback, void* context) {
  if (callback == nullptr) return {};
  return [callback, context](const std::exception_ptr& error) {
    callback(context, guarded([&] {
               if (error) std::rethrow_exception(error);
             }));
  };
}

void hand_out(const Ticket& ours, parifold_ticket* theirs) {
  if (theirs != nullptr) *theirs = CallQueue::number_of(ours);
}

Ticket ticket_from(const parifold_decoder* decoder, parifold_ticket number) {
  return DecoderAccess::ticket(given("decoder", decoder)->decoder, number);
}

}  // namespace

DecodeInput c_api::piece_from(const parifold_input* theirs, std::size_t count) {
  parifold_input piece = current_input(theirs);
  piece.frames = 1;
  if (chosen("kind", piece.kind, PARIFOLD_SYMBOLS) == PARIFOLD_HARD_BITS && !piece.unpacked &&
      count % 8 != 0)
    refuse("a piece of packed bits must fill whole bytes, and {} bits do not", count);
  return input_from(piece, count, 1);
}

parifold_status parifold_harq_create(parifold_harq** harq) {
  return create(harq, [] { return HarqBuffer(); });
}

parifold_status parifold_harq_clear(parifold_harq* harq) {
  return guarded([&] { given("harq", harq)->buffer.clear(); });
}

parifold_status parifold_harq_load(const char* path, parifold_harq** harq) {
  return create(harq, [&] { return HarqBuffer::load(given("path", path)); });
}

parifold_status parifold_harq_load_locked(const char* path, parifold_harq** harq) {
  return create(harq, [&] { return HarqBuffer::load_locked(given("path", path)); });
}

parifold_status parifold_harq_save(const parifold_harq* harq, const char* path) {
  return guarded([&] { given("harq", harq)->buffer.save(given("path", path)); });
}

void parifold_harq_free(parifold_harq* harq) { delete harq; }

parifold_status parifold_decoder_create(const parifold_code* code,
                                        const parifold_decoder_options* options,
                                        parifold_decoder** decoder) {
  return create(decoder, [&] { return Decoder(given("code", code)->code, options_from(options)); });
}

parifold_status parifold_decoder_create_for_jobs(const parifold_job_limits* limits,
                                                 const parifold_decoder_options* options,
                                                 parifold_decoder** decoder) {
  const parifold_status status = create(decoder, [&] {
    const auto most = current("parifold_job_limits", given("limits", limits));
    return Decoder(chosen("family", most.family, Family::nr),
                   {std::max<std::size_t>(most.frames, 1), most.message_bits, most.sent_bits},
                   options_from(options));
  });
  if (status != PARIFOLD_OK) return status;
  return guarded([&] { (*decoder)->jobs.reserve(limits->frames); });
}

const char* parifold_decoder_device(const parifold_decoder* decoder) {
  return decoder != nullptr ? decoder->decoder.device().c_str() : nullptr;
}

const char* parifold_decoder_device_warning(const parifold_decoder* decoder) {
  return decoder != nullptr ? decoder->decoder.device_warning().c_str() : nullptr;
}

parifold_status parifold_decoder_batch_size(const parifold_decoder* decoder, size_t* frames) {
  return guarded(
      [&] { *given("frames", frames) = given("decoder", decoder)->decoder.batch_size(); });
}

void parifold_decoder_free(parifold_decoder* decoder) { delete decoder; }

parifold_status parifold_decode(parifold_decoder* decoder, const parifold_input* input,
                                const parifold_output* output, const parifold_call_options* call) {
  return guarded([&] {
    Decoder& ours = given("decoder", decoder)->decoder;
    const Job job = job_from(ours, ours.code(), input, output);
    ours.decode(job.input, job.output, call_from(call));
  });
}

parifold_status parifold_explain_failures(parifold_decoder* decoder, const parifold_code* code,
                                          const parifold_input* input, const char** message) {
  return guarded([&] {
    *given("message", message) = "";
    Decoder& ours = given("decoder", decoder)->decoder;
    const Code& of = code != nullptr ? code->code : ours.code();
    const std::size_t values = input_values(model_of(of), ours.options().input_all);
    decoder->explanation = ours.explain_failures(of, input_from(current_input(input), of, values));
    *message = decoder->explanation.c_str();
  });
}

parifold_status parifold_decode_jobs(parifold_decoder* decoder, const parifold_job* jobs,
                                     size_t count, const parifold_call_options* call) {
  return guarded([&] {
    with_jobs(*given("decoder", decoder), jobs, count, [&](std::span<const Job> list) {
      decoder->decoder.decode_jobs(list, call_from(call));
    });
  });
}

parifold_status parifold_submit(parifold_decoder* decoder, const parifold_input* input,
                                const parifold_output* output, const parifold_call_options* call,
                                parifold_callback callback, void* context,
                                parifold_ticket* ticket) {
  return guarded([&] {
    Decoder& ours = given("decoder", decoder)->decoder;
    const Job job = job_from(ours, ours.code(), input, output);
    hand_out(ours.submit(job.input, job.output, call_from(call), callback_from(callback, context)),
             ticket);
  });
}

parifold_status parifold_submit_jobs(parifold_decoder* decoder, const parifold_job* jobs,
                                     size_t count, const parifold_call_options* call,
                                     parifold_callback callback, void* context,
                                     parifold_ticket* ticket) {
  return guarded([&] {
    with_jobs(*given("decoder", decoder), jobs, count, [&](std::span<const Job> list) {
      hand_out(
          decoder->decoder.submit_jobs(list, call_from(call), callback_from(callback, context)),
          ticket);
    });
  });
}

parifold_status parifold_poll(const parifold_decoder* decoder, parifold_ticket ticket, bool* done) {
  return guarded([&] { *given("done", done) = ticket_from(decoder, ticket).done(); });
}

parifold_status parifold_wait(const parifold_decoder* decoder, parifold_ticket ticket) {
  return guarded([&] { ticket_from(decoder, ticket).wait(); });
}

parifold_status parifold_decoder_reserve(parifold_decoder* decoder, parifold_harq* harq,
                                         size_t message_bits) {
  return guarded([&] {
    given("decoder", decoder)->decoder.reserve(given("harq", harq)->buffer, message_bits);
  });
}

parifold_status parifold_buffer_create(const parifold_decoder* decoder, size_t bytes,
                                       parifold_memory memory, parifold_buffer** buffer) {
  return create(buffer, [&] {
    return given("decoder", decoder)
        ->decoder.allocate(bytes, chosen("memory", memory, Memory::device));
  });
}

void* parifold_buffer_data(const parifold_buffer* buffer) {
  return buffer != nullptr ? buffer->buffer.as<std::byte>().data() : nullptr;
}

parifold_status parifold_buffer_write(parifold_buffer* buffer, const void* from, size_t bytes) {
  return guarded([&] {
    given("buffer", buffer)
        ->buffer.write(frames_at("from", static_cast<const std::byte*>(from), bytes, 1));
  });
}

parifold_status parifold_buffer_read(const parifold_buffer* buffer, void* to, size_t bytes) {
  return guarded([&] {
    given("buffer", buffer)->buffer.read(frames_at("to", static_cast<std::byte*>(to), bytes, 1));
  });
}

void parifold_buffer_free(parifold_buffer* buffer) { delete buffer; }
