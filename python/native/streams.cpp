// Constellations and streams.
#include "parifold/streams.hpp"

#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "codes/code_access.hpp"
#include "codes/modulation/constellation.hpp"
#include "decoder.hpp"

namespace parifold::python {
namespace {

template <class Values>
nb::bytearray bytes_of(const Values& values) {
  return nb::bytearray(values.data(), std::span(values).size_bytes());
}

// The payload, each frame's code, and a row of numbers for each frame.
nb::tuple tuple_of(const DecodedStream& decoded) {
  nb::list codes;
  std::vector<std::int64_t> rows;
  for (const auto& [code, position, inverted, follows_a_gap, outcome, osd] : decoded.frames) {
    codes.append(code.name().c_str());
    rows.insert(rows.end(),
                {static_cast<std::int64_t>(code.k()), static_cast<std::int64_t>(position),
                 inverted ? 1 : 0, follows_a_gap ? 1 : 0, outcome.ok ? 1 : 0, outcome.iterations,
                 outcome.unsatisfied, outcome.nans, osd ? 1 : 0});
  }
  return nb::make_tuple(bytes_of(decoded.bytes), codes, bytes_of(rows));
}

nb::bytearray bytes_in(const EncodedStream& encoded) {
  return encoded.symbols.empty() ? bytes_of(encoded.bits) : bytes_of(encoded.symbols);
}

template <class Work>
const auto& without_gil(Work work) {
  const nb::gil_scoped_release free;
  return work();
}

}  // namespace

void bind_streams(nb::module_& module) {
  const auto value = nb::arg();
  const auto maybe = nb::arg().none();
  nb::class_<Constellation>(module, "Constellation")
      .def_static("named", [](const std::string& name) { return Constellation::named(name); })
      .def_static("of_points",
                  [](const LentArray& points) {
                    return Constellation(span_of<const std::complex<float>>(points));
                  })
      .def_static(
          "of_code",
          [](const Code& code, const std::optional<Constellation>& given) {
            return constellation_for(model_of(code), given);
          },
          value, maybe)
      .def("points",
           [](const Constellation& constellation) { return bytes_of(constellation.points()); })
      .def("symbols", &Constellation::symbols);

  nb::class_<StreamOptions>(module, "StreamOptions")
      .def(nb::init<bool, bool, std::optional<std::uint8_t>, bool, bool,
                    std::optional<Constellation>>(),
           value, value, maybe, value, value, maybe);
  nb::class_<StreamDecoder>(module, "StreamDecoder")
      .def(
          "__init__",
          [](StreamDecoder* place, PacedDecoder& paced, const StreamOptions& options) {
            new (place) StreamDecoder(paced.decoder, options);
          },
          nb::keep_alive<1, 2>())
      .def(
          "decode",
          [](StreamDecoder& stream, const Reading& reading, const LentFrames& values, bool packed) {
            const DecodeInput piece = reading.of(values, {}, {}, packed);
            return tuple_of(without_gil([&]() -> auto& { return stream.decode(piece); }));
          })
      .def("finish",
           [](StreamDecoder& stream) {
             return tuple_of(without_gil([&]() -> auto& { return stream.finish(); }));
           })
      .def("explain_failures",
           [](const StreamDecoder& stream, PacedDecoder& paced, std::size_t failed,
              std::size_t frames) -> std::string {
             const std::optional<DecodeInput> first = stream.first_frames();
             if (!first || !paced.is_search_due(failed, frames)) return {};
             const nb::gil_scoped_release free;
             return explain_failures(paced.decoder, paced.decoder.code(), *first, kPythonOptions);
           })
      .def("totals", [](const StreamDecoder& stream) {
        const StreamTotals all = stream.totals();
        return std::vector{all.skipped,       all.skipped_at_end, all.cut_off, all.dummy_frames,
                           all.vl_snr_frames, all.other_frames,   all.packets, all.damaged_packets};
      });
  nb::class_<StreamEncoder>(module, "StreamEncoder")
      .def(nb::init<const Code&, const StreamOptions&>())
      .def("encode",
           [](StreamEncoder& stream, const LentArray& bytes) {
             return bytes_in(without_gil(
                 [&]() -> auto& { return stream.encode(span_of<const std::uint8_t>(bytes)); }));
           })
      .def("finish", [](StreamEncoder& stream) { return bytes_in(stream.finish()); })
      .def("frame_length", &StreamEncoder::frame_length);
}

}  // namespace parifold::python
