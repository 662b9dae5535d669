// What both parties know about a window of bits.
#pragma once

#include "core/errors.hpp"
#include "reconcile/window.hpp"

namespace parifold::reconcile {

// The sender's messages have probes, then syndromes, and then revealed bits.
enum class BitPhase : std::uint8_t { probing, syndromes, revealing };

constexpr std::uint32_t kMostBitColumns = 4096;

class BitWindow : public KeyWindow {
 protected:
  using KeyWindow::KeyWindow;

  void add_frame(std::size_t bits, std::uint32_t z, Probes probes) {
    add_part(bits);
    parts_.back().key_bits = bits;
    const auto columns = static_cast<std::uint32_t>(ceil_div(bits, z));
    shapes_.push_back({.z = z, .columns = columns, .probes = probes, .pieces = {columns}});
  }

  // The one of `count` joined frames that takes in a frame of the first cut.
  std::size_t joined_number(std::size_t number, std::size_t count) const {
    return number * count / parts_.size();
  }

  // Joins neighbours after the first probe, whose rows all stay in use.
  void join_frames(std::size_t count) {
    std::vector<KeyPart> parts;
    std::vector<KeyShape> shapes;
    for (std::size_t number = 0; number < parts_.size(); ++number) {
      if (joined_number(number, count) == parts.size()) {
        parts.push_back({.first = parts_[number].first});
        shapes.push_back(shapes_[number]);
      } else {
        shapes.back().columns += shapes_[number].columns;
        shapes.back().probes.rows += shapes_[number].probes.rows;
        shapes.back().pieces.push_back(shapes_[number].columns);
      }
      parts.back().length += parts_[number].length;
      parts.back().key_bits += parts_[number].key_bits;
      parts.back().leaked_bits += parts_[number].leaked_bits;
      if (shapes.back().columns > kMostBitColumns)
        refuse("the message is malformed: it joins too many frames");
    }
    parts_ = std::move(parts);
    shapes_ = std::move(shapes);
  }

  // A batch of these frames, with the syndromes of this party's own bits.
  KeyBatch own_syndromes(std::span<const std::size_t> numbers, KeyBatch::Work work) const {
    std::vector<KeyShape> shapes;
    for (const std::size_t number : numbers) shapes.push_back(shapes_[number]);
    KeyBatch batch(device, codes_of(shapes, device.threads()), work);
    for (std::size_t i = 0; i < numbers.size(); ++i)
      input.copy_bits_to(parts_[numbers[i]].first, parts_[numbers[i]].length, batch.bits(i));
    batch.run(KEY_SYNDROMES);
    return batch;
  }

  // The part of a frame's syndrome that the present message has.
  std::span<std::uint8_t> new_parities(KeyBatch& batch, std::size_t i, std::size_t number) const {
    const KeyShape& shape = shapes_[number];
    const std::size_t rows = phase_ == BitPhase::probing ? shape.probes.rows : shape.syndrome_rows;
    return batch.syndrome(i).last(rows * shape.z / 8);
  }

  // The open frames, in runs that are small enough for the device's memory.
  std::vector<std::vector<std::size_t>> open_runs() const {
    constexpr std::size_t kMostBitsInARun = std::size_t{1} << 25;
    std::vector<std::vector<std::size_t>> runs;
    std::size_t bits = kMostBitsInARun;
    for (const std::size_t number : open_parts()) {
      bits += parts_[number].length;
      if (bits > kMostBitsInARun) {
        runs.emplace_back();
        bits = parts_[number].length;
      }
      runs.back().push_back(number);
    }
    return runs;
  }

  // Goes on to the syndromes once no frame needs another probe, and returns those that do.
  std::vector<std::size_t> frames_to_probe() {
    std::vector<std::size_t> numbers = open_parts();
    std::erase_if(numbers, [&](std::size_t number) { return shapes_[number].syndrome_rows != 0; });
    if (numbers.empty()) phase_ = BitPhase::syndromes;
    return numbers;
  }

  static std::uint32_t take_rows(MessageReader& message, const KeyShape& shape, bool may_be_none) {
    const std::uint32_t rows = message.take_number("a frame's rows", 0, shape.columns - 1);
    if (rows < kLeastSyndromeRows && !(rows == 0 && may_be_none))
      refuse("the message is malformed: a frame cannot have {} rows", rows);
    return rows;
  }

  std::vector<KeyShape> shapes_;
  // The answer to the first probe starts with the number of frames.
  bool may_join_ = !options.one_way;
  BitPhase phase_ = options.one_way ? BitPhase::syndromes : BitPhase::probing;
};

}  // namespace parifold::reconcile
