// The OpenCL loader, which is found at run time.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <type_traits>

namespace parifold::opencl {

// clang-format off
#define PARIFOLD_OPENCL_FUNCTIONS(X) \
  X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) \
  X(clCreateKernel) X(clCreateProgramWithBinary) X(clCreateProgramWithSource) \
  X(clEnqueueBarrierWithWaitList) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer) \
  X(clEnqueueMapBuffer) X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel) \
  X(clEnqueueReadBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueWriteBuffer) X(clFinish) \
  X(clFlush) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetEventInfo) \
  X(clGetKernelWorkGroupInfo) X(clGetPlatformIDs) X(clGetPlatformInfo) \
  X(clGetProgramBuildInfo) X(clGetProgramInfo) X(clReleaseCommandQueue) X(clReleaseEvent) \
  X(clReleaseKernel) X(clReleaseMemObject) X(clReleaseProgram) X(clSetKernelArg) \
  X(clWaitForEvents)
// clang-format on

struct Api {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define PARIFOLD_DECLARE(name) decltype(&::name) name = nullptr;
  PARIFOLD_OPENCL_FUNCTIONS(PARIFOLD_DECLARE)
#undef PARIFOLD_DECLARE
  // False if the loader, or any of those, is missing.
  bool is_whole = false;
};

const Api& api();

// A fork copies none of a driver's threads, so whatever waits for them would hang.
void require_no_fork();

// Throws a DeviceError that says what was being done.
void check(cl_int status, const char* action);

template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

// `query(size, to, size_wanted)` is one of the API's functions that give information.
template <class Query>
std::string text_from(Query query) {
  std::size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  query(size, text.data(), nullptr);
  text.erase(text.find_last_not_of(std::string(" \n\0", 3)) + 1);
  return text;
}

template <class T>
T device_fact(cl_device_id device, cl_device_info which) {
  if constexpr (std::is_same_v<T, std::string>) {
    return text_from([&](auto... place) { return api().clGetDeviceInfo(device, which, place...); });
  } else {
    T value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
    check(api().clGetDeviceInfo(device, which, sizeof(T), static_cast<void*>(&value), nullptr),
          "describe a device");
    return value;
  }
}

}  // namespace parifold::opencl
