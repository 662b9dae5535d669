#pragma once

#include <cstdint>
#include <memory>

namespace parifold {

class CallQueue;

/// Stands for a call that was submitted. It may be copied, used by any thread, dropped at any time,
/// and kept after its decoder is gone. An empty one is done.
class Ticket {
 public:
  Ticket() = default;

  /// Whether the call has ended, well or not, and its callback has returned. It never waits.
  bool done() const;
  /// Returns when it is done. If the call failed, this throws the error, however often it is asked.
  void wait() const;

 private:
  friend class CallQueue;
  Ticket(std::shared_ptr<CallQueue> queue, std::uint64_t number)
      : queue_(std::move(queue)), number_(number) {}

  std::shared_ptr<CallQueue> queue_;
  std::uint64_t number_ = 0;
};

}  // namespace parifold
