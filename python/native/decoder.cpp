#include "decoder.hpp"

#include <nanobind/stl/vector.h>

#include <array>

#include "bindings.hpp"
#include "codes/code_access.hpp"
#include "core/option_names.hpp"
#include "core/stopwatch.hpp"
#include "plan/ldpc/ldpc_method.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/calls/call_queue.hpp"
#include "runtime/decoder_access.hpp"
#include "runtime/harq/harq_state.hpp"
#include "runtime/host_view.hpp"
#include "runtime/mistakes.hpp"

namespace parifold::python {
namespace {

// A job, and the arrays that it points to.
struct Call {
  Job job;
  std::size_t frames;
  std::array<LentFrames, 2> inputs;
  std::array<LentArray, 7> arrays;
};

void make_reading(Reading* place, const std::string& kind_name, std::optional<double> noise,
                  std::optional<float> scale, bool auto_scale, bool positive_is_one,
                  const std::optional<Constellation>& modulation, std::optional<double> variance) {
  const auto kind = choice<InputKind>(
      "kind", kind_name, std::array{"llrs", "probabilities", "samples", "bits", "symbols"});
  new (place) Reading{{.sigma = kind == InputKind::samples ? noise : std::nullopt,
                       .crossover = kind == InputKind::bits ? noise : std::nullopt,
                       .scale = scale,
                       .auto_scale = auto_scale,
                       .positive_is_one = positive_is_one,
                       .modulation = modulation,
                       .noise = variance},
                      kind};
}

void make_call(Call* place, const Code& code, const Reading& reading, int selection,
               HarqBuffer* harq, std::optional<int> iterations, bool packed,
               const LentFrames& values, const LentArray& noise, const LentFrames& syndromes,
               const LentArray& bits, const LentArray& outcomes, const LentArray& soft,
               const LentArray& extrinsic, const LentArray& blocks_ok, const LentArray& osd) {
  new (place) Call{{code,
                    reading.of(values, noise, syndromes, packed),
                    {span_of<std::uint8_t>(bits), span_of<Outcome>(outcomes), span_of<float>(soft),
                     span_of<float>(extrinsic), static_cast<Selection>(selection),
                     span_of<std::uint8_t>(blocks_ok), !packed, span_of<std::uint8_t>(osd)},
                    harq,
                    iterations},
                   span_of<Outcome>(outcomes).size(),
                   {values, syndromes},
                   {noise, bits, outcomes, soft, extrinsic, blocks_ok, osd}};
}

std::size_t values_in_a_frame(const Decoder& decoder, const Call& call) {
  return input_values(model_of(call.job.code), call.job.input, decoder.options().input_all);
}

Job part_of(const Decoder& decoder, const Call& call, std::size_t first, std::size_t count) {
  const auto cut = [&](auto& span) {
    const std::size_t stride = span.size() / call.frames;
    span = span.subspan(first * stride, count * stride);
  };
  Job part = call.job;
  part.input = part_of(part.input, values_in_a_frame(decoder, call), call.frames, first, count);
  cut(part.output.bits);
  cut(part.output.outcomes);
  cut(part.output.soft);
  cut(part.output.extrinsic);
  cut(part.output.blocks_ok);
  cut(part.output.osd);
  return part;
}

// How many times longer these frames would have taken if none had stopped early.
double worst_slowdown(const DecoderOptions& options, const Job& job) {
  const std::span<const Outcome> outcomes = job.output.outcomes;
  double iterations = 0;
  for (const Outcome& outcome : outcomes) iterations += std::max(outcome.iterations, 1U);
  return job.iterations.value_or(options.iterations.value_or(kIterationsForLongCodes)) *
         static_cast<double>(outcomes.size()) / iterations;
}

// Looks for mistakes in some calls' input, before and after they are decoded. That means waiting
// for their stream, so of the calls on a stream it takes only a decoder's first.
class MistakeFinder {
 public:
  MistakeFinder(PacedDecoder& paced, std::span<const Call* const> calls, CallStream stream)
      : paced_(paced), device_(DecoderAccess::gpu(paced.decoder)), calls_(calls), stream_(stream) {
    if (stream && paced.has_used_a_stream) calls_ = {};
    wait();
    UnitRangeCheck range;
    for (const Call* call : calls_)
      range.add(call->job.input, values_in_a_frame(paced.decoder, *call), device_);
    range.refuse_if_mistaken(kPythonOptions);
    paced.has_used_a_stream |= stream.has_value();
  }

  std::string explain_failures() const {
    wait();
    std::size_t frames = 0;
    std::size_t failed = 0;
    const Call* first_to_fail = nullptr;
    for (const Call* call : calls_) {
      frames += frames_to_judge(*call);
      failed += failures_of(*call);
      if (failed != 0 && first_to_fail == nullptr) first_to_fail = call;
    }
    const Call* suspect = nullptr;
    if (paced_.is_search_due(failed, frames)) {
      suspect = first_to_fail;
    } else if (frames != 0 && may_pass_inverted(calls_.front()->job.code) &&
               !std::exchange(paced_.has_tried_the_other_sign, true)) {
      suspect = calls_.front();
    }
    if (suspect == nullptr) return {};
    return parifold::explain_failures(paced_.decoder, suspect->job.code, suspect->job.input,
                                      kPythonOptions);
  }

