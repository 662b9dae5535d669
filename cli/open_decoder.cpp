#include "open_decoder.hpp"

#include <fmt/core.h>

#include "console.hpp"
#include "parifold/devices.hpp"
#include "parifold/error.hpp"

namespace parifold::cli {

Decoder open_decoder(const Code& code, const DecoderOptions& options) {
  Decoder decoder(code, options);
  // The reference is never a fallback: `auto` takes it only where nothing else would do.
  if (options.device != "auto" || decoder.device() != "cpu") return decoder;
  DecoderOptions on_best = options;
  on_best.device = devices().front().name;
  try {
    if (on_best.device != decoder.device()) return Decoder(code, on_best);
  } catch (const DeviceError& error) {
    note(fmt::format("using {}, as {} failed: {}", decoder.device(), on_best.device, error.what()));
  }
  return decoder;
}

}  // namespace parifold::cli
