#pragma once

#include <functional>
#include <memory>
#include <string>

#include "backends/backend.hpp"
#include "backends/gpu/accelerator.hpp"
#include "codes/code_model.hpp"
#include "parifold/decoder_options.hpp"

namespace parifold {

// An engine and where it runs.
struct Placement {
  std::string device;
  // Null on a CPU.
  std::shared_ptr<Accelerator> accelerator;
  // One of the two is set.
  std::unique_ptr<Engine> engine;
  std::unique_ptr<JobEngine> job_engine = nullptr;
  // As `Decoder::device_warning`.
  std::string warning = {};

  const EngineFacts& facts() const {
    if (engine) return *engine;
    return *job_engine;
  }
};

Placement place_decoder(const CodeModel& code, const DecoderOptions& options);

// Gives a new engine its memory and tables. If that throws a DeviceError, "auto" tries the next
// device.
using Preparation = std::function<void(const Placement&)>;

// For turbo codes, or for LDPC codes that are made of blocks.
Placement place_job_decoder(bool turbo, const DecoderOptions& options,
                            const Preparation& prepare = {});

}  // namespace parifold
