// The caller's arrays, and those that are made for it.
#include <nanobind/stl/vector.h>

#include "backends/backend.hpp"
#include "bindings.hpp"

namespace parifold::python {
namespace {

SoftType type_of(nb::dlpack::dtype element) {
  using Kind = nb::dlpack::dtype_code;
  switch (static_cast<Kind>(element.code)) {
    case Kind::Float:
      return element.bits == 16   ? SoftType::f16
             : element.bits == 32 ? SoftType::f32
                                  : SoftType::f64;
    case Kind::Int:
      if (element.bits <= 16) return element.bits == 8 ? SoftType::i8 : SoftType::i16;
      return element.bits == 32 ? SoftType::i32 : SoftType::i64;
    default: return SoftType::u8;
  }
}

// For libraries whose own arrays cannot be written to.
nb::ndarray<nb::array_api> allocate(const std::vector<std::size_t>& shape, const std::string& type,
                                    int card) {
  const nb::dlpack::dtype element = type == "float32" ? nb::dtype<float>()
                                    : type == "int32" ? nb::dtype<std::int32_t>()
                                    : type == "int8"  ? nb::dtype<std::int8_t>()
                                    : type == "bool"  ? nb::dtype<bool>()
                                                      : nb::dtype<std::uint8_t>();
  std::size_t bytes = element.bits / 8;
  for (const std::size_t length : shape) bytes *= length;
  const auto device = cuda_backend().open_device(card);
  const ActiveDevice active(*device);
  using Memory = std::shared_ptr<void>;
  auto* const memory = new Memory(device->allocate(bytes, parifold::Memory::device));
  const nb::capsule owner(memory, [](void* old) noexcept { delete static_cast<Memory*>(old); });
  return {memory->get(),           shape.size(), shape.data(), owner, nullptr, element,
          nb::device::cuda::value, card};
}

void wait_for_stream(int card, std::uintptr_t stream) {
  const auto device = cuda_backend().open_device(card);
  const ActiveDevice active(*device);
  device->finish({handle_of(stream)});
}

}  // namespace

BitValues values_in(const LentFrames& frames) {
  if (!frames.is_valid() || frames.size() == 0) return {};
  const std::size_t last = frames.ndim() - 1;
  const auto length = static_cast<std::ptrdiff_t>(frames.shape(last));
  // The stride of an axis of length 1 means nothing.
  Strides strides{length, length == 1 ? 1 : frames.stride(last)};
  for (std::size_t axis = 0; axis < last; ++axis) {
    if (frames.shape(axis) != 1) strides.frame = frames.stride(axis);
  }
  return {frames.data(), frames.size(), type_of(frames.dtype()), strides};
}

void bind_arrays(nb::module_& module) {
  module.def("allocate", allocate);
  module.def("wait", wait_for_stream, WithoutGil());
}

}  // namespace parifold::python
