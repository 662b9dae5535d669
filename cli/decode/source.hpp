#pragma once

#include <memory>

#include "io/frames/frame_reader.hpp"
#include "io/stream/transaction.hpp"
#include "options/arguments.hpp"
#include "runtime/mistakes.hpp"
#include "runtime/transfer/staging.hpp"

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

// What the flags say of the input, without any of its values.
DecodeInput settings_of(const DecodeArguments& arguments);
// Opens IN, as soft values of this shape unless the flags say that it has hard bits.
std::unique_ptr<FrameReader> open_values(const DecodeArguments& arguments, FrameShape shape);
// Puts soft values from that file in their place.
void give_values(const FrameReader& reader, const SoftValues& values, bool are_integers,
                 DecodeInput& input);

// The files that `decode` reads, and what the flags say of their values.
class DecodeSource {
 public:
  DecodeSource(const DecodeArguments& arguments, const Code& code);

  std::size_t input_bytes() const { return values_->frame_bytes(); }
  std::size_t syndrome_bytes() const { return syndromes_ ? syndromes_->frame_bytes() : 0; }
  std::optional<std::uint64_t> total_frames() const;

  // Waits for a frame, and reads as many more as fit and have come.
  Chunk read(std::span<std::byte> input, std::span<std::byte> syndromes);
  // Whether the rest of the values need no reading here, as a decoder's threads can fetch them.
  bool can_supply() const;
  // As `read`, but for the values, which `supply_of` the chunk then has.
  Chunk skip(std::span<std::byte> syndromes, std::size_t most_frames);
  FrameSupply supply_of(const Chunk& chunk) const;
  DecodeInput describe(std::span<const std::byte> input, std::span<const std::byte> syndromes,
                       const Chunk& chunk) const;
  Chunk first_frames(std::size_t frames) const {
    return {frames, false, values_->holds_integers()};
  }
  // The first few frames, again.
  DecodeInput samples() const;
  void finish();
  const std::string& cut_report() const { return values_->cut_report(); }

  static constexpr OptionNames kOptions = {
      "--crossover P", "--probabilities", "--positive-is-one",
      "--llr-scale auto, or the true --sigma for BPSK samples"};

 private:
  void open_shots(const DecodeArguments& arguments, const Code& code);
  void read_noise(const std::string& path);
  Chunk next_chunk(std::size_t frames, bool shares_values);
  bool checks_range() const {
    return !are_bits_ && !are_shots_ && !probabilities_ && !syndromes_ && !values_->holds_symbols();
  }
  void read_syndromes(std::span<std::byte> syndromes, std::size_t frames);
  void keep_samples(std::span<const std::byte> input, std::span<const std::byte> syndromes);
  void check_probabilities(std::span<const std::byte> input, std::size_t frames) const;
  [[noreturn]] void refuse_counts(std::uint64_t frames, std::uint64_t syndromes,
                                  const char* more) const;

  std::size_t sent_;
  bool probabilities_;
  bool are_bits_;
  // Whether the values are the detection events of a detector error model.
  bool are_shots_;
  std::unique_ptr<FrameReader> values_;
  std::unique_ptr<FrameReader> syndromes_;
  // Each frame's sigma, crossover or variances, if a file gives them.
  std::vector<float> noise_;
  std::size_t noise_in_a_frame_ = 1;
  std::string noise_name_;
  std::uint64_t frames_read_ = 0;
  UnitRangeCheck range_;
  // A call without its buffers.
  DecodeInput settings_;
  std::vector<std::byte> sample_input_;
  std::vector<std::byte> sample_syndromes_;
};

}  // namespace parifold::cli
