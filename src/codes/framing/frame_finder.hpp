// Finding the frames in a stream of values. A symbol is two values.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace parifold {

// The part of a stream that is in memory.
struct StreamWindow {
  std::span<const float> values;
  // The position of the first of them.
  std::uint64_t first = 0;
  // Whether the stream ends with them.
  bool is_last = false;

  std::uint64_t end() const { return first + values.size(); }
  const float* at(std::uint64_t position) const { return &values[position - first]; }
};

// What a receiver has done to a frame's symbols.
struct Rotation {
  // The angle by which they are turned, in quarter turns.
  float turns = 0;
  // Whether they are conjugated, besides being turned.
  bool is_conjugate = false;

  friend bool operator==(const Rotation&, const Rotation&) = default;
};

struct FoundFrame {
  // Telecommand's idle and tail sequences are `idle`.
  enum class Cargo : std::uint8_t { data, dummy, vl_snr, idle };

  // Of its marker or header, and of what follows it. The end may be past that of the stream.
  std::uint64_t position;
  std::uint64_t end;
  Cargo cargo = Cargo::data;
  // For a PLFRAME, the value of its header.
  std::uint32_t pls = 0;
  Rotation rotation = {};
  // If the marker is weak or absent, only decoding can show that this is a frame.
  bool is_doubtful = false;
  // Whether it shares the marker of the frame before it, as telecommand's codewords may.
  bool shares_marker = false;
};

// What it finds does not depend on how the stream is cut into windows.
class FrameFinder {
 public:
  virtual ~FrameFinder() = default;

  // Returns nothing if it needs more of the stream.
  virtual std::optional<FoundFrame> next(const StreamWindow& window) = 0;
  // Writes the frame's values as a decoder takes them.
  virtual void extract(const StreamWindow& window, const FoundFrame& frame,
                       std::span<float> values) const = 0;
  // The next window must start at this position or before it.
  virtual std::uint64_t first_needed() const = 0;
  // For a stream without any frame.
  virtual std::string why_none() const = 0;
};

}  // namespace parifold
