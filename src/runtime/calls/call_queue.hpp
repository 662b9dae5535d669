#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "runtime/calls/shared_call.hpp"

namespace parifold {

// A decoder's calls in flight. Each card has a thread, which takes its share of one call after
// another, and sleeps when there is none. Only the decoder's present user may add calls.
class CallQueue : public std::enable_shared_from_this<CallQueue> {
 public:
  static constexpr std::size_t kMostCalls = 8;

  // The cards must stay until `close`. Calls of up to `jobs` will allocate nothing.
  CallQueue(Cards cards, std::size_t jobs);

  // Waits until there is room for another call. The caller fills it in, and may then `post` it.
  SharedCall& next_call();
  Ticket post(Callback callback);
  void wait_for_all() { wait_for(posted_); }
  // Waits for all calls, and ends the threads.
  void close() noexcept;

  // Calls are numbered from 1.
  static std::uint64_t number_of(const Ticket& ticket) { return ticket.number_; }
  Ticket ticket(std::uint64_t number);
  bool has_ended(std::uint64_t number) const { return ended_ >= number; }
  bool is_idle() const { return has_ended(posted_); }
  void wait_for(std::uint64_t number);
  void rethrow_failure_of(std::uint64_t number);
  // As `Ticket::wait`, but it leaves the call's error to the ticket's owner.
  static void wait_quietly(const Ticket& ticket);
  // The same for a destructor. A fork's child has no call to wait for.
  static void outwait(const Ticket& ticket) noexcept;

  // A fork copies no threads.
  bool is_inherited() const;
  // The cards of the decoder whose callback this thread is running, if any.
  static const void* decoder_in_callback();

 private:
  struct QueuedCall {
    SharedCall call;
    Callback callback;
    std::exception_ptr error;
    std::size_t cards_left = 0;
  };

  QueuedCall& call_numbered(std::uint64_t number) { return calls_[number % kMostCalls]; }
  void serve(std::size_t card);
  // Returns false if the queue has closed instead.
  bool wait_for_a_call_after(std::uint64_t number);
  void fail(std::uint64_t first, std::uint64_t last);
  void end_share(std::uint64_t number) noexcept;

  Cards cards_;
  std::int64_t process_;
  std::array<QueuedCall, kMostCalls> calls_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_ended_;
  std::atomic<std::uint64_t> posted_ = 0;
  std::atomic<std::uint64_t> ended_ = 0;
  bool is_closing_ = false;
  std::map<std::uint64_t, std::exception_ptr> failures_;
  std::vector<std::thread> threads_;
};

}  // namespace parifold
