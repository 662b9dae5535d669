// The machine's devices, by name.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parifold {

// The N of "family:N", 0 for "family" alone, and nothing for any other name.
std::optional<int> index_in(std::string_view name, std::string_view family);

// The model of a GPU, or the instructions of the CPU, that a name from `devices` stands for.
std::string hardware_of(const std::string& device);

// The names of the GPUs of "cuda" or "opencl", in the order in which "auto" tries them.
std::vector<std::string> gpus_of(std::string_view family);

// The faster devices that "auto" could not use, and why.
class PassedOver {
 public:
  // It starts with CUDA, if NVIDIA's driver is installed but does not work.
  PassedOver();

  void add(const std::string& device, const std::string& reason);
  // As `Decoder::device_warning`.
  std::string warning(const std::string& chosen) const;

 private:
  std::vector<std::string> failures_;
};

// One of the GPUs that "auto", "cuda" or "opencl" leaves open, for the process with this number
// among those of its host. Any other name stays as it is.
std::string device_for_process(const std::string& device, std::size_t number);

}  // namespace parifold
