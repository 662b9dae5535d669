#include "decoder.hpp"

#include <nanobind/stl/vector.h>

#include <array>

#include "bindings.hpp"
#include "core/option_names.hpp"
#include "core/soft_types.hpp"
#include "core/stopwatch.hpp"
#include "plan/ldpc_method.hpp"

namespace parifold::python {
namespace {

// A job, and the arrays that it points to.
struct Call {
  Job job;
  std::size_t frames;
  std::array<Array, 7> arrays;
  Array unpacked;
  // On the host, packed bits that the caller does not want need no array.
  std::unique_ptr<std::uint8_t[]> own_bits = {};

  void finish(const Decoder& decoder, Stream stream) const {
    unpack(job.output.bits.data(), unpacked, stream, decoder.options().threads);
  }
};

SoftValues soft_values_in(const Array& values) {
  const bool is_float =
      values.dtype().code == static_cast<std::uint8_t>(nb::dlpack::dtype_code::Float);
  const SoftType type = values.itemsize() == 4   ? SoftType::f32
                        : values.itemsize() == 1 ? SoftType::i8
                        : is_float               ? SoftType::f16
                                                 : SoftType::i16;
  return {values.data(), values.size(), type};
}

// How a call's values are to be read, which is a `DecodeInput` without them.
struct Reading {
  DecodeInput input;
  bool probabilities;

  DecodeInput of(const Array& values) const {
    DecodeInput whole = input;
    if (input.crossover) {
      whole.bits = span_of<const std::uint8_t>(values);
    } else {
      (probabilities ? whole.probabilities
       : input.sigma ? whole.samples
                     : whole.llrs) = soft_values_in(values);
    }
    return whole;
  }
};

void make_reading(Reading* place, bool probabilities, std::optional<double> sigma,
                  std::optional<double> crossover, std::optional<float> scale, bool auto_scale,
                  bool positive_is_one) {
  new (place) Reading{{.sigma = sigma,
                       .crossover = crossover,
                       .scale = scale,
                       .auto_scale = auto_scale,
                       .positive_is_one = positive_is_one},
                      probabilities};
}

void make_call(Call* place, const Code& code, const Reading& reading, int selection,
               HarqBuffer* harq, const Array& values, const Array& syndromes, const Array& bits,
               const Array& unpacked, const Array& outcomes, const Array& soft,
               const Array& extrinsic, const Array& blocks_ok) {
  Job job{code,
          reading.of(values),
          {span_of<std::uint8_t>(bits), span_of<Outcome>(outcomes), span_of<float>(soft),
           span_of<float>(extrinsic), static_cast<Selection>(selection),
           span_of<std::uint8_t>(blocks_ok)},
          harq};
  job.input.syndromes = span_of<const std::uint8_t>(syndromes);
  const std::size_t frames = job.output.outcomes.size();
  Call& call = *new (place) Call{std::move(job),
                                 frames,
                                 {values, syndromes, bits, outcomes, soft, extrinsic, blocks_ok},
                                 unpacked};
  if (bits.is_valid()) return;
  const std::size_t bytes = frames * packed_bytes(unpacked.shape(unpacked.ndim() - 1));
  call.own_bits = std::make_unique_for_overwrite<std::uint8_t[]>(bytes);
  call.job.output.bits = {call.own_bits.get(), bytes};
}

Job part_of(const Call& call, std::size_t first, std::size_t count) {
  const auto cut = [&](auto& span) {
    const std::size_t stride = span.size() / call.frames;
    span = span.subspan(first * stride, count * stride);
  };
  Job part = call.job;
  for (SoftValues* values : {&part.input.llrs, &part.input.probabilities, &part.input.samples}) {
    const std::size_t stride = values->size() / call.frames;
    *values = {
        static_cast<const std::byte*>(values->data()) + first * stride * size_of(values->type()),
        count * stride, values->type()};
  }
  cut(part.input.bits);
  cut(part.input.syndromes);
  cut(part.output.bits);
  cut(part.output.outcomes);
  cut(part.output.soft);
  cut(part.output.extrinsic);
  cut(part.output.blocks_ok);
  return part;
}

CallOptions on(Stream stream) {
  return {stream ? std::optional(handle_of(*stream)) : std::nullopt};
}

// How many times longer these frames would have taken if none had stopped early.
double worst_slowdown(const DecoderOptions& options, std::span<const Outcome> outcomes) {
  double iterations = 0;
  for (const Outcome& outcome : outcomes) iterations += std::max(outcome.iterations, 1U);
  return options.iterations.value_or(kIterationsForLongCodes) *
         static_cast<double>(outcomes.size()) / iterations;
}

// Each part ends with a few slow frames on an idle device, so parts grow while they are quick.
void decode(PacedDecoder& paced, const Call& call, Stream stream) {
  constexpr double kLongestSeconds = 0.5;
  Decoder& decoder = paced.decoder;
  if (paced.part_frames == 0) paced.part_frames = decoder.batch_size();
  for (std::size_t first = 0, count = 0; first < call.frames; first += count) {
    if (first != 0) check_signals();
    const std::size_t left = call.frames - first;
    count = left < paced.part_frames * 3 / 2 ? left : paced.part_frames;
    const Job part = part_of(call, first, count);
    const Stopwatch stopwatch;
    decoder.decode(part.input, part.output, on(stream));
    // Hard frames may follow easy ones. The outcomes of a stream are out of the host's reach.
    const double seconds = stopwatch.seconds() *
                           (stream ? 1 : worst_slowdown(decoder.options(), part.output.outcomes));
    if (seconds > kLongestSeconds) {
      paced.part_frames = std::max(count / 2, decoder.batch_size());
    } else if (count != left && seconds < kLongestSeconds / 2) {
      paced.part_frames *= 2;
    }
  }
  call.finish(decoder, stream);
}

void decode_jobs(PacedDecoder& paced, const std::vector<const Call*>& calls, Stream stream) {
  std::vector<Job> jobs(calls.size(), calls.front()->job);
  std::ranges::transform(calls, jobs.begin(), &Call::job);
  paced.decoder.decode_jobs(jobs, on(stream));
  for (const Call* call : calls) call->finish(paced.decoder, stream);
}

void make_options(DecoderOptions* place, std::optional<int> iterations, std::string device,
                  const std::string& algorithm, const std::string& schedule, bool early_stop,
                  std::optional<float> scale, std::optional<float> offset,
                  const std::string& precision, int threads, std::size_t frames_in_flight,
                  std::string kernel, bool input_all) {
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
                             input_all};
}

// For libraries whose own arrays cannot be written to.
nb::ndarray<nb::array_api> allocate(const PacedDecoder& paced,
                                    const std::vector<std::size_t>& shape, const std::string& type,
                                    int device) {
  const nb::dlpack::dtype element = type == "float32" ? nb::dtype<float>()
                                    : type == "int32" ? nb::dtype<std::int32_t>()
                                    : type == "int8"  ? nb::dtype<std::int8_t>()
                                    : type == "bool"  ? nb::dtype<bool>()
                                                      : nb::dtype<std::uint8_t>();
  std::size_t bytes = element.bits / 8;
  for (const std::size_t length : shape) bytes *= length;
  auto* const buffer = new Buffer(paced.decoder.allocate(bytes, Memory::device));
  const nb::capsule owner(buffer, [](void* old) noexcept { delete static_cast<Buffer*>(old); });
  return {buffer->as<std::byte>().data(), shape.size(), shape.data(), owner, nullptr, element,
          nb::device::cuda::value,        device};
}

}  // namespace

