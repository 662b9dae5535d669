// The extension module is private. python/parifold checks the arguments' types and shapes, and
// gives it arrays that are contiguous, or frames with even strides.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/errors.hpp"
#include "parifold/soft_values.hpp"

namespace parifold::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

void bind_arrays(nb::module_& module);
void bind_code(nb::module_& module);
void bind_decoder(nb::module_& module);
void bind_design(nb::module_& module);
void bind_encoder(nb::module_& module);
void bind_reconciliation(nb::module_& module);
void bind_simulation(nb::module_& module);
void bind_streams(nb::module_& module);

// In host or device memory. None is an array without elements.
using LentArray = nb::ndarray<nb::ro, nb::c_contig>;

template <class T>
std::span<T> span_of(const LentArray& array) {
  if (!array.is_valid()) return {};
  return {static_cast<T*>(const_cast<void*>(array.data())), array.nbytes() / sizeof(T)};
}

// A cudaStream_t.
using CallStream = std::optional<std::uintptr_t>;

inline void* handle_of(std::uintptr_t stream) {
  return reinterpret_cast<void*>(stream);  // NOLINT(performance-no-int-to-ptr)
}

inline std::optional<void*> handle_of(CallStream stream) {
  return stream ? std::optional(handle_of(*stream)) : std::nullopt;
}

// Frames along the last axis, whose other axes step evenly from one frame to the next.
using LentFrames = nb::ndarray<nb::ro>;

BitValues values_in(const LentFrames& frames);

// `names` are in the order of the enumeration.
template <class Enum>
Enum choice(std::string_view what, std::string_view name, std::span<const char* const> names) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    refuse("{} must be one of '{}', not '{}'", what, fmt::join(names, "', '"), name);
  return static_cast<Enum>(found - names.begin());
}

// Lets Python run its handlers, which may raise KeyboardInterrupt. The caller has released the GIL.
inline void check_signals() {
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace parifold::python
