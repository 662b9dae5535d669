#include "core/thread_pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "core/os/system.hpp"
#include "core/stopwatch.hpp"

namespace parifold {
namespace {

// Stays awake until `is_over`, but only for a moment.
template <class IsOver>
void linger(IsOver is_over) {
  constexpr double kSeconds = 500e-6;
  for (const Stopwatch stopwatch; !is_over() && stopwatch.seconds() < kSeconds;)
    std::this_thread::yield();
}

}  // namespace

// The threads of one process.
class ThreadPool::Crew {
 public:
  ~Crew() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    posted_.notify_all();
    for (auto& thread : threads_) thread.join();
  }

  bool is_inherited() const { return process_ != process_id(); }

  void run(std::size_t workers, const Task& task, Turnout turnout) {
    while (threads_.size() + 1 < workers)
      threads_.emplace_back(&Crew::serve, this, threads_.size() + 1, jobs_posted_.load());
    {
      const auto lock = locked();
      task_ = &task;
      workers_ = workers;
      asleep_ = workers - 1;
      busy_ = workers;
      lingers_ = turnout == Turnout::lingering;
      ++jobs_posted_;
    }
    posted_.notify_all();
    attempt(task, 0);

    if (turnout != Turnout::all) {
      const auto lock = locked();
      workers_ = 0;
      busy_ -= asleep_;
    }
    if (turnout == Turnout::lingering) linger([&] { return busy_ == 0; });
    auto lock = locked();
    finished_.wait(lock, [&] { return busy_ == 0; });
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  // It is held only briefly, so sleeping for it would cost more than trying again.
  std::unique_lock<std::mutex> locked() {
    constexpr int kTries = 200;
    for (int i = 0; i < kTries; ++i) {
      if (mutex_.try_lock()) return {mutex_, std::adopt_lock};
    }
    return std::unique_lock(mutex_);
  }

  void serve(std::size_t worker, std::size_t jobs_seen) {
    while (true) {
      auto lock = locked();
      posted_.wait(lock,
                   [&] { return closing_ || (jobs_posted_ != jobs_seen && worker < workers_); });
      if (closing_) return;
      jobs_seen = jobs_posted_;
      --asleep_;
      const Task& task = *task_;
      const bool lingers = lingers_;
      lock.unlock();
      attempt(task, worker);
      if (lingers) linger([&] { return jobs_posted_ != jobs_seen; });
    }
  }

  void attempt(const Task& task, std::size_t worker) {
    std::exception_ptr error;
    try {
      task(worker);
    } catch (...) {
      error = std::current_exception();
    }
    const auto lock = locked();
    if (error) error_ = error;
    if (--busy_ == 0) finished_.notify_one();
  }

  std::int64_t process_ = process_id();
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const Task* task_ = nullptr;
  std::atomic<std::size_t> jobs_posted_ = 0;
  std::size_t workers_ = 0;
  // Workers that have not finished the task, and those of them that have not begun.
  std::atomic<std::size_t> busy_ = 0;
  std::size_t asleep_ = 0;
  bool lingers_ = false;
  bool closing_ = false;
  std::exception_ptr error_;
};

ThreadPool::ThreadPool(int threads)
    : size_(threads > 0 ? static_cast<std::size_t>(threads) : usable_cores()) {}

ThreadPool::~ThreadPool() { abandon_inherited_crew(); }

void ThreadPool::run_task(std::size_t workers, const Task& task, Turnout turnout) {
  workers = std::min(workers, size_);
  if (workers <= 1) {
    task(0);
    return;
  }
  abandon_inherited_crew();
  if (!crew_) crew_ = std::make_unique<Crew>();
  crew_->run(workers, task, turnout);
}

// A fork copies no threads, so the crew's destructor would wait for ever.
void ThreadPool::abandon_inherited_crew() {
  if (!crew_ || !crew_->is_inherited()) return;
  [[maybe_unused]] const Crew* const leaked = crew_.release();
}

}  // namespace parifold