 private:
  void wait() const {
    if (!stream_ || calls_.empty() || device_ == nullptr) return;
    const ActiveDevice active(*device_);
    device_->finish({handle_of(*stream_)});
  }

  // The search tries only a call's first frames, and reading millions of outcomes takes a while.
  static std::size_t frames_to_judge(const Call& call) {
    return std::min<std::size_t>(call.frames, 4096);
  }

  std::size_t failures_of(const Call& call) const {
    std::span<const Outcome> outcomes = call.job.output.outcomes.first(frames_to_judge(call));
    std::vector<Outcome> copy(stream_ ? outcomes.size() : 0);
    if (!copy.empty()) {
      host_view(device_, outcomes.data(), std::as_writable_bytes(std::span(copy)));
      outcomes = copy;
    }
    return static_cast<std::size_t>(std::ranges::count(outcomes, false, &Outcome::ok));
  }

  PacedDecoder& paced_;
  Device* device_;
  std::span<const Call* const> calls_;
  CallStream stream_;
};

// Each part ends with a few slow frames on an idle device, so parts grow while they are quick.
void decode_in_parts(PacedDecoder& paced, const Call& call, CallStream stream) {
  constexpr double kLongestSeconds = 0.5;
  Decoder& decoder = paced.decoder;
  if (paced.part_frames == 0) paced.part_frames = decoder.batch_size();
  for (std::size_t first = 0, count = 0; first < call.frames; first += count) {
    if (first != 0) check_signals();
    const std::size_t left = call.frames - first;
    count = left < paced.part_frames * 3 / 2 ? left : paced.part_frames;
    const Job part = part_of(decoder, call, first, count);
    const Stopwatch stopwatch;
    DecoderAccess::decode_unchecked(decoder, part, {handle_of(stream)});
    // Hard frames may follow easy ones. The outcomes of a stream are out of the host's reach.
    const double seconds =
        stopwatch.seconds() * (stream ? 1 : worst_slowdown(decoder.options(), part));
    if (seconds > kLongestSeconds) {
      paced.part_frames = std::max(count / 2, decoder.batch_size());
    } else if (count != left && seconds < kLongestSeconds / 2) {
      paced.part_frames *= 2;
    }
  }
}

// One GPU is driven by this thread, so Ctrl-C can be heard without letting the card run empty.
void decode_on_one_gpu(Decoder& decoder, const Job& job) {
  constexpr double kSecondsBetweenChecks = 0.1;
  Stopwatch since_check;
  DecoderAccess::decode_stoppably(decoder, job, [&since_check] {
    if (since_check.seconds() < kSecondsBetweenChecks) return;
    since_check = {};
    check_signals();
  });
}

// It returns what explains the failures, if anything does.
std::string decode(PacedDecoder& paced, Call& call, CallStream stream) {
  Decoder& decoder = paced.decoder;
  // It is the same code, but may have been parsed apart.
  call.job.code = decoder.code();
  const Call* const only = &call;
  const MistakeFinder finder(paced, {&only, 1}, stream);
  if (decoder.on_gpu() && !stream && decoder.device().find(',') == std::string::npos) {
    decode_on_one_gpu(decoder, call.job);
  } else {
    decode_in_parts(paced, call, stream);
  }
  return finder.explain_failures();
}

std::vector<Job> jobs_of(const std::vector<const Call*>& calls) {
  std::vector<Job> jobs(calls.size(), calls.front()->job);
  std::ranges::transform(calls, jobs.begin(), &Call::job);
  return jobs;
}

std::string decode_jobs(PacedDecoder& paced, const std::vector<const Call*>& calls,
                        CallStream stream) {
  const MistakeFinder finder(paced, calls, stream);
  DecoderAccess::decode_jobs_unchecked(paced.decoder, jobs_of(calls), {handle_of(stream)});
  return finder.explain_failures();
}

// Keeps the arrays of a call in flight, even if Ctrl-C makes Python drop it.
class Submission {
 public:
  // With `is_own`, the one call is of the decoder's own code.
  Submission(PacedDecoder& paced, const std::vector<const Call*>& calls, bool is_own) {
    for (const Call* call : calls) calls_.push_back(*call);
    const MistakeFinder before_decoding(paced, calls, {});
    if (is_own) calls_.front().job.code = paced.decoder.code();
    ticket_ = is_own ? DecoderAccess::submit_unchecked(paced.decoder, calls_.front().job)
                     : DecoderAccess::submit_jobs_unchecked(paced.decoder, jobs_of(calls));
  }
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission() { CallQueue::outwait(ticket_); }

