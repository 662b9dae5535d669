#include "core/thread_pool.hpp"

#include <algorithm>
#include <utility>

#include "core/system.hpp"

namespace parifold {

ThreadPool::ThreadPool(int threads)
    : size_(threads > 0 ? static_cast<std::size_t>(threads) : usable_cores()) {}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  posted_.notify_all();
  for (auto& thread : threads_) thread.join();
}

void ThreadPool::run_job(std::size_t workers, const Job& job) {
  workers = std::min(workers, size_);
  if (workers <= 1) {
    job(0);
    return;
  }
  while (threads_.size() + 1 < workers) {
    threads_.emplace_back(&ThreadPool::serve, this, threads_.size() + 1, jobs_posted_);
  }
  {
    const std::lock_guard lock(mutex_);
    job_ = &job;
    workers_ = workers;
    busy_ = workers;
    ++jobs_posted_;
  }
  posted_.notify_all();
  attempt(job, 0);

  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return busy_ == 0; });
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void ThreadPool::serve(std::size_t worker, std::size_t jobs_seen) {
  while (true) {
    std::unique_lock lock(mutex_);
    posted_.wait(lock,
                 [&] { return closing_ || (jobs_posted_ != jobs_seen && worker < workers_); });
    if (closing_) return;
    jobs_seen = jobs_posted_;
    const Job& job = *job_;
    lock.unlock();
    attempt(job, worker);
  }
}

void ThreadPool::attempt(const Job& job, std::size_t worker) {
  std::exception_ptr error;
  try {
    job(worker);
  } catch (...) {
    error = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  if (error) error_ = error;
  if (--busy_ == 0) finished_.notify_one();
}

}  // namespace parifold
