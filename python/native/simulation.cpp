#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "core/option_names.hpp"
#include "decoder.hpp"
#include "io/stream/input_file.hpp"
#include "io/text/csv_table.hpp"
#include "simulation/channel/channel.hpp"
#include "simulation/results/results_file.hpp"

namespace parifold::python {
namespace {

void make_channel(Channel* place, const std::string& noise, double value,
                  const std::optional<Constellation>& modulation, const std::string& fading,
                  const std::string& demapper) {
  new (place) Channel{choice<Noise>("noise", noise, kNoiseNames),
                      value,
                      Modulation::automatic,
                      choice<Fading>("fading", fading, kFadingNames),
                      choice<Demapper>("demapper", demapper, kDemapperNames),
                      modulation};
}

// The settings, and the fields of Python's Point that are counted.
nb::tuple point_from(const Settings& settings, const SimulationResult& result) {
  nb::dict texts;
  for (const Setting& setting : settings)
    texts[setting.name.c_str()] = nb::bytes(setting.value.data(), setting.value.size());
  nb::dict counts;
  for (const auto& [name, count] : {std::pair("frames", result.frames),
                                    {"frame_errors", result.frame_errors},
                                    {"bit_errors", result.bit_errors},
                                    {"undetected", result.undetected},
                                    {"above_tolerance", result.above_tolerance},
                                    {"most_errors", result.most_errors}})
    counts[name] = count;
  const Interval interval = result.fer_interval();
  for (const auto& [name, number] : {std::pair("fer", result.fer),
                                     {"fer_low", interval.low},
                                     {"fer_high", interval.high},
                                     {"ber", result.ber},
                                     {"mean_iterations", result.mean_iterations},
                                     {"seconds", result.seconds}})
    counts[name] = number;
  if (const auto& failures = result.failures)
    counts["failures"] =
        nb::make_tuple(failures->wrong_codewords, failures->trapping_sets, failures->others);
  return nb::make_tuple(texts, counts);
}

nb::tuple run_point(PacedDecoder& paced, const Channel& channel,
                    std::optional<std::uint64_t> frames, std::optional<std::uint64_t> errors,
                    std::uint64_t seed, std::uint64_t first_frame, std::uint64_t tolerance,
                    const std::string& count, const nb::bytes& results, const nb::bytes& failures,
                    const nb::object& progress) {
  SimulationOptions options{frames,    errors,
                            seed,      first_frame,
                            tolerance, choice<Selection>("count", count, kSelectionNames)};
  options.results_file = results.c_str();
  options.failures_folder = failures.c_str();

  // An exception stops the run as Ctrl-C stops the command's: with its counts saved.
  std::exception_ptr raised;
  const auto unless_raised = [&](const auto& action) {
    try {
      if (!raised) action();
    } catch (const nb::python_error&) {
      raised = std::current_exception();
    }
  };
  options.should_stop = [&] {
    unless_raised(check_signals);
    return raised != nullptr;
  };
  Settings settings;
  if (!progress.is_none())
    options.progress = [&](const SimulationResult& so_far) {
      const nb::gil_scoped_acquire gil;
      unless_raised([&] { progress(point_from(settings, so_far)); });
    };

  SimulationResult result;
  {
    const nb::gil_scoped_release free;
    Decoder& decoder = paced.decoder;
    settings = joined({code_settings(FrameSource(decoder, seed, options.count)),
                       channel_settings(channel, decoder.code()), method_settings(decoder, options),
                       machine_settings(decoder)});
    result = simulate(decoder, channel, options);
  }
  if (raised) std::rethrow_exception(raised);
  return point_from(settings, result);
}

nb::list stored_points(const nb::bytes& path) {
  nb::list points;
  for (const auto& [settings, result] : read_results(path.c_str()))
    points.append(point_from(settings, result));
  return points;
}

// Each row's level of noise, frame error rate and bit error rate. A plot leaves out a rate of 0.
std::vector<std::vector<double>> foreign_points(const nb::bytes& path, const std::string& noise) {
  // A table takes a missing file for an empty one.
  const InputFile file(path.c_str());
  const CsvTable table(file.name(), "fer", "CSV file of another decoder's points");
  if (!table.has_column(noise))
    refuse("{}: another decoder's points need the columns '{}' and 'fer'", file.name(), noise);
  std::vector<std::vector<double>> points;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.cell(row, noise).empty() && table.cell(row, "fer").empty()) continue;
    points.push_back({table.real_number(row, noise), table.real_number(row, "fer"),
                      table.cell(row, "ber").empty() ? 0 : table.real_number(row, "ber")});
  }
  return points;
}

}  // namespace

void bind_simulation(nb::module_& module) {
  const auto value = nb::arg();
  const auto maybe = nb::arg().none();
  nb::class_<Channel>(module, "Channel")
      .def("__init__", make_channel, value, value, maybe, value, value)
      .def("check",
           [](const Channel& channel) { ChannelModel(channel, Code::parse("uncoded:n=8")); })
      .def("capacity", [](const Channel& channel) {
        return ChannelModel(channel, Code::parse("uncoded:n=8")).capacity();
      });
  module.def("simulate", run_point, value, value, maybe, maybe, value, value, value, value, value,
             value, maybe);
  module.def("rotations_in", [](int dimensions) { return name_of(rotations_in(dimensions)); });
  module.def("read_results", stored_points);
  module.def("read_foreign_points", foreign_points);
  module.def("curve_columns",
             [] { return std::vector<std::string>(kCurveColumns.begin(), kCurveColumns.end()); });
}

}  // namespace parifold::python
