#include "backends/opencl/device/function.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace parifold::opencl {

common::Rules rules_of(const LdpcRules& rules) {
  return {rules.iterations, rules.early_stop ? 1U : 0U, rules.flooding ? 1U : 0U,
          rules.scale,      rules.offset * kLog2E,      rules.start};
}

std::string options_for(CheckRule rule) {
  return fmt::format("-DMIN_SUM={:d} -DADAPTS={:d}", rule != CheckRule::sum_product,
                     rule == CheckRule::adaptive_min_sum);
}

Function::Function(const OpenClDevice& device, cl_program program, const char* name)
    : device_(device) {
  cl_int status = CL_SUCCESS;
  cl_kernel made = api().clCreateKernel(program, name, &status);
  check(status, "load a kernel");
  kernel_ = {made, api().clReleaseKernel};
  const auto ask = [&](cl_kernel_work_group_info which, std::size_t& answer) {
    check(api().clGetKernelWorkGroupInfo(made, device.id(), which, sizeof answer, &answer, nullptr),
          "size a kernel's launch");
  };
  ask(CL_KERNEL_WORK_GROUP_SIZE, largest_group_);
  ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, group_step_);
  largest_group_ = std::min(largest_group_, device.limits().group_size);
}

void Function::add_batch(const Batch& batch) {
  const auto frames = [&](const auto& array) {
    return common::Frames{device_.place_of(array.data).offset, array.frame_bytes(), array.wrap};
  };
  add(common::BatchFacts{frames(batch.input), frames(batch.noise), frames(batch.syndromes),
                         frames(batch.bits), frames(batch.soft), frames(batch.extrinsic),
                         frames(batch.outcomes), frames(batch.blocks_ok), frames(batch.osd),
                         batch.frames, batch.format, batch.selection.count});
  Batch(batch).for_each_array([&](const auto& array) { add_buffer(array.data); });
  add_buffer(batch.selection.positions);
}

void Function::add_buffer(const void* pointer) {
  cl_mem buffer = device_.place_of(pointer).buffer;
  set(sizeof(cl_mem), static_cast<const void*>(&buffer));  // NOLINT(bugprone-sizeof-expression)
}

void Function::set(std::size_t bytes, const void* value) {
  check(api().clSetKernelArg(kernel_.get(), next_++, bytes, value), "pass a kernel its arguments");
}

void Function::enqueue(Queue queue, std::size_t groups, std::size_t size) const {
  const std::size_t items = groups * size;
  if (items == 0) return;
  check(api().clEnqueueNDRangeKernel(queue_of(queue), kernel_.get(), 1, nullptr, &items, &size, 0,
                                     nullptr, nullptr),
        "launch a kernel");
}

// The driver keeps a buffer for as long as a launch needs it.
void* QueueScratch::of(Queue queue, std::size_t bytes) {
  auto& [memory, size] = rooms_[queue.handle];
  if (bytes > size) {
    memory.reset();
    size = 0;
    memory = device_.allocate(bytes, Memory::device);
    size = bytes;
  }
  return memory.get();
}

}  // namespace parifold::opencl
