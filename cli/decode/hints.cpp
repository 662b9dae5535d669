#include "decode/hints.hpp"

#include <array>
#include <cmath>

#include "console.hpp"
#include "decode/source.hpp"

namespace parifold::cli {
namespace {

// Half of a double is its last digits, which make a float of any size at all, or are 0.
bool seem_to_be_doubles(const SoftValues& values) {
  constexpr std::size_t kEnoughToTell = 32;
  if (values.type() != SoftType::f32 || values.size() < kEnoughToTell) return false;
  std::array<std::size_t, 2> usual{};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float size = std::abs(static_cast<const float*>(values.data())[i]);
    usual[i % 2] += size > 0.01F && size < 100 ? 1 : 0;
  }
  return 4 * usual[1] > values.size() && 4 * usual[0] < usual[1];
}

}  // namespace

bool hint_at_mistakes(Decoder& decoder, const Code& code, const DecodeInput& samples) {
  std::string hint = explain_failures(decoder, code, samples, DecodeSource::kOptions);
  if (hint.empty() && (seem_to_be_doubles(samples.llrs) || seem_to_be_doubles(samples.samples)))
    hint = "the input looks like 64-bit floats; try --input-type f64";
  if (!hint.empty()) note(hint);
  return !hint.empty();
}

}  // namespace parifold::cli
