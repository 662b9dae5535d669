#include "options/value_list.hpp"

#include <charconv>
#include <cmath>

#include "io/text/line_reader.hpp"

namespace parifold::cli {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::vector<double> parse_range(std::string_view flag, std::string_view text) {
  constexpr double kMostSteps = 10000;
  const auto parts = split(text, ':');
  if (parts.size() == 1) return {parse_value(flag, text)};
  if (parts.size() != 3) refuse("{}: a range is FIRST:STEP:LAST, not '{}'", flag, text);
  const double first = parse_value(flag, parts[0]);
  const double step = parse_value(flag, parts[1]);
  const double last = parse_value(flag, parts[2]);
  const double steps = std::floor((last - first) / step + 1e-6);
  if (step == 0 || steps < 0 || steps > kMostSteps) {
    refuse("{}: steps of {} do not lead from {} to {} in at most {} steps", flag, step, first, last,
           kMostSteps);
  }
  std::vector<double> values;
  for (int i = 0; i <= static_cast<int>(steps); ++i) {
    // Rounding makes 0.1 + 2 * 0.1 the number that a user would type.
    values.push_back(parse_value(flag, fmt::format("{:.12f}", first + i * step)) + 0.0);
  }
  return values;
}

}  // namespace

double parse_value(std::string_view flag, std::string_view text) {
  text = trimmed(text);
  const char* const last = text.data() + text.size();
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value)) {
    refuse("{}: {} is not a number", flag, quoted(text));
  }
  return value;
}

std::vector<Channel> channel_points(const ChannelArguments& arguments, const Code& code) {
  if (!arguments.noise)
    refuse("name a channel: --ebn0, --esn0, --sigma, --crossover, --erasure or --snr");
  const std::string flag = fmt::format("--{}", name_of(*arguments.noise));
  std::vector<Channel> points;
  for (const std::string_view item : split(arguments.values, ',')) {
    for (const double value : parse_range(flag, item)) {
      points.push_back(arguments.kind);
      points.back().noise = *arguments.noise;
      points.back().value = value;
      if (arguments.dimensions) points.back().fading = rotations_in(*arguments.dimensions);
      points.back() = ChannelModel(points.back(), code).channel();
    }
  }
  return points;
}

}  // namespace parifold::cli
