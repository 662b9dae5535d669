// Threads carry a caller's host arrays to and from the form that kernels have, piece by piece.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "core/thread_pool.hpp"
#include "parifold/soft_values.hpp"

namespace parifold {

// Reads some bytes of frames that are not in memory, such as a file's. Any thread may call it.
using FrameSupply = std::function<void(std::uint64_t first_byte, std::span<std::byte> bytes)>;

// How a caller's array differs from what kernels read or write.
struct Conversion {
  enum class Form : std::uint8_t { as_kernels_have_it, soft_values, bit_values };

  Conversion() = default;
  // For frames of `count` of the values. An error calls them `name`.
  Conversion(Form form, const SoftValues& source, std::size_t count, const char* name = "");

  // Of the same frames in the kernels' form.
  std::size_t frame_bytes() const;
  bool is_needed() const { return form != Form::as_kernels_have_it; }
  bool is_dense() const {
    return strides.value == 1 && strides.frame == static_cast<std::ptrdiff_t>(values);
  }
  // Refuses any but dense bits of a byte each, which are all that a GPU converts in its memory.
  void require_plain_bytes() const;
  // For dense soft values.
  void read_from(const FrameSupply& source) {
    form = Form::soft_values;
    supply = &source;
  }

  Form form = Form::as_kernels_have_it;
  SoftType type = SoftType::i8;
  std::size_t values = 0;
  Strides strides = {0, 1};
  const char* name = "";
  // If set, it has the dense frames, and the array's pointer leads nowhere.
  const FrameSupply* supply = nullptr;
};

// A stretch of a caller's array, and its place in an arena. The bytes count in the kernels' form.
struct StagedArray {
  std::byte* array;
  // Null if it needs none.
  const Conversion* conversion;
  std::size_t first_byte;
  std::size_t bytes;
  std::size_t at = 0;
};

struct StagedArrays {
  std::span<const StagedArray> arrays = {};
  void* arena = nullptr;
};

// Copies the inputs to their arena, and the outputs from theirs. It uses as many of the threads as
// the size is worth. A null pool stands for the caller alone.
void stage_arrays(ThreadPool* threads, StagedArrays inputs, StagedArrays outputs);

// Some of an array in the kernels' form, in which `first_byte` counts too.
void read_converted(const void* array, const Conversion& conversion, std::size_t first_byte,
                    std::span<std::byte> bytes);

}  // namespace parifold
