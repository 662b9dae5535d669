#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <list>
#include <vector>

#include "backends/device.hpp"
#include "backends/gpu/frames/frame_kernels.hpp"
#include "backends/keys/key_kernels.hpp"
#include "parifold/error.hpp"

namespace parifold::test {

// A pretend GPU that puts off all work for as long as the ordering rules allow. A missing wait then
// shows as wrong data.
class LazyDevice : public Device {
 public:
  explicit LazyDevice(std::size_t memory, bool reaches_pinned = false)
      : free_(memory), reaches_pinned_(reaches_pinned) {}

  // Where it takes every array of a caller to be.
  Residence arrays_are = Residence::pageable;

  std::size_t copies() const { return copies_; }
  std::size_t allocations() const { return blocks_.size(); }
  bool is_idle() const {
    return std::ranges::all_of(lines_, [](const Line& line) { return line.waiting.empty(); });
  }

  // After this many more calls that use a queue or an event, every such call ends in `fail`.
  void fail_after(std::size_t calls, std::function<void()> fail) {
    calls_left_ = calls;
    fail_ = std::move(fail);
  }
  void recover() { fail_ = nullptr; }

  std::size_t free_bytes() override { return free_; }
  Residence residence_of(const void* /*pointer*/) override { return arrays_are; }
  bool reads_round_tables() const override { return true; }
  bool kernels_reach_pinned() const override { return reaches_pinned_; }
  std::unique_ptr<KeyKernels> make_key_kernels(ThreadPool& /*threads*/) override { return nullptr; }
  std::unique_ptr<FrameKernels> make_frame_kernels() override { return nullptr; }

  std::shared_ptr<void> allocate(std::size_t bytes, Memory memory) override {
    const std::size_t taken = memory == Memory::device ? bytes : 0;
    if (taken > free_) throw DeviceError("out of memory");
    free_ -= taken;
    return {blocks_.emplace_back(bytes).data(), [this, taken](void*) { free_ += taken; }};
  }
  std::shared_ptr<Queue> make_queue() override {
    return std::make_shared<Queue>(Queue{&lines_.emplace_back()});
  }
  std::shared_ptr<Event> make_event() override {
    return std::make_shared<Event>(Event{&marks_.emplace_back()});
  }

  static void post(Queue queue, std::function<void()> work) {
    line(queue).waiting.push_back(std::move(work));
  }
  void copy(Queue queue, void* to, const void* from, std::size_t bytes) override {
    count_call();
    ++copies_;
    post(queue, [=] { std::memcpy(to, from, bytes); });
  }
  void clear(Queue queue, void* memory, std::size_t bytes) override {
    post(queue, [=] { std::memset(memory, 0, bytes); });
  }
  void record(Queue queue, Event event) override {
    count_call();
    mark(event) = end_of(queue);
  }
  void hold_until(Queue queue, Event event) override {
    count_call();
    post(queue, [until = mark(event)] { until.reach(); });
  }
  // Now and then the device gets on by itself.
  bool reached(Event event) override {
    if (++questions_ % 3 == 0) wait(event);
    return mark(event).line->done >= mark(event).position;
  }
  void wait(Event event) override {
    count_call();
    mark(event).reach();
  }
  // Even when it reports a failure, the queue has stopped.
  void finish(Queue queue) override {
    end_of(queue).reach();
    count_call();
  }
  void copy_now(void* to, const void* from, std::size_t bytes) override {
    if (bytes != 0) std::memcpy(to, from, bytes);
  }

 private:
  struct Line {
    std::deque<std::function<void()>> waiting;
    std::size_t done = 0;
  };
  struct Mark {
    Line* line = nullptr;
    std::size_t position = 0;

    void reach() const {
      while (line->done < position) {
        line->waiting.front()();
        line->waiting.pop_front();
        ++line->done;
      }
    }
  };

  static Line& line(Queue queue) { return *static_cast<Line*>(queue.handle); }
  static Mark& mark(Event event) { return *static_cast<Mark*>(event.handle); }
  static Mark end_of(Queue queue) {
    return {&line(queue), line(queue).done + line(queue).waiting.size()};
  }

  void count_call() {
    if (!fail_) return;
    if (calls_left_ == 0) fail_();
    --calls_left_;
  }

  std::function<void()> fail_;
  std::size_t calls_left_ = 0;
  std::size_t free_;
  bool reaches_pinned_;
  std::size_t copies_ = 0;
  std::size_t questions_ = 0;
  std::list<std::vector<std::byte>> blocks_;
  std::list<Line> lines_;
  std::list<Mark> marks_;
};

}  // namespace parifold::test
