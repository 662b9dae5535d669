#include <fmt/format.h>

#include "commands.hpp"
#include "console.hpp"
#include "core/errors.hpp"
#include "open_decoder.hpp"
#include "options/value_list.hpp"

namespace parifold::cli {
namespace {

void print(const Decoder& decoder, const Channel& point, const BenchmarkResult& result, bool json) {
  const Code& code = decoder.code();
  const SimulationResult& errors = result.errors;
  const auto frames = static_cast<double>(result.timed_frames);
  const auto gbps = [&](double run, std::size_t bits) {
    return frames * static_cast<double>(bits) / run / 1e9;
  };
  const auto call_us = [&](double run) {
    return 1e6 * run * static_cast<double>(result.batch) / frames;
  };
  const double iteration_us = 1e6 * result.device_run / frames / result.timed_mean_iterations;

  if (json) {
    print_line(json_line({{name_of(point.noise), point.value},
                          {"info_gbps", gbps(result.device_run, code.k())},
                          {"frame_gbps", gbps(result.device_run, code.n())},
                          {"host_info_gbps", gbps(result.pinned_run, code.k())},
                          {"host_frame_gbps", gbps(result.pinned_run, code.n())},
                          {"pageable_info_gbps", gbps(result.pageable_run, code.k())},
                          {"pageable_frame_gbps", gbps(result.pageable_run, code.n())},
                          {"batch", result.batch},
                          {"call_us", call_us(result.pinned_run)},
                          {"upload_us", 1e6 * result.upload},
                          {"decode_us", call_us(result.device_run)},
                          {"download_us", 1e6 * result.download},
                          {"iteration_us", iteration_us},
                          {"frames", errors.frames},
                          {"frame_errors", errors.frame_errors},
                          {"fer", errors.fer},
                          {"mean_iterations", errors.mean_iterations},
                          {"device", decoder.device()},
                          {"kernel", result.kernel}}));
    return;
  }
  const auto speed = [&](double run) {
    return fmt::format("{:.4g} Gb/s of messages, {:.4g} Gb/s of all n bits", gbps(run, code.k()),
                       gbps(run, code.n()));
  };
  print_fact("channel", fmt::format("{} {}", name_of(point.noise), point.value));
  print_fact("device", fmt::format("{} ({} kernel)", decoder.device(), result.kernel));
  print_fact("frame errors",
             fmt::format("{} of {} (FER {:.3e})", errors.frame_errors, errors.frames, errors.fer));
  print_fact("iterations", fmt::format("{:.2f} on average, {:.4g} us each", errors.mean_iterations,
                                       iteration_us));
  print_fact(decoder.on_gpu() ? "on the device" : "speed", speed(result.device_run));
  std::string call =
      fmt::format("{:.1f} us for {} frames", call_us(result.pinned_run), result.batch);
  if (decoder.on_gpu()) {
    print_fact("from pinned memory", speed(result.pinned_run));
    print_fact("from pageable", speed(result.pageable_run));
    call += fmt::format("; apart: upload {:.1f}, decode {:.1f}, download {:.1f}",
                        1e6 * result.upload, call_us(result.device_run), 1e6 * result.download);
  }
  print_fact("one call", call);
}

}  // namespace

Status run(const BenchArguments& arguments) {
  const Code code = arguments.code.load();
  const std::vector<Channel> points = channel_points(arguments.channel, code);
  BenchmarkOptions options = arguments.benchmark;
  options.input.variances = arguments.variances;
  if (arguments.variances != Variances::estimated && !options.input.is_complex)
    refuse("--variances needs symbols; give --input-type cf32");
  Decoder decoder = open_decoder(code, arguments.decoder);
  for (const Channel& point : points) {
    if (!arguments.json && &point != points.data()) print_line("");
    print(decoder, point, benchmark(decoder, point, options), arguments.json);
  }
  return Status::done;
}

}  // namespace parifold::cli
