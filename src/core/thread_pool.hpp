#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

namespace parifold {

// Hands out the numbers 0 to count - 1, each to one thread.
class WorkQueue {
 public:
  explicit WorkQueue(std::size_t count) : count_(count) {}

  std::optional<std::size_t> take() {
    const std::size_t item = next_.fetch_add(1, std::memory_order_relaxed);
    return item < count_ ? std::optional(item) : std::nullopt;
  }

 private:
  std::atomic<std::size_t> next_ = 0;
  std::size_t count_;
};

// Threads that start when they are first needed, and then stay. The caller is worker 0. The child
// of a fork starts its own.
class ThreadPool {
 public:
  static constexpr int kMostThreads = 4096;

  // 0 threads means one for each core.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  std::size_t size() const { return size_; }

  // Starts them now, so that no later call allocates.
  void start() {
    run(size_, [](std::size_t /*worker*/) {});
  }

  // Calls `work(worker)` on up to `workers` threads, waits for them and passes on an exception.
  template <class Work>
  void run(std::size_t workers, const Work& work) {
    run_task(workers, std::cref(work), Turnout::all);
  }

  // The same for work that any one of them could finish, and that more is likely to follow soon. So
  // they stay awake for a moment after it, as waking them takes about as long as the work.
  template <class Work>
  void run_in_a_series(std::size_t workers, const Work& work) {
    run_task(workers, std::cref(work), Turnout::lingering);
  }

  // Calls `work(item)` once for each item below `count`, on any of the threads.
  template <class Work>
  void share_out(std::size_t count, const Work& work) {
    WorkQueue items(count);
    const auto take_items = [&](std::size_t /*worker*/) {
      while (const auto item = items.take()) work(*item);
    };
    run_task(count, std::cref(take_items), Turnout::those_awake);
  }

 private:
  using Task = std::function<void(std::size_t)>;
  class Crew;
  // With the last two, a thread that has not woken by the time the caller is done is left out.
  enum class Turnout : std::uint8_t { all, those_awake, lingering };

  void run_task(std::size_t workers, const Task& task, Turnout turnout);
  void abandon_inherited_crew();

  std::size_t size_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace parifold
