#include <fmt/core.h>

#include "code_summary.hpp"
#include "commands.hpp"

namespace parifold::cli {
namespace {

// As in "0-3, 7, 9-12".
std::string ranges_text(std::span<const std::uint32_t> positions) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < positions.size(); first = ++last) {
    while (last + 1 < positions.size() && positions[last + 1] == positions[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ", ", positions[first]);
    if (last != first) text += fmt::format("-{}", positions[last]);
  }
  return text.empty() ? "none" : text;
}

}  // namespace

Status run(const InfoArguments& arguments) {
  const Code code = arguments.code.load();
  const Decoder decoder(code);
  if (arguments.json) {
    Fields fields = code_fields(code);
    fields.insert(fields.end(), {{"device", decoder.device()}, {"kernel", decoder.kernel()}});
    if (!code.k_is_bound()) {
      const auto positions = code.message_positions();
      const Field field{"message_positions", std::vector(positions.begin(), positions.end())};
      fields.push_back(field);
    }
    print_line(json_line(fields));
  } else {
    print_code(code);
    print_fact("default kernel", fmt::format("{} on {}", decoder.kernel(), decoder.device()));
    if (!code.has_matrix()) return Status::done;
    print_fact("message positions", code.k_is_bound()
                                        ? "unknown, as there is no encoder: use syndrome decoding"
                                        : ranges_text(code.message_positions()));
  }
  return Status::done;
}

}  // namespace parifold::cli
