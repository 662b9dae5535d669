#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "io/stream/transaction.hpp"
#include "parifold/devices.hpp"
#include "parifold/parifold.h"

namespace parifold::python {
namespace {

// A message may quote a file's name, which need not be UTF-8.
void set_error(const char* type, std::string_view message) {
  const nb::object text =
      nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
  PyErr_SetObject(nb::module_::import_("parifold._errors").attr(type).ptr(), text.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    set_error("InputError", error.what());
  } catch (const DeviceError& error) {
    set_error("DeviceError", error.what());
  }
}

nb::list list_devices() {
  std::vector<DeviceInfo> found;
  {
    const nb::gil_scoped_release free;
    found = devices();
  }
  nb::list list;
  for (const DeviceInfo& device : found)
    list.append(
        nb::make_tuple(device.name, device.description, device.available, device.memory_bytes));
  return list;
}

void write_file(const nb::bytes& path, const nb::bytes& content,
                const std::vector<nb::bytes>& inputs) {
  Transaction files;
  Readers readers;
  for (const nb::bytes& input : inputs) readers = readers & files.add_inputs({input.c_str()});
  files.open(path.c_str(), readers).write(std::string_view(content.c_str(), content.size()));
  files.commit();
}

}  // namespace
}  // namespace parifold::python

NB_MODULE(_native, module) {
  using namespace parifold::python;
  // Objects that are alive at the exit are the user's, and no fault.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = parifold_version();
  module.def("devices", list_devices);
  module.def("write_file", write_file);
  parifold::on_waiting_for_a_lock([](const std::string&, double) { check_signals(); });
  bind_arrays(module);
  bind_code(module);
  bind_decoder(module);
  bind_design(module);
  bind_encoder(module);
  bind_reconciliation(module);
  bind_simulation(module);
  bind_streams(module);
}
