// The table of back ends, and of the kernels that each has.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/kernel.hpp"
#include "core/thread_pool.hpp"
#include "parifold/devices.hpp"

namespace parifold {

// What a kernel is made for. The device is active, and outlives the kernel, as the threads do.
struct KernelRequest {
  const Plan& plan;
  Device& device;
  ThreadPool& threads;
};

// Why a kernel cannot take a plan. The reason is empty if it can.
struct Objection {
  std::string reason = {};
  // Set if it can, but a later kernel is faster. Only "auto" heeds that.
  bool is_advice = false;
};

struct KernelType {
  std::string_view name;
  // It goes up with any change that can alter one frame's result, be it in the kernel, its plan or
  // the reading of its input. Result files then start new rows, rather than add one arithmetic's
  // counts to another's.
  int revision = 0;
  // A kernel that agrees with this one bit for bit, and whose name and revision stand for both.
  std::string_view twin = {};

  // Which of the LDPC algorithms it has.
  enum class Algorithms : std::uint8_t { all_but_relay, relay, all };
  Algorithms algorithms = Algorithms::all_but_relay;
  // Null if it takes every other plan of the kinds that it can be made for.
  Objection (*objection)(const KernelRequest&) = nullptr;
  // Any may be null. A kernel for plain matrices also takes LDPC blocks, between the stages.
  std::unique_ptr<MatrixKernel> (*for_matrix)(const KernelRequest&) = nullptr;
  // The kernel that these make serves all later blocks of that kind to which it has no objection.
  std::unique_ptr<BlockKernel> (*for_ldpc_blocks)(const KernelRequest&) = nullptr;
  std::unique_ptr<BlockKernel> (*for_lte_turbo_blocks)(const KernelRequest&) = nullptr;
  std::unique_ptr<BlockKernel> (*for_ccsds_turbo_blocks)(const KernelRequest&) = nullptr;

  auto for_turbo_blocks(CodeKind kind) const {
    return kind == CodeKind::lte_turbo_blocks ? for_lte_turbo_blocks : for_ccsds_turbo_blocks;
  }
  bool takes(CodeKind kind) const {
    return is_turbo(kind) ? for_turbo_blocks(kind) != nullptr : for_matrix != nullptr;
  }
  Objection objection_to(const KernelRequest& request) const;
};

class Backend {
 public:
  Backend(std::string_view name, std::vector<KernelType> kernels)
      : name(name), kernels(std::move(kernels)) {}
  virtual ~Backend() = default;

  const std::string_view name;
  // "auto" takes the first that has no objection. The choice never depends on a call, as kernels
  // round differently.
  const std::vector<KernelType> kernels;

  // Whether its devices are named as "name:N".
  virtual bool is_numbered() const { return true; }
  // Each device or, if there is none, one entry that says why.
  virtual std::vector<DeviceInfo> list_devices() const = 0;
  // The places in that list that "auto" tries, in its order. They are the first ones.
  virtual std::vector<int> automatic_devices() const { return {}; }
  // The model of a GPU, or the instructions of the CPU, as result files name it.
  virtual std::string hardware(int index) const;
  // Why an installed driver gives no device. Empty if it does, or if there is no driver or no card.
  virtual std::string driver_fault() const { return {}; }

  virtual std::shared_ptr<Device> open_device(int index) const = 0;
  virtual std::unique_ptr<StageRunner> make_stages(const KernelRequest& request) const = 0;
  // Runs OSD on those of a batch's frames that are not `ok`. Null if the host's threads must.
  virtual std::unique_ptr<MatrixKernel> make_osd(const KernelRequest& /*request*/) const {
    return nullptr;
  }
};

// In the order in which "auto" tries them.
std::span<const Backend* const> backends();

const Backend& cuda_backend();
const Backend& opencl_backend();
const Backend& cpu_backend();
const Backend& reference_backend();

}  // namespace parifold
