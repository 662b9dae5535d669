#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "backends/gpu/accelerator.hpp"

namespace parifold {

// A little pinned memory, in which kernels leave small outputs themselves. That saves a call its
// downloads, each of which takes microseconds however little it moves.
class Mailbox {
 public:
  explicit Mailbox(Accelerator& device);

  void clear();
  // Where kernels are to write the host's array. Null for an input, if there is no room, and for
  // soft output, whose scattered values would each cross the link alone.
  template <class T>
  T* take(std::span<T> host) {
    if constexpr (std::is_const_v<T> || std::is_floating_point_v<T>) {
      return nullptr;
    } else {
      return static_cast<T*>(take_bytes(host.data(), host.size_bytes()));
    }
  }
  // Fills the host's arrays. The device must be done with them.
  void deliver() const;

 private:
  struct Letter {
    void* host;
    const void* pinned;
    std::size_t bytes;
  };

  void* take_bytes(void* host, std::size_t bytes);

  // Null if the device's kernels cannot reach pinned memory.
  std::shared_ptr<void> memory_;
  std::size_t used_ = 0;
  std::vector<Letter> letters_;
};

}  // namespace parifold
