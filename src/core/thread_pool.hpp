#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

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

// Threads that start when they are first needed, and then stay. The caller is worker 0.
class ThreadPool {
 public:
  // 0 threads means one for each core.
  explicit ThreadPool(int threads);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  std::size_t size() const { return size_; }

  // Calls `work(worker)` on up to `workers` threads, waits for them and passes on an exception.
  template <class Work>
  void run(std::size_t workers, const Work& work) {
    run_job(workers, std::cref(work));
  }

 private:
  using Job = std::function<void(std::size_t)>;
  void run_job(std::size_t workers, const Job& job);
  void serve(std::size_t worker, std::size_t jobs_seen);
  void attempt(const Job& job, std::size_t worker);

  std::size_t size_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const Job* job_ = nullptr;
  std::size_t jobs_posted_ = 0;
  std::size_t workers_ = 0;
  std::size_t busy_ = 0;
  bool closing_ = false;
  std::exception_ptr error_;
};

}  // namespace parifold
