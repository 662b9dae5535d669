// The batching and transfers that GPU back ends share, on a pretend device that puts off all work
// for as long as the ordering rules allow. A missing wait then shows as wrong data.
#include "runtime/transfer/gpu_engine.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <functional>
#include <list>

#include "backends/gpu/lane_budget.hpp"
#include "backends/gpu/simulation/simulation_kernels.hpp"
#include "codes/code_access.hpp"
#include "parifold/code.hpp"
#include "parifold/error.hpp"

namespace parifold::test {
namespace {

class LazyDevice : public Accelerator {
 public:
  explicit LazyDevice(std::size_t memory, bool reaches_pinned = false)
      : free_(memory), reaches_pinned_(reaches_pinned) {}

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
  bool holds(const void* /*pointer*/) override { return false; }
  bool kernels_reach_pinned() const override { return reaches_pinned_; }
  std::unique_ptr<SimulationKernels> make_simulation_kernels() override { return nullptr; }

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
    std::memcpy(to, from, bytes);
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

// The pretend decoding: a frame's first value is copied to the start of each output.
void copy_frame(const Batch& batch, std::size_t frame) {
  if (batch.soft) std::memcpy(batch.soft[frame], batch.input[frame], sizeof(float));
  if (batch.bits) std::memcpy(batch.bits[frame], batch.input[frame], sizeof(float));
}

// A batch and its arrays. An output of size 0 is absent.
struct PretendCall {
  PretendCall(std::size_t frames, std::size_t input_floats, std::size_t soft_floats,
              std::size_t bit_bytes)
      : input(frames * input_floats), soft(frames * soft_floats), bits(frames * bit_bytes) {
    batch.frames = frames;
    batch.input = {std::as_bytes(std::span(input)).data(), input_floats * sizeof(float)};
    if (soft_floats != 0) batch.soft = {soft.data(), soft_floats};
    if (bit_bytes != 0) batch.bits = {bits.data(), bit_bytes};
    batch.selection.is_message = true;
    // So that what an earlier call left behind cannot pass.
    static std::size_t frames_so_far = 0;
    for (std::size_t frame = 0; frame < frames; ++frame)
      input[frame * input_floats] = static_cast<float>(++frames_so_far);
  }

  std::size_t frames_wrong() const {
    std::size_t wrong = 0;
    for (std::size_t frame = 0; frame < batch.frames; ++frame) {
      const auto differs = [&](const auto& output) {
        return output && std::memcmp(static_cast<const void*>(output[frame]), batch.input[frame],
                                     sizeof(float)) != 0;
      };
      wrong += differs(batch.soft) || differs(batch.bits) ? 1 : 0;
    }
    return wrong;
  }

  std::vector<float> input;
  std::vector<float> soft;
  std::vector<std::uint8_t> bits;
  Batch batch;
};

class CopyAtOnce : public OneShotKernel {
 public:
  std::string name() const override { return "at once"; }
  std::size_t frames_in_flight() const override { return 1; }
  void launch(Queue queue, const Batch& batch) override {
    LazyDevice::post(queue, [batch] {
      for (std::size_t frame = 0; frame < batch.frames; ++frame) copy_frame(batch, frame);
    });
  }
};

// Most frames take a step or two, and a few take longer than the ring lasts.
class CopyInSlots : public LaneKernel {
 public:
  std::string name() const override { return "in slots"; }
  std::size_t frames_in_flight() const override { return kSlots; }
  const std::uint64_t* progress() const override { return &progress_; }

  std::size_t begin(Queue queue, std::size_t frames) override {
    LazyDevice::post(queue, [this] {
      slots_.clear();
      next_ = 0;
    });
    return std::min(frames, kSlots);
  }

  void step(Queue queue, const Batch& batch, std::size_t available) override {
    LazyDevice::post(queue, [this, batch, available] {
      for (Slot& slot : slots_) {
        if (--slot.steps_left == 0) copy_frame(batch, slot.frame);
      }
      std::erase_if(slots_, [](const Slot& slot) { return slot.steps_left == 0; });
      for (; slots_.size() < kSlots && next_ < available; ++next_) {
        slots_.push_back({next_, next_ % 37 == 5 ? 60 : 1 + next_ % 2});
      }
      progress_ = slots_.empty() ? next_ : slots_.front().frame;
    });
  }

