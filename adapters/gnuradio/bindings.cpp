// The extension module behind gr_parifold/__init__.py, which checks the arguments.
#include <pybind11/complex.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <parifold/error.hpp>

#include "blocks.hpp"

namespace parifold::radio {
namespace {

namespace py = pybind11;

std::shared_ptr<DecoderBlock> make_block(
    const std::string& name, const std::string& code, bool takes_symbols, BlockOutput output,
    bool sync, std::optional<std::uint8_t> stream_id, const std::string& modulation,
    const std::vector<gr_complex>& points, bool positive_is_one, bool auto_scale, bool drop_failed,
    std::optional<int> iterations, std::optional<int> osd, const std::string& device, int threads,
    std::size_t batch, double max_latency) {
  BlockOptions options{
      .name = name,
      .decoder = {.iterations = iterations, .device = device, .threads = threads, .osd = osd},
      .takes_symbols = takes_symbols,
      .input = {.auto_scale = auto_scale, .positive_is_one = positive_is_one},
      .output = output,
      .sync = sync,
      .stream_id = stream_id,
      .drop_failed = drop_failed,
      .batch = batch,
      .max_latency = max_latency};
  if (!modulation.empty()) options.input.modulation = Constellation::named(modulation);
  if (!points.empty()) options.input.modulation = Constellation(points);
  return gnuradio::make_block_sptr<DecoderBlock>(Code::parse(code), std::move(options));
}

}  // namespace

PYBIND11_MODULE(_blocks, module) {
  py::module_::import("gnuradio.gr");
  py::register_local_exception<InputError>(module, "InputError", PyExc_ValueError);
  py::register_local_exception<DeviceError>(module, "DeviceError", PyExc_RuntimeError);
  py::enum_<BlockOutput>(module, "Output")
      .value("bits", BlockOutput::bits)
      .value("bytes", BlockOutput::bytes)
      .value("ts", BlockOutput::ts);
  using py::literals::operator""_a;
  py::class_<DecoderBlock, gr::block, gr::basic_block, std::shared_ptr<DecoderBlock>>(module,
                                                                                      "Block")
      .def(py::init(&make_block), "name"_a, "code"_a, "takes_symbols"_a, "output"_a, "sync"_a,
           "stream_id"_a, "modulation"_a, "points"_a, "positive_is_one"_a, "auto_scale"_a,
           "drop_failed"_a, "iterations"_a, "osd"_a, "device"_a, "threads"_a, "batch"_a,
           "max_latency"_a)
      .def("frames", &DecoderBlock::frames, "Returns the number of frames so far.")
      .def("failed", &DecoderBlock::failed, "Returns the number of those that were not ok.")
      .def("device", &DecoderBlock::device, "Returns the name of the device in use.");
}

}  // namespace parifold::radio
