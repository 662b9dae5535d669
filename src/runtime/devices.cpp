#include "runtime/devices.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "backends/cpu/cpu.hpp"
#include "backends/cuda/cuda.hpp"
#include "backends/opencl/opencl.hpp"
#include "core/os/system.hpp"
#include "parifold/devices.hpp"

namespace parifold {

std::optional<int> index_in(std::string_view name, std::string_view family) {
  if (name == family) return 0;
  if (!name.starts_with(family) || name[family.size()] != ':') return std::nullopt;
  const char* const last = name.data() + name.size();
  int index = 0;
  const auto [end, error] = std::from_chars(name.data() + family.size() + 1, last, index);
  return error == std::errc() && end == last && index >= 0 ? std::optional(index) : std::nullopt;
}

std::string hardware_of(const std::string& device) {
  if (device == "reference") return {};
  if (device == "cpu") return cpu::instruction_set();
  const auto on_cuda = index_in(device, "cuda");
  const std::string description =
      (on_cuda ? cuda::list_devices() : opencl::list_devices())
          .at(on_cuda ? *on_cuda : index_in(device, "opencl").value_or(0))
          .description;
  return description.substr(0, description.find(','));
}

std::vector<std::string> gpus_of(std::string_view family) {
  std::vector<std::string> names;
  const auto add = [&](int index) { names.push_back(fmt::format("{}:{}", family, index)); };
  if (family == "cuda") {
    for (int card = 0, cards = cuda::count_cards(); card < cards; ++card) add(card);
  } else {
    std::ranges::for_each(opencl::gpus_by_size(), add);
  }
  return names;
}

PassedOver::PassedOver() {
  if (const std::string fault = cuda::driver_fault(); !fault.empty()) add("cuda", fault);
}

void PassedOver::add(const std::string& device, const std::string& reason) {
  failures_.push_back(fmt::format("{} failed ({})", device, reason));
}

std::string PassedOver::warning(const std::string& chosen) const {
  if (failures_.empty()) return {};
  return fmt::format("using {}, as {}", chosen, fmt::join(failures_, " and "));
}

std::string device_for_process(const std::string& device, std::size_t number) {
  for (const char* family : {"cuda", "opencl"}) {
    if (device != "auto" && device != family) continue;
    const std::vector<std::string> gpus = gpus_of(family);
    if (!gpus.empty()) return gpus[number % gpus.size()];
  }
  return device;
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> found = cuda::list_devices();
  const std::vector<DeviceInfo> through_opencl = opencl::list_devices();
  const std::vector<int> gpus = opencl::gpus_by_size();
  for (const int gpu : gpus) found.push_back(through_opencl[gpu]);
  found.push_back(
      {.name = "cpu",
       .description = fmt::format("{}, {} threads", cpu::instruction_set(), usable_cores())});
  found.insert(found.end(), through_opencl.begin() + std::ssize(gpus), through_opencl.end());
  found.push_back(
      {.name = "reference", .description = "plain float32, to check the others against"});
  std::ranges::stable_partition(found, &DeviceInfo::available);
  return found;
}

}  // namespace parifold