 private:
  static constexpr std::size_t kSlots = 3;
  struct Slot {
    std::size_t frame;
    std::size_t steps_left;
  };
  std::vector<Slot> slots_;
  std::size_t next_ = 0;
  std::uint64_t progress_ = 0;
};

template <class Kernel>
void expect_every_frame_in_order(bool reaches_pinned) {
  constexpr std::size_t kFrameFloats = 1 << 18;
  constexpr std::size_t kFrameBytes = kFrameFloats * sizeof(float);
  for (const std::size_t room_for_frames : {2, 5, 1000}) {
    const auto engine =
        make_gpu_engine(std::make_shared<LazyDevice>(room_for_frames * kFrameBytes, reaches_pinned),
                        std::make_unique<Kernel>());
    for (const std::size_t frames : {1, 101, 2, 17}) {
      const PretendCall call(frames, kFrameFloats, 1, sizeof(float));
      engine->decode(call.batch);
      EXPECT_EQ(call.frames_wrong(), 0) << "room for " << room_for_frames;
    }
  }
}

// The parameter is whether the device's kernels reach pinned memory.
using GpuTransfers = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(, GpuTransfers, testing::Bool());

TEST_P(GpuTransfers, MoveChunksThroughAOneShotKernel) {
  expect_every_frame_in_order<CopyAtOnce>(GetParam());
}
TEST_P(GpuTransfers, FeedAndDrainASlotKernel) {
  expect_every_frame_in_order<CopyInSlots>(GetParam());
}

// The mailbox holds the bits of 8192 such frames.
TEST_P(GpuTransfers, DownloadOnlyWhatAOneShotKernelCannotLeaveInPinnedMemory) {
  const auto device = std::make_shared<LazyDevice>(1 << 30, GetParam());
  const auto engine = make_gpu_engine(device, std::make_unique<CopyAtOnce>());
  for (const std::size_t frames : {1, 8193, 8192}) {
    const PretendCall call(frames, 1, 0, sizeof(float));
    const std::size_t before = device->copies();
    engine->decode(call.batch);
    EXPECT_EQ(call.frames_wrong(), 0);
    EXPECT_EQ(device->copies() - before, GetParam() && frames <= 8192 ? 1 : 2) << frames;
  }
}

// Without their bits, twice as many of these frames would fit in a chunk.
TEST_P(GpuTransfers, AllocateNothingForFewerFramesOfAOneShotKernel) {
  const auto device = std::make_shared<LazyDevice>(1 << 30, GetParam());
  const auto engine = make_gpu_engine(device, std::make_unique<CopyAtOnce>());
  engine->decode(PretendCall(600, 1 << 14, 0, 64).batch);
  const std::size_t allocations = device->allocations();
  engine->decode(PretendCall(500, 1 << 14, 0, 64).batch);
  EXPECT_EQ(device->allocations(), allocations);
}

class FailingLate : public CopyAtOnce {
 public:
  void launch(Queue queue, const Batch& batch) override {
    if (++launches_ == 3) throw DeviceError("cannot launch");
    CopyAtOnce::launch(queue, batch);
  }

 private:
  int launches_ = 0;
};

TEST_P(GpuTransfers, EndWithACallThatFails) {
  const auto device = std::make_shared<LazyDevice>(1 << 30, GetParam());
  const auto engine = make_gpu_engine(device, std::make_unique<FailingLate>());
  const PretendCall call(4, 1 << 20, 1, sizeof(float));
  EXPECT_THROW(engine->decode(call.batch), DeviceError);
  EXPECT_TRUE(device->is_idle());
}

class CopyRounds : public RoundKernel {
 public:
  explicit CopyRounds(std::size_t frames_in_flight = 2) : frames_in_flight_(frames_in_flight) {}

  std::string name() const override { return "rounds"; }
  std::size_t frames_in_flight() const override { return frames_in_flight_; }
  std::size_t most_variables() const override { return turbo::variables(turbo::kLargestBlock); }
  std::size_t workspace_bytes_for(const CallLimits& /*limits*/) const override { return 0; }
  BlockGroup group_for(const CodeBlock& block, bool soft) override {
    return {.tables = block.interleaver.data(), .soft = soft};
  }
  void form_ctas(std::span<BlockGroup> /*groups*/, Round& /*round*/) const override {}
  void launch(Queue queue, const Round& round, const RoundOnHost& /*tables*/) override {
    LazyDevice::post(queue, [round] {
      std::size_t slots = 0;
      for (const BlockGroup& group : std::span(round.groups, round.group_count))
        slots += group.blocks;
      EXPECT_EQ(slots, round.blocks);
      for (const RoundJob& job : std::span(round.jobs, round.job_count)) {
        for (std::size_t frame = 0; frame < job.batch.frames; ++frame) copy_frame(job.batch, frame);
      }
    });
  }

