#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <numeric>

#include "backends/opencl/opencl.hpp"
#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold {
namespace opencl {
namespace {

std::vector<KernelType> kernel_table() {
  return {
      {.name = "circulants-in-threads",
       .revision = 4,
       .objection = objection_to_qc,
       .for_matrix = make_qc_kernel,
       .for_ldpc_blocks = make_qc_block_kernel},
      {.name = "streamed", .revision = 4, .for_matrix = make_streamed_kernel},
      {.name = "windows-in-threads", .revision = 4, .for_lte_turbo_blocks = make_turbo_kernel},
      {.name = "odds-in-threads", .revision = 2, .for_ccsds_turbo_blocks = make_ccsds_turbo_kernel},
  };
}

struct OpenClDeviceList {
  std::vector<cl_device_id> devices;
  std::string why_none;
};

// `query(count, to, count_found)` is one of the API's functions that list.
template <class Handle, class Query>
std::vector<Handle> list_from(Query query) {
  cl_uint count = 0;
  if (query(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Handle> handles(count);
  return query(count, handles.data(), nullptr) == CL_SUCCESS ? handles : std::vector<Handle>();
}

OpenClDeviceList find_devices() {
  if (!api().is_whole)
    return {{}, fmt::format("no OpenCL 1.2 loader ({}) is installed", opencl_library())};
  require_no_fork();
  const auto platforms = list_from<cl_platform_id>(api().clGetPlatformIDs);
  OpenClDeviceList device_list{
      {},
      platforms.empty() ? "no OpenCL platform is installed" : "no OpenCL platform has a device"};
  for (cl_platform_id platform : platforms) {
    const auto devices = list_from<cl_device_id>([&](auto... place) {
      return api().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, place...);
    });
    device_list.devices.insert(device_list.devices.end(), devices.begin(), devices.end());
  }
  std::ranges::stable_partition(device_list.devices, is_gpu);
  return device_list;
}

const OpenClDeviceList& device_list() {
  static const OpenClDeviceList taken = find_devices();
  return taken;
}

class OpenClBackend : public Backend {
 public:
  OpenClBackend() : Backend("opencl", kernel_table()) {}

  // Every device of every platform, GPUs first.
  std::vector<DeviceInfo> list_devices() const override {
    if (device_list().devices.empty())
      return {{.name = "opencl", .description = device_list().why_none, .available = false}};
    std::vector<DeviceInfo> found;
    for (cl_device_id device : device_list().devices) {
      auto* const platform = device_fact<cl_platform_id>(device, CL_DEVICE_PLATFORM);
      const std::string platform_name = text_from([&](auto... place) {
        return api().clGetPlatformInfo(platform, CL_PLATFORM_NAME, place...);
      });
      found.push_back(
          {.name = fmt::format("opencl:{}", found.size()),
           .description = fmt::format("{}, {} of {}, {} compute units",
                                      device_fact<std::string>(device, CL_DEVICE_NAME),
                                      is_gpu(device) ? "a GPU" : "a device", platform_name,
                                      device_fact<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)),
           .memory_bytes = device_fact<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)});
    }
    return found;
  }

  // The GPUs, from the largest. One that shares the host's memory may report more than a card has,
  // and is the slower one.
  std::vector<int> automatic_devices() const override {
    const auto& devices = device_list().devices;
    std::vector<int> gpus(std::ranges::count_if(devices, is_gpu));
    std::iota(gpus.begin(), gpus.end(), 0);
    std::ranges::stable_sort(gpus, std::greater(), [&](int gpu) {
      return std::pair(
          device_fact<cl_bool>(devices[gpu], CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_FALSE,
          device_fact<cl_ulong>(devices[gpu], CL_DEVICE_GLOBAL_MEM_SIZE));
    });
    return gpus;
  }

  // Decoders share a device's context, so that one takes another's buffers. It is never released,
  // as the driver may be gone by the time that the program's statics are.
  std::shared_ptr<Device> open_device(int index) const override {
    const auto& devices = device_list().devices;
    if (static_cast<std::size_t>(index) >= devices.size()) {
      fail_device("opencl:{} is not available: {}", index,
                  devices.empty() ? device_list().why_none
                                  : fmt::format("the last one is opencl:{}", devices.size() - 1));
    }
    require_no_fork();
    static std::mutex mutex;
    static auto& opened = *new std::map<int, std::shared_ptr<OpenClDevice>>;
    const std::lock_guard lock(mutex);
    auto& device = opened[index];
    if (!device) device = std::make_shared<OpenClDevice>(devices[static_cast<std::size_t>(index)]);
    return device;
  }

  std::unique_ptr<StageRunner> make_stages(const KernelRequest& request) const override {
    return opencl::make_stages(request);
  }
};

}  // namespace
}  // namespace opencl

const Backend& opencl_backend() {
  static const opencl::OpenClBackend backend;
  return backend;
}

}  // namespace parifold