void bind_decoder(nb::module_& module) {
  const auto value = nb::arg();
  const auto maybe = nb::arg().none();

  nb::class_<HarqBuffer>(module, "HarqBuffer")
      .def(nb::init())
      .def("clear", &HarqBuffer::clear)
      .def("empty", &HarqBuffer::empty)
      .def_static("load", [](const nb::bytes& path) { return HarqBuffer::load(path.c_str()); })
      .def("save", [](const HarqBuffer& harq, const nb::bytes& path) { harq.save(path.c_str()); });

  nb::class_<Reading>(module, "Reading")
      .def("__init__", make_reading, value, maybe, maybe, maybe, value, value);
  nb::class_<Call>(module, "Call")
      .def("__init__", make_call, value, value, value, maybe, value, maybe, maybe, maybe, value,
           maybe, maybe, maybe);
  nb::class_<DecoderOptions>(module, "Options")
      .def("__init__", make_options, maybe, value, value, value, value, maybe, maybe, value, value,
           value, value, value);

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
      .def("kernel", [](const PacedDecoder& paced) { return paced.decoder.kernel(); })
      .def("batch_size", [](const PacedDecoder& paced) { return paced.decoder.batch_size(); })
      .def("allocate", allocate)
      .def("decode", decode, value, maybe, WithoutGil())
      .def("decode_jobs", decode_jobs, value, maybe, WithoutGil());
}

}  // namespace parifold::python
