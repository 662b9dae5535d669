#pragma once

#include <memory>
#include <vector>

#include "backends/accelerator.hpp"

namespace parifold {

// A little pinned memory, in which kernels leave small outputs themselves. That saves a call its
// downloads, each of which takes microseconds however little it moves.
class Mailbox {
 public:
  explicit Mailbox(Accelerator& device);

  void clear();
  // Where kernels are to write the host's array. Null if there is no room for it.
  void* take(void* host, std::size_t bytes);
  // Fills the host's arrays. The device must be done with them.
  void deliver() const;

 private:
  struct Letter {
    void* host;
    const void* pinned;
    std::size_t bytes;
  };

  // Null if the device's kernels cannot reach pinned memory.
  std::shared_ptr<void> memory_;
  std::size_t used_ = 0;
  std::vector<Letter> letters_;
};

}  // namespace parifold
