#include "open_decoder.hpp"

#include "console.hpp"

namespace parifold::cli {

Decoder open_decoder(const Code& code, const DecoderOptions& options) {
  Decoder decoder(code, options);
  if (!decoder.device_warning().empty()) note(decoder.device_warning());
  return decoder;
}

}  // namespace parifold::cli
