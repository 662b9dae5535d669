// Launching a kernel function, and the memory that launches need.
#pragma once

#include "backends/opencl/device/arguments.h"
#include "backends/opencl/device/program.hpp"
#include "plan/batch.hpp"
#include "plan/ldpc/ldpc_types.hpp"

namespace parifold::opencl {

using common::QcFacts;
using common::StreamedCounters;
using common::StreamedFacts;
using common::StreamedLane;
using common::uint;

// An argument that is room in local memory.
struct Local {
  std::size_t bytes;
};

// Two arguments: the buffer that the pointer is in, and its offset there in bytes.
struct WithOffset {
  const void* pointer;
};

common::Rules rules_of(const LdpcRules& rules);
// The options that build rules/check_rules.cl for the rule.
std::string options_for(CheckRule rule);

// It serves one thread at a time.
class Function {
 public:
  Function(const OpenClDevice& device, cl_program program, const char* name);

  // The work-items in a group: `wanted`, or as many as this function can have.
  std::size_t group_size(std::size_t wanted) const { return std::min(wanted, largest_group_); }
  // How many the device runs together.
  std::size_t group_step() const { return group_step_; }

  // A pointer is passed as the whole buffer that it is in, and a Batch as BATCH_PARAMETERS.
  template <class... Arguments>
  void launch(Queue queue, std::size_t groups, std::size_t wanted_size,
              const Arguments&... arguments) {
    next_ = 0;
    (add(arguments), ...);
    enqueue(queue, groups, group_size(wanted_size));
  }

  // For a function that needs no more than a work-item for each of `count` things.
  template <class... Arguments>
  void launch_items(Queue queue, std::size_t count, const Arguments&... arguments) {
    constexpr std::size_t kUsualGroup = 128;
    launch(queue, ceil_div(count, group_size(kUsualGroup)), kUsualGroup, arguments...);
  }

 private:
  template <class T>
  void add(const T& argument) {
    if constexpr (std::is_same_v<T, Batch>) {
      add_batch(argument);
    } else if constexpr (std::is_same_v<T, Local>) {
      set(argument.bytes, nullptr);
    } else if constexpr (std::is_same_v<T, WithOffset>) {
      add_buffer(argument.pointer);
      add(cl_ulong{device_.place_of(argument.pointer).offset});
    } else if constexpr (std::is_pointer_v<T>) {
      add_buffer(argument);
    } else if constexpr (std::is_same_v<T, std::span<const void* const>>) {
      for (const void* const pointer : argument) add_buffer(pointer);
    } else {
      set(sizeof argument, &argument);
    }
  }
  void add_batch(const Batch& batch);
  void add_buffer(const void* pointer);
  void set(std::size_t bytes, const void* value);
  void enqueue(Queue queue, std::size_t groups, std::size_t size) const;

  const OpenClDevice& device_;
  Owned<cl_kernel> kernel_;
  std::size_t largest_group_ = 1;
  std::size_t group_step_ = 1;
  cl_uint next_ = 0;
};

// Memory for the launches of each queue, which may overlap those of the others. It only grows.
class QueueScratch {
 public:
  explicit QueueScratch(OpenClDevice& device) : device_(device) {}

  void* of(Queue queue, std::size_t bytes);

 private:
  OpenClDevice& device_;
  std::map<void*, std::pair<std::shared_ptr<void>, std::size_t>> rooms_;
};

}  // namespace parifold::opencl
