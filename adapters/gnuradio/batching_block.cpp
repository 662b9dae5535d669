#include "batching_block.hpp"

#include <gnuradio/block_detail.h>
#include <gnuradio/buffer.h>
#include <gnuradio/buffer_reader.h>

#include <algorithm>
#include <cstring>
#include <parifold/error.hpp>
#include <utility>

namespace parifold::radio {

BatchingBlock::BatchingBlock(const std::string& name, std::size_t item_bytes, double max_latency)
    : gr::block(name, gr::io_signature::make(1, 1, static_cast<int>(item_bytes)),
                gr::io_signature::make(1, 1, 1)),
      item_bytes_(item_bytes) {
  if (!(max_latency >= 0 && max_latency <= 3600))
    throw InputError(
        fmt::format("max_latency must be from 0 to 3600 seconds, not {}", max_latency));
  max_latency_ = std::chrono::round<Clock::duration>(std::chrono::duration<double>(max_latency));
  set_tag_propagation_policy(TPP_DONT);
  message_port_register_out(port_);
}

void BatchingBlock::set_batch(Buffer memory, std::size_t unit) {
  batch_ = std::move(memory);
  unit_bytes_ = unit * item_bytes_;
  // GNU Radio sizes the input's buffer from this rate. A buffer that holds a batch lets the blocks
  // upstream go on while this one decodes.
  constexpr std::size_t kMostBuffered = std::size_t{1} << 19;
  set_relative_rate(1, std::min(batch_.size() / item_bytes_, kMostBuffered));
}

// A flowgraph also starts again after each change to it, and the stream then goes on.
bool BatchingBlock::start() {
  if (std::exchange(has_ended_, false)) gathered_ = decoded_items_ = 0;
  return true;
}

bool BatchingBlock::input_is_over() {
  const gr::buffer_reader_sptr reader = detail()->input(0);
  const gr::thread::scoped_lock lock(*reader->mutex());
  return reader->done() && reader->items_available() == 0;
}

bool BatchingBlock::batch_is_due() const {
  return has_a_unit() && (gathered_ == batch_.size() || Clock::now() >= deadline_);
}

// The scheduler ends a block that asks for input after the input has ended. So the block asks only
// when it has nothing else to do. During a pause, the scheduler's timer ends at the deadline.
void BatchingBlock::forecast(int /*room*/, gr_vector_int& required) {
  constexpr std::int64_t kLongestWaitMs = 250;
  const std::int64_t left =
      has_a_unit() ? std::chrono::ceil<std::chrono::milliseconds>(deadline_ - Clock::now()).count()
                   : kLongestWaitMs;
  set_blkd_input_timer_value(std::clamp<std::int64_t>(left, 0, kLongestWaitMs));
  required[0] =
      batch_is_due() || written_ < output_.size() || has_ended_ || input_is_over() ? 0 : 1;
}

void BatchingBlock::take_input(const void* items, int available) {
  const std::size_t bytes = std::min(available * item_bytes_, batch_.size() - gathered_);
  if (!has_a_unit()) deadline_ = Clock::now() + max_latency_;
  std::memcpy(batch_.as<std::byte>().data() + gathered_, items, bytes);
  gathered_ += bytes;
  consume_each(static_cast<int>(bytes / item_bytes_));
}

void BatchingBlock::decode_batch() {
  const std::span<std::byte> memory = batch_.as<std::byte>();
  const std::size_t whole = gathered_ / unit_bytes_ * unit_bytes_;
  decode(memory.first(whole), decoded_items_, output_);
  decoded_items_ += whole / item_bytes_;
  gathered_ -= whole;
  std::memmove(memory.data(), memory.data() + whole, gathered_);
}

int BatchingBlock::write_output(void* to, int room) {
  const std::size_t count = std::min<std::size_t>(room, output_.size() - written_);
  std::copy_n(output_.data() + written_, count, static_cast<std::uint8_t*>(to));
  for (; !tags_.empty() && tags_.front().first < written_ + count; tags_.pop_front()) {
    const auto& [offset, outcome] = tags_.front();
    const pmt::pmt_t source = alias_pmt();
    for (pmt::pmt_t rest = outcome; !pmt::is_null(rest); rest = pmt::cdr(rest))
      add_item_tag(0, nitems_written(0) + offset - written_, pmt::caar(rest), pmt::cdar(rest),
                   source);
  }
  written_ += count;
  return static_cast<int>(count);
}

int BatchingBlock::general_work(int room, gr_vector_int& available,
                                gr_vector_const_void_star& inputs, gr_vector_void_star& outputs) {
  if (written_ == output_.size()) {
    if (has_ended_) return WORK_DONE;
    output_.clear();
    written_ = 0;
    take_input(inputs[0], available[0]);
    const bool is_over = input_is_over();
    // An exception would end only this block's thread, and the flowgraph would then hang.
    try {
      if (batch_is_due() || (is_over && has_a_unit())) {
        decode_batch();
      } else if (is_over) {
        has_ended_ = true;
        warn_of_a_cut_frame(gathered_ / item_bytes_);
        finish(output_);
      }
    } catch (const std::exception& error) {
      d_logger->d_logger->error(error.what());
      has_ended_ = true;
    }
  }
  return write_output(outputs[0], room);
}

void BatchingBlock::report(const pmt::pmt_t& outcome, bool ok) {
  ++frames_;
  failed_ += ok ? 0 : 1;
  message_port_pub(port_, outcome);
}

// GNU Radio 3.10's own logging functions do not compile as C++20, so this calls spdlog's.
void BatchingBlock::warn(const std::string& message) { d_logger->d_logger->warn(message); }

void BatchingBlock::warn_of_a_cut_frame(std::uint64_t items) {
  if (items != 0) warn(fmt::format("the input ends inside a frame, after {} of its items", items));
}

}  // namespace parifold::radio
