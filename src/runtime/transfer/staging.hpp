#pragma once

#include <array>
#include <memory>

#include "backends/gpu/accelerator.hpp"
#include "runtime/transfer/mailbox.hpp"

namespace parifold {

// A ring in device memory for those arrays of a batch that are in host memory.
class Staging {
 public:
  explicit Staging(Accelerator& device) : device_(device) {}

  // Finds out which of the caller's arrays are in host memory.
  void adopt(const Batch& batch);
  // Gives `mailbox` those outputs that it has room for. They then need no staging.
  void divert_outputs(Mailbox& mailbox);
  // Of the arrays to stage; 0 if there are none.
  std::size_t frame_bytes() const { return frame_bytes_; }

  // Makes a ring of `frames`, a power of two, or a smaller one if memory is short. Returns its
  // size.
  std::size_t make_ring(std::size_t frames);

  // The batch as kernels see it.
  const Batch& view() const { return view_; }

  void upload(Queue queue, std::size_t first, std::size_t count) const;
  void download(Queue queue, std::size_t first, std::size_t count) const;

 private:
  struct StagedArray {
    // Null if the array needs no staging.
    std::byte* host = nullptr;
    std::byte* device = nullptr;
    std::size_t frame_bytes = 0;
    bool is_input = false;
  };

  std::size_t ring_bytes(std::size_t frames) const;
  void transfer(Queue queue, bool inputs, std::size_t first, std::size_t count) const;

  Accelerator& device_;
  Batch view_;
  std::array<StagedArray, Batch::kArrays> arrays_;
  std::size_t frame_bytes_ = 0;
  std::size_t ring_frames_ = 0;
  std::shared_ptr<void> memory_;
  std::size_t memory_bytes_ = 0;
};

}  // namespace parifold
