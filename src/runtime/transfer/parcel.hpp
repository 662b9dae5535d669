#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backends/gpu/accelerator.hpp"
#include "runtime/transfer/mailbox.hpp"

namespace parifold {

// Device memory for any number of host arrays, and their transfers. Small arrays travel together
// through pinned memory, as a copy costs microseconds however little it moves.
//
// Ask for every address, then call `make_room`. If that had to allocate, the addresses are void:
// clear the parcel and ask again.
class Parcel {
 public:
  explicit Parcel(Accelerator& device) : device_(device), mailbox_(device) {}

  void clear();

  // `host` is read by `upload`.
  template <class T>
  const T* input(std::span<const T> host) {
    inputs_.count(host.size_bytes());
    return static_cast<const T*>(add(const_cast<T*>(host.data()), host.size_bytes(), inputs_));
  }
  // `host` is written by `collect`.
  template <class T>
  T* output(std::span<T> host) {
    outputs_.count(host.size_bytes());
    if (T* const direct = mailbox_.take(host)) return direct;
    return static_cast<T*>(add(host.data(), host.size_bytes(), outputs_));
  }
  template <class T>
  T* scratch(std::size_t count) {
    return static_cast<T*>(room_.take(count * sizeof(T)));
  }

  // Returns whether the addresses hold. The device must be done with the parcel.
  bool make_room();

  // Makes room ahead for up to `arrays` arrays each way, of these sizes in all.
  void reserve(std::size_t arrays, std::size_t input_bytes, std::size_t output_bytes,
               std::size_t scratch_bytes);

  void upload(Queue queue);
  // Follows the kernels. It does not block the host.
  void start_download(Queue queue);
  // Returns when the outputs are in the host's arrays.
  void collect(Queue queue);

 private:
  struct Arena {
    std::shared_ptr<void> memory;
    std::size_t size = 0;
    std::size_t used = 0;

    void* take(std::size_t bytes);
  };

  struct Array {
    void* host;
    void* device;
    std::size_t bytes;
  };

  // The arrays that go one way.
  struct Direction {
    std::vector<Array> large;
    std::vector<Array> small;
    // Where the small ones are on the device, and its image in pinned memory.
    Arena gathered;
    std::shared_ptr<void> pinned;
    // A smaller call must not allocate, and in that any of the arrays may be a small one.
    std::size_t arrays = 0;
    std::size_t most_gathered = 0;

    void count(std::size_t bytes);
    std::byte* image_of(const Array& array) const;
  };

  void* add(void* host, std::size_t bytes, Direction& direction);
  bool grow(Arena& arena, std::size_t needed);
  bool grow(Direction& direction);

  Accelerator& device_;
  Mailbox mailbox_;
  Direction inputs_;
  Direction outputs_;
  Arena room_;
};

}  // namespace parifold