 private:
  std::size_t frames_in_flight_;
};

// The jobs have arrays that travel together and arrays that travel alone, in many rounds.
TEST_P(GpuTransfers, CutJobsIntoRounds) {
  const std::array codes = {Code::parse("lte-turbo:k=40"),
                            Code::parse("lte:tbs=20000,g=30000,qm=2"),
                            Code::parse("lte-turbo:k=512,e=700")};
  for (const std::size_t most_frames : {0, 1, 7}) {
    const auto engine = make_gpu_engine(std::make_shared<LazyDevice>(1 << 30, GetParam()),
                                        std::make_unique<CopyRounds>(), most_frames);
    for (const std::size_t frames : {1, 45, 0, 3}) {
      std::list<PretendCall> calls;
      std::vector<BlockJob> jobs;
      for (std::size_t i = 0; i < 2 * codes.size(); ++i) {
        const Code& code = codes[i % codes.size()];
        jobs.push_back({model_of(code).layout(),
                        calls.emplace_back(frames, code.sent(), code.n(), code.k() / 8).batch});
      }
      engine->decode(jobs);
      for (const PretendCall& call : calls) EXPECT_EQ(call.frames_wrong(), 0);
    }
  }
}

void expect_right_bits(JobEngine& engine, const Code& code, std::size_t frames) {
  const PretendCall call(frames, code.sent(), 0, code.k() / 8);
  const BlockJob job{model_of(code).layout(), call.batch};
  engine.decode({&job, 1});
  EXPECT_EQ(call.frames_wrong(), 0);
}

TEST_P(GpuTransfers, DownloadOnlyWhatARoundCannotLeaveInPinnedMemory) {
  const auto device = std::make_shared<LazyDevice>(1 << 30, GetParam());
  const auto engine = make_gpu_engine(device, std::make_unique<CopyRounds>(), 0);
  expect_right_bits(*engine, Code::parse("lte-turbo:k=40"), 1);
  EXPECT_EQ(device->copies(), GetParam() ? 1 : 2);
}

// With fewer frames, arrays that travelled alone travel together, and then by mailbox.
TEST_P(GpuTransfers, AllocateNothingForASmallerRound) {
  const Code code = Code::parse("lte-turbo:k=6144,e=6400");
  const auto device = std::make_shared<LazyDevice>(1 << 30, GetParam());
  const auto engine = make_gpu_engine(device, std::make_unique<CopyRounds>(100), 0);
  expect_right_bits(*engine, code, 100);
  const std::size_t allocations = device->allocations();
  for (const std::size_t frames : {60, 2, 1}) expect_right_bits(*engine, code, frames);
  EXPECT_EQ(device->allocations(), allocations);
}

constexpr std::size_t kMebibyte = 1 << 20;

// The device fails at each of a call's steps in turn, and goes on failing while the call cleans up.
// `decode` takes a batch of frames of `floats` values.
template <class Failure, class Decode>
void expect_every_failure_to_end_the_work(LazyDevice& device, std::size_t floats,
                                          std::size_t soft_floats, Decode decode) {
  for (std::size_t step = 0;; ++step) {
    const PretendCall call(5, floats, soft_floats, 0);
    device.fail_after(step, [] { throw Failure("the device has failed"); });
    try {
      decode(call.batch);
      EXPECT_GT(step, 10);
      return;
    } catch (const Failure&) {
      ASSERT_TRUE(device.is_idle()) << "step " << step;
    }
    device.recover();
    const PretendCall next(5, floats, soft_floats, 0);
    decode(next.batch);
    ASSERT_EQ(next.frames_wrong(), 0) << "step " << step;
  }
}

template <class Failure>
class FailedGpuCall : public testing::Test {
 protected:
  // Two frames fill the device, so that the transfers take turns with the decoding.
  template <class Kernel>
  void expect_it_of_a_batch() {
    constexpr std::size_t kFloats = 1 << 14;
    const auto device = std::make_shared<LazyDevice>(3 * kFloats * sizeof(float));
    const auto engine = make_gpu_engine(device, std::make_unique<Kernel>());
    expect_every_failure_to_end_the_work<Failure>(
        *device, kFloats, 1, [&](const Batch& batch) { engine->decode(batch); });
  }
};
using Failures = testing::Types<DeviceError, std::runtime_error>;
TYPED_TEST_SUITE(FailedGpuCall, Failures, );

TYPED_TEST(FailedGpuCall, EndsTheWorkOfAOneShotKernel) {
  this->template expect_it_of_a_batch<CopyAtOnce>();
}

TYPED_TEST(FailedGpuCall, EndsTheWorkOfASlotKernel) {
  this->template expect_it_of_a_batch<CopyInSlots>();
}

TYPED_TEST(FailedGpuCall, EndsTheWorkOfEveryRound) {
  const Code code = Code::parse("lte:tbs=20000,g=30000,qm=2");
  const auto device = std::make_shared<LazyDevice>(64 * kMebibyte);
  const auto engine = make_gpu_engine(device, std::make_unique<CopyRounds>(), 1);
  expect_every_failure_to_end_the_work<TypeParam>(
      *device, code.sent(), code.n(), [&](const Batch& batch) {
        const BlockJob job{model_of(code).layout(), batch};
        engine->decode({&job, 1});
      });
}

// `decode` takes a batch of three frames, each of `floats` values. It fails while others hold the
// device's memory, and works again once they have let go.
template <class Decode>
void expect_an_error_and_recovery(LazyDevice& device, std::size_t floats, std::size_t soft_floats,
                                  Decode decode) {
  const PretendCall call(3, floats, soft_floats, 0);
  {
    const auto taken = device.allocate(device.free_bytes() - floats, Memory::device);
    EXPECT_THROW(decode(call.batch), DeviceError);
  }
  decode(call.batch);
  EXPECT_EQ(call.frames_wrong(), 0);
}

template <class Kernel>
void expect_an_error_without_room_for_a_frame() {
  const auto device = std::make_shared<LazyDevice>(kMebibyte);
  const auto engine = make_gpu_engine(device, std::make_unique<Kernel>());
  expect_an_error_and_recovery(*device, 1 << 16, 1,
                               [&](const Batch& batch) { engine->decode(batch); });
}

TEST(GpuEngine, FailsWithoutRoomForOneFrameAndThenRecovers) {
  expect_an_error_without_room_for_a_frame<CopyAtOnce>();
  expect_an_error_without_room_for_a_frame<CopyInSlots>();
}

TEST(GpuEngine, FailsWithoutRoomForARoundAndThenRecovers) {
  const Code code = Code::parse("lte:tbs=20000,g=30000,qm=2");
  const auto device = std::make_shared<LazyDevice>(16 * kMebibyte);
  const auto engine = make_gpu_engine(device, std::make_unique<CopyRounds>(), 1);
  expect_an_error_and_recovery(*device, code.sent(), code.n(), [&](const Batch& batch) {
    const BlockJob job{model_of(code).layout(), batch};
    engine->decode({&job, 1});
  });
}

TEST(LaneBudget, ShrinksWithTheFreeMemoryAndThenSaysWhatItNeeds) {
  LdpcPlan plan;
  plan.n = 1 << 16;
  plan.edges = 1 << 18;
  LazyDevice device(64 * kMebibyte);
  LaneBudget budget(device, plan, {}, 0);
  Allocations memory(device);
  const auto lanes_for = [&](std::size_t frames) {
    return budget.lanes_for(frames, memory, [&](std::size_t slots) {
      memory.allocate<std::byte>(slots * (budget.posterior_bytes() + budget.message_bytes()));
    });
  };
  EXPECT_EQ(budget.most_lanes(), 64);

  const auto half = device.allocate(32 * kMebibyte, Memory::device);
  EXPECT_EQ(lanes_for(1000), 32);

  LazyDevice small(2 * kMebibyte);
  EXPECT_THAT([&] { LaneBudget(small, plan, {}, 0); },
              testing::ThrowsMessage<DeviceError>(
                  testing::HasSubstr("needs 3 MB of device memory, and 1 MB is free")));
}

}  // namespace
}  // namespace parifold::test
