#include "runtime/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/errors.hpp"

namespace parifold {

std::string DeviceId::name() const {
  return backend->is_numbered() ? fmt::format("{}:{}", backend->name, index)
                                : std::string(backend->name);
}

DeviceId device_named(const std::string& name) {
  const std::size_t colon = name.find(':');
  for (const Backend* const backend : backends()) {
    if (backend->name != name.substr(0, colon)) continue;
    if (colon == std::string::npos) return {backend, 0};
    const char* const last = name.data() + name.size();
    int index = 0;
    const auto [end, error] = std::from_chars(name.data() + colon + 1, last, index);
    if (backend->is_numbered() && error == std::errc() && end == last && index >= 0)
      return {backend, index};
  }
  refuse("'{}' is not a device; use auto, reference, cpu, cuda[:N] or opencl[:N]", name);
}

void PassedOver::add(std::string_view device, std::string_view reason) {
  reasons_ += fmt::format("{}{} failed ({})", reasons_.empty() ? "" : " and ", device, reason);
}

void PassedOver::add_if_faulty(const Backend& backend) {
  if (const std::string fault = backend.driver_fault(); !fault.empty()) add(backend.name, fault);
}

std::string PassedOver::warning(std::string_view chosen) const {
  return reasons_.empty() ? "" : fmt::format("using {}, as {}", chosen, reasons_);
}

const KernelType& kernel_on_record(const Backend& backend, std::string_view name) {
  const KernelType& type = *std::ranges::find(backend.kernels, name, &KernelType::name);
  return type.twin.empty() ? type : kernel_on_record(backend, type.twin);
}

std::string device_for_process(const std::string& device, std::size_t number) {
  for (const Backend* const backend : backends()) {
    if (!backend->is_numbered() || (device != "auto" && device != backend->name)) continue;
    const std::vector<int> gpus = backend->automatic_devices();
    if (!gpus.empty()) return DeviceId{backend, gpus[number % gpus.size()]}.name();
  }
  return device;
}

std::vector<DeviceInfo> devices() {
  std::vector<DeviceInfo> automatic;
  std::vector<DeviceInfo> others;
  for (const Backend* const backend : backends()) {
    const std::vector<DeviceInfo> listed = backend->list_devices();
    const std::vector<int> tried = backend->automatic_devices();
    for (const int index : tried) automatic.push_back(listed[index]);
    others.insert(others.end(), listed.begin() + std::ssize(tried), listed.end());
  }
  std::ranges::stable_partition(others, &DeviceInfo::available);
  automatic.insert(automatic.end(), others.begin(), others.end());
  return automatic;
}

}  // namespace parifold
