#pragma once

#include <optional>

#include "arguments.hpp"
#include "io/frame_writer.hpp"

namespace parifold::cli {

// The files that `decode` writes, and the totals of what went into them.
class DecodeSink {
 public:
  DecodeSink(const DecodeArguments& arguments, const Code& code);

  std::size_t output_bytes() const { return writer_.frame_bytes(); }
  DecodeOutput describe(const Buffer& output, const Buffer& outcomes, std::size_t frames) const;
  void write(const Buffer& output, const Buffer& outcomes, std::size_t frames);
  void commit();

  struct Totals {
    std::uint64_t frames = 0;
    std::uint64_t failed = 0;
    std::uint64_t iterations = 0;
    std::uint64_t nans = 0;
  };
  const Totals& totals() const { return totals_; }

 private:
  OutputKind kind_;
  FrameWriter writer_;
  std::optional<OutputFile> report_;
  Totals totals_;
};

}  // namespace parifold::cli
