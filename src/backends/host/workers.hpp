#pragma once

#include <memory>
#include <vector>

#include "core/thread_pool.hpp"

namespace parifold {

// One decoder's state for each thread of a pool. A thread builds its own when it first has work, so
// that the memory is near it and an idle thread costs none.
template <class Worker>
class Workers {
 public:
  explicit Workers(ThreadPool& pool) : pool_(pool), workers_(pool.size()) {}

  // Calls `work(worker)` on up to `count` threads. `arguments` are the worker's constructor's.
  template <class Work, class... Arguments>
  void run(std::size_t count, Work work, const Arguments&... arguments) {
    pool_.run(count, [&](std::size_t index) {
      if (!workers_[index]) workers_[index] = std::make_unique<Worker>(arguments...);
      work(*workers_[index]);
    });
  }

  // Calls `work(worker, item)` once for each item below `count`.
  template <class Work, class... Arguments>
  void share_out(std::size_t count, Work work, const Arguments&... arguments) {
    WorkQueue items(count);
    const auto take_all = [&](Worker& worker) {
      while (const auto item = items.take()) work(worker, *item);
    };
    run(count, take_all, arguments...);
  }

 private:
  ThreadPool& pool_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace parifold
