// The part of a block that deals with GNU Radio's scheduler.
#pragma once

#include <gnuradio/block.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <parifold/buffer.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace parifold::radio {

// Gathers input into batches, and gives out the bytes that `decode` makes of each batch.
//
// A batch is decoded when it is full, when it has waited for `max_latency` seconds, or when the
// input ends.
class BatchingBlock : public gr::block {
 public:
  void forecast(int /*room*/, gr_vector_int& required) override;
  int general_work(int room, gr_vector_int& available, gr_vector_const_void_star& inputs,
                   gr_vector_void_star& outputs) override;
  bool start() override;

  // Any thread may read these two counts.
  std::uint64_t frames() const { return frames_; }
  std::uint64_t failed() const { return failed_; }

 protected:
  BatchingBlock(const std::string& name, std::size_t item_bytes, double max_latency);

  // Sets the memory of a batch. `decode` always gets a multiple of `unit` items.
  void set_batch(Buffer memory, std::size_t unit);
  // Appends the results for `items` to `bytes`, which is empty. `first` counts the earlier items.
  virtual void decode(std::span<const std::byte> items, std::uint64_t first,
                      std::vector<std::uint8_t>& bytes) = 0;
  // Appends what was held back until the end of the input.
  virtual void finish(std::vector<std::uint8_t>& /*bytes*/) {}

  // Counts a frame, and publishes its outcome, which is a dictionary.
  void report(const pmt::pmt_t& outcome, bool ok);
  // Puts each entry of `outcome` on the byte at `offset` in the current batch's output.
  void tag(const pmt::pmt_t& outcome, std::size_t offset) { tags_.emplace_back(offset, outcome); }
  void warn(const std::string& message);
  void warn_of_a_cut_frame(std::uint64_t items);

 private:
  using Clock = std::chrono::steady_clock;

  bool has_a_unit() const { return gathered_ >= unit_bytes_; }
  bool batch_is_due() const;
  bool input_is_over();
  void take_input(const void* items, int available);
  void decode_batch();
  int write_output(void* to, int room);

  std::size_t item_bytes_;
  Clock::duration max_latency_;
  pmt::pmt_t port_ = pmt::intern("outcomes");

  Buffer batch_;
  std::size_t unit_bytes_ = 1;
  // The bytes of `batch_` that hold input.
  std::size_t gathered_ = 0;
  Clock::time_point deadline_;
  std::uint64_t decoded_items_ = 0;

  std::vector<std::uint8_t> output_;
  // The bytes of `output_` that the next block already has.
  std::size_t written_ = 0;
  // The outcomes that are still to be tagged, after their offsets in `output_`.
  std::deque<std::pair<std::size_t, pmt::pmt_t>> tags_;
  bool has_ended_ = false;
  std::atomic<std::uint64_t> frames_ = 0;
  std::atomic<std::uint64_t> failed_ = 0;
};

}  // namespace parifold::radio
