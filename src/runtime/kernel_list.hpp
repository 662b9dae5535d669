// Every kernel of every back end.
#pragma once

#include <cstdint>
#include <string_view>

#include "backends/cpu/cpu.hpp"
#include "backends/gpu/kernel_names.hpp"
#include "backends/reference/reference.hpp"
#include "core/errors.hpp"

namespace parifold {

enum KernelWork : std::uint8_t { kMatrices = 1, kLdpcBlocks = 2, kTurboBlocks = 4 };

struct ListedKernel {
  std::string_view family;
  std::string_view name;
  // The sum of its kinds of KernelWork.
  unsigned takes;
  // It goes up with any change that can alter one frame's result, be it in the kernel, its plan or
  // the reading of its input. Result files then start new rows, rather than add one arithmetic's
  // counts to another's.
  int revision = 0;
  // A kernel that agrees with this one bit for bit, and whose name and revision stand for both.
  std::string_view twin = {};
};

constexpr ListedKernel kKernels[] = {
    {"reference", reference::kKernel, kMatrices | kLdpcBlocks | kTurboBlocks, 2},
    {"cpu", cpu::kCirculantsInLanes, kMatrices | kLdpcBlocks, 2},
    {"cpu", cpu::kFramesInLanes, kMatrices, 2},
    {.family = "cpu", .name = cpu::kChecksInLanes, .takes = kMatrices, .twin = cpu::kFramesInLanes},
    {"cpu", cpu::kWindowsInLanes, kTurboBlocks, 2},
    {"cuda", kCirculantsInThreads, kMatrices | kLdpcBlocks, 3},
    {"cuda", kOnChip, kMatrices, 3},
    {"cuda", kStreamed, kMatrices, 3},
    {"cuda", kWindowsInThreads, kTurboBlocks, 3},
    {"opencl", kCirculantsInThreads, kMatrices | kLdpcBlocks, 2},
    {"opencl", kStreamed, kMatrices, 2},
    {"opencl", kWindowsInThreads, kTurboBlocks, 2},
};

// The entry under which result files keep a kernel's counts.
inline const ListedKernel& kernel_on_record(std::string_view family, std::string_view name) {
  for (const ListedKernel& kernel : kKernels) {
    if (kernel.family == family && kernel.name == name)
      return kernel.twin.empty() ? kernel : kernel_on_record(family, kernel.twin);
  }
  fail_device("{}'s kernel {} has no revision", family, name);
}

}  // namespace parifold
