/* Stands in for an OpenCL loader with three GPUs, none of which has memory left. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

/* An integrated GPU, a small card and a large one. */
static struct Gpu {
  cl_bool shares_memory;
  cl_ulong bytes;
} gpus[] = {{CL_TRUE, 32ULL << 30}, {CL_FALSE, 4ULL << 30}, {CL_FALSE, 16ULL << 30}};

/* The linker gives this every name that is not defined here. */
cl_int unsupported(void) { return CL_INVALID_OPERATION; }

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (room != 0) *platforms = NULL;
  if (count != NULL) *count = 1;
  return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
  for (cl_uint i = 0; i < room; ++i) devices[i] = (cl_device_id)&gpus[i];
  if (count != NULL) *count = sizeof gpus / sizeof *gpus;
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info which, size_t size, void* value,
                       size_t* wanted) {
  const struct Gpu* const gpu = (const struct Gpu*)device;
  if (value == NULL) return CL_INVALID_VALUE;
  memset(value, 0, size);
  if (which == CL_DEVICE_TYPE) *(cl_device_type*)value = CL_DEVICE_TYPE_GPU;
  if (which == CL_DEVICE_GLOBAL_MEM_SIZE) *(cl_ulong*)value = gpu->bytes;
  if (which == CL_DEVICE_HOST_UNIFIED_MEMORY) *(cl_bool*)value = gpu->shares_memory;
  return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data,
                           cl_int* status) {
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return NULL;
}
