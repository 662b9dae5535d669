// What every function of the C interface does with its arguments and its errors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <span>

#include "core/errors.hpp"
#include "parifold/decoder.hpp"
#include "parifold/parifold.h"

struct parifold_code {  // NOLINT(readability-identifier-naming)
  parifold::Code code;
};
struct parifold_constellation {  // NOLINT(readability-identifier-naming)
  parifold::Constellation constellation;
};

namespace parifold::c_api {

// Stores the current exception's message for `parifold_last_error`, and returns its status.
parifold_status note_failure() noexcept;

template <class Action>
parifold_status guarded(Action action) noexcept {
  try {
    action();
    return PARIFOLD_OK;
  } catch (...) {
    return note_failure();
  }
}

template <class T>
T* given(const char* name, T* pointer) {
  if (pointer == nullptr) refuse("{} is null", name);
  return pointer;
}

// The handle is null if `make` fails.
template <class Handle, class Make>
parifold_status create(Handle** handle, Make make) noexcept {
  return guarded([&] {
    *given("the place for the handle", handle) = nullptr;
    *handle = new Handle{make()};  // NOLINT(bugprone-unhandled-exception-at-new): `guarded` does.
  });
}

template <class T>
std::span<T> frames_at(const char* name, T* first, std::size_t frames, std::size_t stride) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 48;
  if (stride != 0 && frames > kMostBytes / stride)
    refuse("{} frames of {} are more than any memory holds", frames, name);
  return {frames * stride != 0 ? given(name, first) : first, frames * stride};
}

// The caller's struct as this release has it. An older program's lacks fields, which are then 0,
// and a newer one's may have more, so long as it leaves them 0. `first_size` is that of the
// struct's first release.
template <class Struct>
Struct current(const char* name, const Struct* theirs, std::size_t first_size = sizeof(Struct)) {
  constexpr std::size_t kMostBytes = 4096;
  Struct ours{};
  if (theirs == nullptr) return ours;
  if (theirs->size < first_size || theirs->size > kMostBytes)
    refuse("the size in {} is {}; set it to the struct's sizeof", name, theirs->size);
  const std::span bytes(reinterpret_cast<const unsigned char*>(theirs), theirs->size);
  const std::size_t shared = std::min(bytes.size(), sizeof ours);
  if (std::ranges::any_of(bytes.subspan(shared), [](unsigned char byte) { return byte != 0; }))
    refuse("{} sets a field that release {} does not have", name, parifold_version());
  std::memcpy(&ours, theirs, shared);
  return ours;
}

// The struct's size is checked before any input is used up.
template <class Results>
Results* with_room(Results* results) {
  if (given("results", results)->size < sizeof *results)
    refuse("the size in the results is {}; set it to the struct's sizeof", results->size);
  return results;
}

template <class Number>
std::optional<Number> unless_zero(Number value) {
  return value != 0 ? std::optional(value) : std::nullopt;
}

// C lets an enumeration hold any integer, and C++ does not.
template <class Ours, class Theirs>
Ours chosen(const char* name, const Theirs& value, Ours last) {
  int number = 0;
  static_assert(sizeof value == sizeof number);
  std::memcpy(&number, &value, sizeof number);
  return static_cast<Ours>(in_range(name, number, 0, static_cast<int>(last)));
}

inline std::optional<Constellation> modulation_from(const parifold_constellation* theirs) {
  return theirs != nullptr ? std::optional(theirs->constellation) : std::nullopt;
}

inline CallOptions call_from(const parifold_call_options* theirs) {
  const auto call =
      current("parifold_call_options", theirs, offsetof(parifold_call_options, iterations));
  if (call.stream != nullptr && !call.on_stream)
    refuse("the call sets stream, so it must also set on_stream");
  return {call.on_stream ? std::optional(call.stream) : std::nullopt, unless_zero(call.iterations)};
}

}  // namespace parifold::c_api
