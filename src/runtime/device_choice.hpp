#pragma once

#include <memory>
#include <string>

#include "backends/accelerator.hpp"
#include "backends/backend.hpp"
#include "codes/code_model.hpp"
#include "parifold/decoder_options.hpp"

namespace parifold {

// An engine and where it runs.
struct Placement {
  std::string device;
  // Null on a CPU.
  std::shared_ptr<Accelerator> accelerator;
  std::unique_ptr<Engine> engine;
};

Placement place_decoder(const CodeModel& code, const DecoderOptions& options);

}  // namespace parifold
