// The machine's devices, by name.
#pragma once

#include <string>

#include "backends/backend.hpp"

namespace parifold {

struct DeviceId {
  const Backend* backend;
  // Its place in the back end's list.
  int index;

  std::string name() const;
};

// From a name, a list of them, or a back end's name with ":all". "cuda" stands for "cuda:0", and
// "auto" for none.
std::vector<DeviceId> devices_named(const std::string& names);

// Refuses devices whose results could differ. They must exist.
void require_alike(const std::vector<DeviceId>& ids);

// The devices that "auto" could not use, and why.
class PassedOver {
 public:
  void add(std::string_view device, std::string_view reason);
  // Adds the back end if its driver is installed but gives no device.
  void add_if_faulty(const Backend& backend);

  const std::string& reasons() const { return reasons_; }
  // Empty if no device was passed over.
  std::string warning(std::string_view chosen) const;

 private:
  std::string reasons_;
};

// The entry under which result files keep a kernel's counts.
const KernelType& kernel_on_record(const Backend& backend, std::string_view name);

// One of the GPUs that "auto", "cuda" or "opencl" leaves open, for the process with this number
// among those of its host. Any other name stays as it is.
std::string device_for_process(const std::string& device, std::size_t number);

}  // namespace parifold
