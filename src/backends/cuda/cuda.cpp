#include "backends/cuda/cuda.hpp"

#include <numeric>

#include "backends/cuda/device/device.hpp"
#include "core/errors.hpp"

namespace parifold {
namespace cuda {
namespace {

std::vector<KernelType> kernel_table() {
  return {
      {.name = "circulants-in-threads",
       .revision = 5,
       .objection = objection_to_qc,
       .for_matrix = make_qc_kernel,
       .for_ldpc_blocks = make_qc_block_kernel},
      {.name = "on-chip",
       .revision = 5,
       .objection = objection_to_on_chip,
       .for_matrix = make_on_chip_kernel},
      {.name = "streamed", .revision = 5, .for_matrix = make_streamed_kernel},
      {.name = "relay",
       .revision = 2,
       .algorithms = KernelType::Algorithms::relay,
       .for_matrix = make_relay_kernel},
      {.name = "windows-in-threads", .revision = 4, .for_lte_turbo_blocks = make_turbo_kernel},
      {.name = "odds-in-threads", .revision = 2, .for_ccsds_turbo_blocks = make_ccsds_turbo_kernel},
  };
}

struct CardList {
  int count = 0;
  std::string why_none;
  // Whether there may be a card that the driver keeps from us.
  bool is_faulty = false;
};

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

CardList count_devices() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return {0, "no NVIDIA driver is installed"};
  }
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return {count, {}};
  cudaGetLastError();
  if (status == cudaErrorInsufficientDriver) {
    return {0,
            fmt::format("the NVIDIA driver is for CUDA {}, and this build has CUDA {}; update the "
                        "driver, or build with an older toolkit",
                        version_text(driver), version_text(CUDART_VERSION)),
            true};
  }
  const cudaError_t cause = status == cudaSuccess ? cudaErrorNoDevice : status;
  return {0, cudaGetErrorString(cause),
          cause != cudaErrorNoDevice && cause != cudaErrorStubLibrary};
}

class CudaBackend : public Backend {
 public:
  CudaBackend() : Backend("cuda", kernel_table()) {}

  std::vector<DeviceInfo> list_devices() const override {
    const CardList cards = count_devices();
    if (cards.count == 0)
      return {{.name = "cuda", .description = cards.why_none, .available = false}};
    std::vector<DeviceInfo> devices;
    for (int index = 0; index < cards.count; ++index) {
      cudaDeviceProp card{};
      check(cudaGetDeviceProperties(&card, index), "describe a device");
      devices.push_back(
          {.name = fmt::format("cuda:{}", index),
           .description = fmt::format("{}, sm_{}{}, {} multiprocessors", card.name, card.major,
                                      card.minor, card.multiProcessorCount),
           .memory_bytes = card.totalGlobalMem});
    }
    return devices;
  }

  std::vector<int> automatic_devices() const override {
    std::vector<int> cards(static_cast<std::size_t>(count_devices().count));
    std::iota(cards.begin(), cards.end(), 0);
    return cards;
  }

  std::string driver_fault() const override {
    const CardList cards = count_devices();
    return cards.is_faulty ? cards.why_none : std::string();
  }

  std::shared_ptr<Device> open_device(int index) const override {
    const CardList cards = count_devices();
    if (index < cards.count) return open_card(index);
    fail_device("cuda:{} is not available: {}", index,
                cards.count == 0 ? cards.why_none
                                 : fmt::format("the last one is cuda:{}", cards.count - 1));
  }

  std::unique_ptr<StageRunner> make_stages(const KernelRequest& /*request*/) const override {
    return cuda::make_stages();
  }

  std::unique_ptr<MatrixKernel> make_osd(const KernelRequest& request) const override {
    return make_osd_kernel(request);
  }
};

}  // namespace
}  // namespace cuda

const Backend& cuda_backend() {
  static const cuda::CudaBackend backend;
  return backend;
}

}  // namespace parifold