  void wait() const { ticket_.wait(); }

  std::string explain_failures(PacedDecoder& paced) const {
    std::vector<const Call*> calls(calls_.size());
    std::ranges::transform(calls_, calls.begin(), [](const Call& call) { return &call; });
    return MistakeFinder(paced, calls, {}).explain_failures();
  }

 private:
  std::vector<Call> calls_;
  Ticket ticket_;
};

void make_options(DecoderOptions* place, std::optional<int> iterations, std::string device,
                  const std::string& algorithm, const std::string& schedule, bool early_stop,
                  std::optional<float> scale, std::optional<float> offset,
                  const std::string& precision, int threads, std::size_t frames_in_flight,
                  std::string kernel, bool input_all, std::optional<int> osd,
                  std::uint32_t relay_seed) {
  new (place) DecoderOptions{iterations,
                             std::move(device),
                             choice<Algorithm>("algorithm", algorithm, kAlgorithmNames),
                             choice<Schedule>("schedule", schedule, kScheduleNames),
                             early_stop,
                             scale,
                             offset,
                             choice<Precision>("precision", precision, kPrecisionNames),
                             threads,
                             frames_in_flight,
                             std::move(kernel),
                             input_all,
                             osd,
                             relay_seed};
}

}  // namespace

void bind_decoder(nb::module_& module) {
  const auto value = nb::arg();
  const auto maybe = nb::arg().none();

  nb::class_<HarqBuffer>(module, "HarqBuffer")
      .def(nb::init())
      .def("clear", &HarqBuffer::clear, WithoutGil())
      .def("empty", &HarqBuffer::empty, WithoutGil())
      .def_static("load",
                  [](const nb::bytes& path, bool locked) {
                    const std::string name = path.c_str();
                    const nb::gil_scoped_release free;
                    return (locked ? HarqBuffer::load_locked : HarqBuffer::load)(name);
                  })
      .def("save",
           [](const HarqBuffer& harq, const nb::bytes& path) {
             const std::string name = path.c_str();
             const nb::gil_scoped_release free;
             harq.save(name);
           })
      .def("unlock", [](HarqBuffer& harq) { HarqAccess::state(harq).file.reset(); })
      .def("last_call", [](const HarqBuffer& harq) { return HarqAccess::state(harq).call; })
      .def("undo_call", [](HarqBuffer& harq) { HarqAccess::state(harq).undo_call(); });

  nb::class_<Reading>(module, "Reading")
      .def("__init__", make_reading, value, maybe, maybe, value, value, maybe, maybe);
  nb::class_<Call>(module, "Call")
      .def("__init__", make_call, value, value, value, maybe, maybe, value, maybe, maybe, maybe,
           value, value, maybe, maybe, maybe, maybe);
  nb::class_<Submission>(module, "Submission")
      .def(nb::init<PacedDecoder&, const std::vector<const Call*>&, bool>(), WithoutGil())
      .def("wait", &Submission::wait, WithoutGil())
      .def("explain_failures", &Submission::explain_failures, WithoutGil());
  nb::class_<DecoderOptions>(module, "Options")
      .def("__init__", make_options, maybe, value, value, value, value, maybe, maybe, value, value,
           value, value, value, maybe, value);

  nb::class_<PacedDecoder>(module, "Decoder")
      .def_static(
          "of_code",
          [](const Code& code, const DecoderOptions& options) {
            return PacedDecoder{Decoder(code, options)};
          },
          WithoutGil())
      .def_static(
          "of_jobs",
          [](const std::string& family, std::size_t frames, std::size_t message_bits,
             std::size_t sent_bits, const DecoderOptions& options) {
            return PacedDecoder{Decoder(choice<Family>("family", family, std::array{"lte", "nr"}),
                                        {frames, message_bits, sent_bits}, options)};
          },
          WithoutGil())
      .def("device", [](const PacedDecoder& paced) { return paced.decoder.device(); })
      .def("device_warning",
           [](const PacedDecoder& paced) { return paced.decoder.device_warning(); })
      .def("has_osd",
           [](const PacedDecoder& paced) { return paced.decoder.options().osd.has_value(); })
      .def("kernel", [](const PacedDecoder& paced) { return paced.decoder.kernel(); })
      .def("batch_size", [](const PacedDecoder& paced) { return paced.decoder.batch_size(); })
      .def("has_used_a_stream", [](const PacedDecoder& paced) { return paced.has_used_a_stream; })
      .def(
          "reserve",
          [](PacedDecoder& paced, HarqBuffer& harq, std::size_t message_bits) {
            paced.decoder.reserve(harq, message_bits);
          },
          WithoutGil())
      .def("decode", decode, value, maybe, WithoutGil())
      .def("decode_jobs", decode_jobs, value, maybe, WithoutGil());
}

}  // namespace parifold::python
