#include "reconcile/bits/bit_rates.hpp"
#include "reconcile/bits/bit_window.hpp"
#include "reconcile/confirmation.hpp"

namespace parifold::reconcile {
namespace {

class BitSender : public BitWindow {
 public:
  explicit BitSender(const WindowSetting& setting) : BitWindow(setting) {}

  void write(MessageWriter& message) override {
    if (parts_.empty()) cut_into_frames(message);
    if (phase_ == BitPhase::probing) write_probes(message);
    if (phase_ == BitPhase::syndromes) write_syndromes(message);
    message.add_bytes(std::exchange(revealed_, {}));
  }

  void read(MessageReader& message) override {
    if (phase_ == BitPhase::probing) return read_rows(message);
    phase_ = BitPhase::revealing;
    for (const std::size_t number : open_parts()) {
      KeyPart& part = parts_[number];
      part.state = take_reply(message, options.one_way);
      if (part.state == Reply::done)
        part.errors = message.take_number("the errors", 0, part.length);
      if (part.state == Reply::more) reveal(message, part);
    }
  }

 private:
  void cut_into_frames(MessageWriter& message) {
    const BitCut cut = cut_for_bits(length, qber(), options.one_way);
    for (const std::uint32_t number : {cut.z, cut.probes.rows, cut.probes.first_degree})
      message.add_number(number);
    const std::size_t columns = ceil_div(length, cut.z);
    for (std::size_t frame = 0; frame < cut.frames; ++frame) {
      const std::size_t own = (frame + 1) * columns / cut.frames - frame * columns / cut.frames;
      add_frame(std::min(own * cut.z, rest()), cut.z, cut.probes);
      message.add_number(parts_.back().length);
      if (!options.one_way) continue;
      shapes_.back().syndrome_rows = rows_for_one_way(shapes_.back(), qber());
      message.add_number(shapes_.back().syndrome_rows);
    }
  }

  void write_parities(MessageWriter& message, KeyBatch& batch, std::size_t i, std::size_t number) {
    message.add_bytes(new_parities(batch, i, number));
    parts_[number].leaked_bits += 8 * new_parities(batch, i, number).size();
  }

  void write_probes(MessageWriter& message) {
    const std::vector<std::size_t> numbers = frames_to_probe();
    if (numbers.empty()) return;
    for (const std::size_t number : numbers) ++shapes_[number].probes.count;
    KeyBatch batch = own_syndromes(numbers, KeyBatch::Work::encoding);
    for (std::size_t i = 0; i < numbers.size(); ++i) write_parities(message, batch, i, numbers[i]);
  }

  void read_rows(MessageReader& message) {
    if (std::exchange(may_join_, false))
      join_frames(message.take_number("the number of frames", 1, parts_.size()));
    for (const std::size_t number : open_parts()) {
      KeyShape& shape = shapes_[number];
      if (shape.syndrome_rows != 0) continue;
      parts_[number].state = take_reply(message, false);
      if (parts_[number].state == Reply::done)
        refuse("the message is malformed: a frame is done before it has a syndrome");
      if (parts_[number].is_open())
        shape.syndrome_rows = take_rows(message, shape, shape.probes.can_go_on());
    }
  }

  void write_syndromes(MessageWriter& message) {
    for (const std::vector<std::size_t>& run : open_runs()) {
      KeyBatch batch = own_syndromes(run, KeyBatch::Work::encoding);
      const auto confirmations = Confirmation::with_fresh_seeds(run.size());
      for (std::size_t i = 0; i < run.size(); ++i) {
        KeyPart& part = parts_[run[i]];
        part.key.resize(batch.code(i).variables() / 8);
        input.copy_bits_to(part.first, part.length, part.key);
        confirmations[i].write(message, batch.code(i), part.key);
        part.leaked_bits += Confirmation::kLeakedBits;
        write_parities(message, batch, i, run[i]);
      }
    }
  }

  void reveal(MessageReader& message, KeyPart& part) {
    const std::size_t count = message.take_number("the bits to reveal", 1, part.length);
    const std::size_t start = revealed_.size();
    revealed_.resize(start + ceil_div(count, 8));
    for (std::size_t i = 0, next = 0; i < count; ++i) {
      next += message.take_number("a gap between bits", 0, part.length);
      if (next >= part.length) refuse("the message is malformed: it asks for a bit past a frame");
      set_bit(&revealed_[start], i, get_bit(part.key.data(), next++));
    }
    part.leaked_bits += count;
  }

  std::vector<std::uint8_t> revealed_;
};

}  // namespace

std::unique_ptr<KeyWindow> make_bit_sender(const WindowSetting& setting) {
  return std::make_unique<BitSender>(setting);
}

}  // namespace parifold::reconcile
