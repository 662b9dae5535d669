#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "parifold/outcome.hpp"
#include "plan/input_format.hpp"

namespace parifold {

// Frames of `stride` elements. With `wrap` one less than a power of two, they lie in a ring.
template <class T>
struct FrameArray {
  T* data = nullptr;
  std::size_t stride = 0;
  std::size_t wrap = ~std::size_t{0};

  PARIFOLD_PORTABLE T* operator[](std::size_t frame) const {
    return data + (frame & wrap) * stride;
  }
  PARIFOLD_PORTABLE explicit operator bool() const { return data != nullptr; }
  std::size_t frame_bytes() const { return stride * sizeof(T); }
};

// The variables whose decisions are wanted.
struct BitSelection {
  // Null if they are the first `count`.
  const std::uint32_t* positions = nullptr;
  std::uint32_t count = 0;
  // Set if they are the message. A job's back end puts that together itself.
  bool is_message = false;

  PARIFOLD_PORTABLE std::size_t operator[](std::size_t index) const {
    return positions != nullptr ? positions[index] : index;
  }
};

// A call that has been validated. All but `input` may be absent.
struct Batch {
  std::size_t frames = 0;
  InputFormat format;
  BitSelection selection;
  // The most for a frame; 0 for the decoder's own limit.
  std::uint32_t iterations = 0;
  // The caller's, if the work is to run there.
  std::optional<void*> stream;

  // Its stride is 0 if one frame of values serves every syndrome.
  FrameArray<const std::byte> input;
  // Each frame's sigma or crossover.
  FrameArray<const float> noise;
  FrameArray<const std::uint8_t> syndromes;

  FrameArray<std::uint8_t> bits;
  FrameArray<float> soft;
  FrameArray<float> extrinsic;
  FrameArray<Outcome> outcomes;
  FrameArray<std::uint8_t> blocks_ok;
  // Only for a decoder with OSD.
  FrameArray<std::uint8_t> osd;

  // Whether the syndromes are a simulation's, and so confirm a word no more than checks do.
  bool stands_for_codewords = false;

  static constexpr std::size_t kArrays = 9;

  // Calls `visit` on each array above, in order.
  template <class Visit>
  void for_each_array(Visit visit) {
    visit(input);
    visit(noise);
    visit(syndromes);
    visit(bits);
    visit(soft);
    visit(extrinsic);
    visit(outcomes);
    visit(blocks_ok);
    visit(osd);
  }

  // Some of the frames, which do not cross a ring's end.
  Batch part(std::size_t first, std::size_t count) const {
    Batch some = *this;
    some.frames = count;
    some.for_each_array([&](auto& array) {
      if (array) array.data = array[first];
    });
    return some;
  }

  PARIFOLD_PORTABLE float noise_of(std::size_t frame) const { return noise ? *noise[frame] : 0; }

  PARIFOLD_PORTABLE common::FrameInput input_of(std::size_t frame) const {
    return {input[frame], format, noise_of(frame)};
  }
  PARIFOLD_PORTABLE float sigma_of(std::size_t frame) const {
    return common::sigma_of(format.scaling, noise_of(frame));
  }

  // What the call says that the frame's values are to be multiplied by.
  PARIFOLD_PORTABLE float given_gain(std::size_t frame) const {
    return common::given_gain(format.scaling, noise_of(frame));
  }

  bool wants_only_the_message() const { return selection.is_message && !soft && !extrinsic; }
};

}  // namespace parifold
