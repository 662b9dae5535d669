#include <nanobind/stl/pair.h>

#include "bindings.hpp"
#include "core/bits.hpp"
#include "runtime/calls/call.hpp"
#include "runtime/encoding/encoding_job.hpp"

namespace parifold::python {
namespace {

void encode(const Encoder& encoder, int task, const LentFrames& input, const LentArray& output,
            bool unpacked, const Constellation* constellation, CallStream stream) {
  // Ctrl-C is heard between parts of this size.
  constexpr std::size_t kBitsInAPart = std::size_t{1} << 27;
  const CodeModel& code = EncoderAccess::code(encoder);
  const SoftValues values = values_in(input);
  const auto bits = span_of<std::uint8_t>(output);
  const EncodingJob whole(code, static_cast<EncodingTask>(task), values, bits, unpacked,
                          constellation);
  if (stream || whole.frames == 0) return EncoderAccess::run(encoder, whole, handle_of(stream));
  whole.check_padding(whole.input);
  const std::size_t part = ceil_div(kBitsInAPart, code.n());
  const std::size_t bytes = bits.size() / whole.frames;
  for (std::size_t first = 0; first < whole.frames; first += part) {
    if (first != 0) check_signals();
    const std::size_t count = std::min(part, whole.frames - first);
    EncoderAccess::run(encoder,
                       {code, whole.task, part_of(values, whole.of_input.values, first, count),
                        bits.subspan(first * bytes, count * bytes), unpacked, constellation},
                       {});
  }
}

}  // namespace

void bind_encoder(nb::module_& module) {
  const auto value = nb::arg();
  nb::class_<Encoder>(module, "Encoder")
      .def(
          "__init__",
          [](Encoder* place, const Code& code, const std::string& device, int threads) {
            new (place) Encoder(code, {device, threads});
          },
          WithoutGil())
      .def(
          "sizes",
          [](const Encoder& encoder, int number) {
            const auto task = static_cast<EncodingTask>(number);
            const CodeModel& code = EncoderAccess::code(encoder);
            return std::pair{input_bits_of(code, task), output_bits_of(code, task)};
          },
          WithoutGil())
      .def("run", encode, value, value, value, value, nb::arg().none(), nb::arg().none(),
           WithoutGil());
}

}  // namespace parifold::python
