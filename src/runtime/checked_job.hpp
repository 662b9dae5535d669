#pragma once

#include <bitset>
#include <string_view>

#include "backends/kernel.hpp"

namespace parifold {

struct HarqState;

// Which of a batch's arrays are in host memory, in the order of Batch::for_each_array.
using HostArrays = std::bitset<Batch::kArrays>;

// A job that has been validated, and has at least one frame.
struct CheckedJob {
  // With a layout, it is a BlockKernel.
  Kernel* kernel;
  // Null for a plain matrix.
  const FrameLayout* layout;
  Batch batch;
  HarqState* harq = nullptr;
  // As in CodeModel.
  std::string_view harq_key = {};
  // The engine fills it in.
  HostArrays on_host = {};
};

}  // namespace parifold
