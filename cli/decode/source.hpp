#pragma once

#include <memory>

#include "io/frames/frame_reader.hpp"
#include "io/stream/transaction.hpp"
#include "options/arguments.hpp"
#include "runtime/mistakes.hpp"

namespace parifold::cli {

// What one reading gave.
struct Chunk {
  // 0 at the end.
  std::size_t frames = 0;
  // Whether a single frame of values serves all their syndromes.
  bool shares_values = false;
  bool holds_integers = false;
  // The number of its first frame.
  std::uint64_t first = 0;
};

// Adds every file that the job reads but its HARQ buffer. Returns who may read them all.
Readers add_inputs(Transaction& files, const DecodeArguments& job);

// The files that `decode` reads, and what the flags say of their values.
class DecodeSource {
 public:
  DecodeSource(const DecodeArguments& arguments, const Code& code);

  std::size_t input_bytes() const { return values_->frame_bytes(); }
  std::size_t syndrome_bytes() const { return syndromes_ ? syndromes_->frame_bytes() : 0; }
  std::optional<std::uint64_t> total_frames() const;

  // Reads as many frames as fit or have come.
  Chunk read(std::span<std::byte> input, std::span<std::byte> syndromes);
  DecodeInput describe(std::span<const std::byte> input, std::span<const std::byte> syndromes,
                       const Chunk& chunk) const;
  Chunk first_frames(std::size_t frames) const {
    return {frames, false, values_->holds_integers()};
  }
  // The first few frames, again.
  DecodeInput samples() const;
  void finish();

  static constexpr OptionNames kOptions = {"--crossover P", "--probabilities", "--positive-is-one",
                                           "--llr-scale auto, or --sigma for BPSK samples"};

 private:
  void read_noise(const std::string& path);
  Chunk next_chunk(std::size_t frames, bool shares_values);
  void keep_samples(std::span<const std::byte> input, std::span<const std::byte> syndromes);
  void check_probabilities(std::span<const std::byte> input, std::size_t frames) const;
  [[noreturn]] void refuse_counts(std::uint64_t frames, std::uint64_t syndromes,
                                  const char* more) const;

  std::size_t sent_;
  bool probabilities_;
  bool are_bits_;
  std::unique_ptr<FrameReader> values_;
  std::unique_ptr<FrameReader> syndromes_;
  // Each frame's sigma or crossover, if a file gives them.
  std::vector<float> noise_;
  std::string noise_name_;
  std::uint64_t frames_read_ = 0;
  UnitRangeCheck range_;
  // A call without its buffers.
  DecodeInput settings_;
  std::vector<std::byte> sample_input_;
  std::vector<std::byte> sample_syndromes_;
};

}  // namespace parifold::cli
