#include "modulation.hpp"

#include <array>
#include <vector>

#include "codes/modulation/mapping.h"
#include "core/errors.hpp"
#include "frame_files.hpp"

namespace parifold::cli {

std::optional<Constellation> load_modulation(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (extension_of(text).empty()) return Constellation::named(text);
  const auto reader = open_frames(
      text, "", "",
      {.content = Content::soft, .values = 2, .symbols = [] { return 1; }, .are_points = true});
  const std::vector<float> values = read_all_values(*reader, (std::size_t{4} << MOST_SYMBOL_BITS));
  if (!reader->cut_report().empty()) throw InputError(reader->cut_report());
  try {
    return Constellation(
        {reinterpret_cast<const std::complex<float>*>(values.data()), values.size() / 2});
  } catch (const InputError& error) {
    refuse("{}: {}", text, error.what());
  }
}

}  // namespace parifold::cli
