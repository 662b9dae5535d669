// A window is a stretch of the key whose frames share each message.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "reconcile/key_batch.hpp"
#include "reconcile/key_input.hpp"
#include "reconcile/message.hpp"

namespace parifold::reconcile {

// What the receiver says about a frame, and then the frame's state for both parties.
enum class Reply : std::uint8_t { more, done, drop };

constexpr std::size_t kMostFramesInAWindow = 8192;

struct KeyPart {
  // In bits or samples, from the window's start.
  std::size_t first = 0;
  std::uint32_t length = 0;

  Reply state = Reply::more;
  std::size_t leaked_bits = 0;
  std::size_t errors = 0;
  std::size_t nans = 0;
  // Packed. A receiver has it once the frame is done.
  std::vector<std::uint8_t> key = {};
  std::size_t key_bits = 0;

  bool is_open() const { return state == Reply::more; }
};

struct WindowSetting {
  KeyDevice& device;
  const KeyInput& input;
  // The party's own, but with the sender's `one_way`.
  const ReconcileOptions& options;
  std::size_t length;

  // Each kind of window has its own one of these.
  double qber() const { return options.qber.value_or(0); }
  double snr() const { return options.snr.value_or(0); }
};

// One party's side of a window. A sender writes first, and a receiver reads first.
class KeyWindow : protected WindowSetting {
 public:
  explicit KeyWindow(const WindowSetting& setting) : WindowSetting(setting) {}
  virtual ~KeyWindow() = default;

  virtual void write(MessageWriter& message) = 0;
  virtual void read(MessageReader& message) = 0;

  const std::vector<KeyPart>& parts() const { return parts_; }
  bool is_done() const { return std::ranges::none_of(parts_, &KeyPart::is_open); }

 protected:
  void add_part(std::size_t part_length) {
    parts_.push_back({.first = parts_.empty() ? 0 : parts_.back().first + parts_.back().length,
                      .length = static_cast<std::uint32_t>(part_length)});
  }
  // What no part has taken yet.
  std::size_t rest() const {
    return length - (parts_.empty() ? 0 : parts_.back().first + parts_.back().length);
  }
  std::vector<std::size_t> open_parts() const {
    std::vector<std::size_t> numbers;
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (parts_[i].is_open()) numbers.push_back(i);
    }
    return numbers;
  }

  std::vector<KeyPart> parts_;
};

inline Reply take_reply(MessageReader& message, bool one_way) {
  return static_cast<Reply>(message.take_number("a frame's reply", one_way ? 1 : 0, 2));
}

std::unique_ptr<KeyWindow> make_bit_sender(const WindowSetting& setting);
std::unique_ptr<KeyWindow> make_bit_receiver(const WindowSetting& setting);
std::unique_ptr<KeyWindow> make_sample_sender(const WindowSetting& setting);
std::unique_ptr<KeyWindow> make_sample_receiver(const WindowSetting& setting);

}  // namespace parifold::reconcile
