#pragma once

#include <memory>
#include <vector>

#include "backends/frame_limit.hpp"
#include "core/os/system.hpp"
#include "core/thread_pool.hpp"
#include "parifold/decoder_options.hpp"
#include "plan/batch.hpp"

namespace parifold {

inline int worker_count(const DecoderOptions& options) {
  const std::size_t count =
      options.threads > 0 ? static_cast<std::size_t>(options.threads) : usable_cores();
  return static_cast<int>(FrameLimit(options).cap(count));
}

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

  template <class... Arguments>
  void decode_frame_by_frame(const Batch& batch, const Arguments&... arguments) {
    WorkQueue frames(batch.frames);
    const auto work = [&](Worker& worker) {
      while (const auto frame = frames.take()) worker.decode(batch, *frame);
    };
    run(batch.frames, work, arguments...);
  }

 private:
  ThreadPool& pool_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace parifold
