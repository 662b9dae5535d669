// The engine's rounds, rings and transfers, on a pretend device with pretend kernels.
#include "runtime/engine.hpp"

#include <gmock/gmock.h>

#include <array>
#include <list>

#include "pretend_kernels.hpp"

namespace parifold::test {
namespace {

enum class KernelKind : std::uint8_t { at_once, streamed, blocks };

const auto kEveryKind =
    testing::Values(KernelKind::at_once, KernelKind::streamed, KernelKind::blocks);

// An engine with one kernel. Unless that takes blocks, the code only gives the frames their size.
struct PretendDecoder {
  PretendDecoder(KernelKind kind, std::size_t memory, bool reaches_pinned = false,
                 const char* name = "lte:tbs=20000,g=30000,qm=2", std::size_t most_frames = 1)
      : code(Code::parse(name)),
        layout(kind == KernelKind::blocks ? model_of(code).layout() : nullptr),
        device(std::make_shared<LazyDevice>(memory, reaches_pinned)),
        engine(device, threads, most_frames) {
    if (kind == KernelKind::at_once) kernel = std::make_unique<CopyAtOnce>();
    if (kind == KernelKind::streamed)
      kernel = std::make_unique<CopyInLanes>(*device, plan_of(1, 1), 3);
    if (kind == KernelKind::blocks) kernel = std::make_unique<CopyBlocks>(code, 100);
  }

  void decode(std::span<CheckedJob> jobs) {
    engine.begin(jobs);
    while (engine.has_rounds_to_launch()) engine.launch_next();
    engine.wait();
  }
  void decode(const PretendCall& call) {
    CheckedJob job{kernel.get(), layout, call.batch};
    decode({&job, 1});
  }
  void expect_right(const PretendCall& call) {
    decode(call);
    EXPECT_EQ(call.frames_wrong(), 0);
  }
  PretendCall soft_call(std::size_t frames) const { return {frames, code.sent(), code.n(), 0}; }
  PretendCall hard_call(std::size_t frames) const { return {frames, code.sent(), 0, code.k() / 8}; }

  Code code;
  const FrameLayout* layout;
  std::shared_ptr<LazyDevice> device;
  std::unique_ptr<Kernel> kernel;
  ThreadPool threads{2};
  Engine engine;
};

// The parameter is whether the device's kernels reach pinned memory.
using Transfers = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(, Transfers, testing::Bool());

TEST_P(Transfers, MoveEveryFrameOfAMatrixInLittleOrMuchMemory) {
  for (const KernelKind kind : {KernelKind::at_once, KernelKind::streamed}) {
    for (const std::size_t room_for_frames : {2, 5, 1000}) {
      PretendDecoder decoder(kind, room_for_frames * kMebibyte, GetParam());
      if (room_for_frames == 5) decoder.device->arrays_are = Residence::pinned;
      for (const std::size_t frames : {1, 101, 2, 17})
        decoder.expect_right({frames, kMebibyte / sizeof(float), 1, sizeof(float)});
    }
  }
}

// The pinned memory that kernels write to holds the bits of 8192 such frames.
TEST_P(Transfers, DownloadOnlyWhatAKernelCannotLeaveInPinnedMemory) {
  PretendDecoder decoder(KernelKind::at_once, 1 << 30, GetParam());
  for (const std::size_t frames : {1, 8193, 8192}) {
    const std::size_t before = decoder.device->copies();
    decoder.expect_right({frames, 1, 0, sizeof(float)});
    EXPECT_EQ(decoder.device->copies() - before, GetParam() && frames <= 8192 ? 1 : 2) << frames;
  }
}

TEST_P(Transfers, UploadTheTablesOfARoundWithItsInput) {
  PretendDecoder decoder(KernelKind::blocks, 1 << 30, GetParam(), "lte-turbo:k=40");
  decoder.expect_right(decoder.hard_call(1));
  EXPECT_EQ(decoder.device->copies(), GetParam() ? 1 : 2);
}

// With fewer frames, arrays that travelled alone travel together, and then not at all.
TEST_P(Transfers, AllocateNothingForASmallerCall) {
  for (const KernelKind kind : {KernelKind::at_once, KernelKind::blocks}) {
    PretendDecoder decoder(kind, 1 << 30, GetParam(), "lte-turbo:k=6144,e=6400", 0);
    decoder.expect_right(decoder.hard_call(600));
    const std::size_t allocations = decoder.device->allocations();
    for (const std::size_t frames : {500, 60, 2, 1})
      decoder.expect_right(decoder.hard_call(frames));
    EXPECT_EQ(decoder.device->allocations(), allocations);
  }
}

// The jobs have arrays that travel together and arrays that travel alone, in many rounds.
TEST_P(Transfers, CutJobsIntoRounds) {
  const std::array codes = {Code::parse("lte-turbo:k=40"),
                            Code::parse("lte:tbs=20000,g=30000,qm=2"),
                            Code::parse("lte-turbo:k=512,e=700")};
  for (const std::size_t most_frames : {0, 1, 7}) {
    PretendDecoder decoder(KernelKind::blocks, 1 << 30, GetParam(), "lte-turbo:k=40", most_frames);
    CopyBlocks kernel(codes.front(), 2);
    for (const std::size_t frames : {1, 45, 3}) {
      std::list<PretendCall> calls;
      std::vector<CheckedJob> jobs;
      for (std::size_t i = 0; i < 2 * codes.size(); ++i) {
        const Code& code = codes[i % codes.size()];
        jobs.push_back({&kernel, model_of(code).layout(),
                        calls.emplace_back(frames, code.sent(), code.n(), code.k() / 8).batch});
      }
      decoder.decode(jobs);
      for (const PretendCall& call : calls) EXPECT_EQ(call.frames_wrong(), 0);
    }
  }
}

class FailingLate : public CopyAtOnce {
 public:
  void decode(Queue queue, const Batch& batch) override {
    if (++launches_ == 3) throw DeviceError("cannot launch");
    CopyAtOnce::decode(queue, batch);
  }

 private:
  int launches_ = 0;
};

TEST_P(Transfers, EndWithALaunchThatFails) {
  PretendDecoder decoder(KernelKind::at_once, 1 << 30, GetParam());
  decoder.kernel = std::make_unique<FailingLate>();
  const PretendCall call(4, 2 * kMebibyte, 1, sizeof(float));
  EXPECT_THROW(decoder.decode(call), DeviceError);
  EXPECT_TRUE(decoder.device->is_idle());
}

using EveryKindOfKernel = testing::TestWithParam<KernelKind>;
INSTANTIATE_TEST_SUITE_P(, EveryKindOfKernel, kEveryKind);

// The device fails at each of a call's steps in turn, and goes on failing while the call cleans up.
template <class Failure>
void expect_every_failure_to_end_the_work(PretendDecoder& decoder) {
  for (std::size_t step = 0;; ++step) {
    const PretendCall call = decoder.soft_call(9);
    decoder.device->fail_after(step, [] { throw Failure("the device has failed"); });
    try {
      decoder.decode(call);
      EXPECT_GT(step, 10);
      return decoder.device->recover();
    } catch (const Failure&) {
      ASSERT_TRUE(decoder.device->is_idle()) << "step " << step;
    }
    decoder.device->recover();
    decoder.expect_right(decoder.soft_call(9));
  }
}

TEST_P(EveryKindOfKernel, StopsWhenItsDeviceFailsAndThenRecovers) {
  // So few frames fit that the transfers take turns with the decoding.
  PretendDecoder decoder(GetParam(), GetParam() == KernelKind::blocks ? 16 * kMebibyte : 900'000);
  expect_every_failure_to_end_the_work<DeviceError>(decoder);
  expect_every_failure_to_end_the_work<std::runtime_error>(decoder);
}

TEST_P(EveryKindOfKernel, StopsPartWayWhenAskedToAndThenRecovers) {
  PretendDecoder decoder(GetParam(), 1 << 30);
  const PretendCall call = decoder.soft_call(60);
  CheckedJob job{decoder.kernel.get(), decoder.layout, call.batch};
  decoder.engine.begin({&job, 1});
  int times = 0;
  const auto launch_all = [&] {
    while (decoder.engine.has_rounds_to_launch()) {
      decoder.engine.launch_next([&] {
        if (++times == 3) throw std::runtime_error("interrupted");
      });
    }
  };
  EXPECT_THROW(launch_all(), std::runtime_error);
  EXPECT_TRUE(decoder.device->is_idle());
  EXPECT_GT(call.frames_wrong(), 0);
  decoder.expect_right(decoder.soft_call(9));
}

TEST_P(EveryKindOfKernel, FailsWithoutRoomForOneFrameAndThenRecovers) {
  PretendDecoder decoder(GetParam(), 16 * kMebibyte);
  {
    const auto taken = decoder.device->allocate(decoder.device->free_bytes() - decoder.code.sent(),
                                                Memory::device);
    const PretendCall call = decoder.soft_call(3);
    EXPECT_THROW(decoder.decode(call), DeviceError);
  }
  decoder.expect_right(decoder.soft_call(3));
}

TEST(StreamedKernel, TakesFewerLanesInLessMemoryAndThenSaysWhatItNeeds) {
  const LdpcPlan plan = plan_of(1 << 16, 1 << 18);
  LazyDevice device(64 * kMebibyte);
  CopyInLanes kernel(device, plan, 0);
  EXPECT_EQ(kernel.frames_in_flight(), 64);

  const auto half = device.allocate(32 * kMebibyte, Memory::device);
  EXPECT_EQ(kernel.begin(*device.make_queue(), 1000), 32);

  LazyDevice small(2 * kMebibyte);
  EXPECT_THAT([&] { CopyInLanes(small, plan, 0); },
              testing::ThrowsMessage<DeviceError>(
                  testing::HasSubstr("needs 3 MB of device memory, and 1 MB is free")));
}

}  // namespace
}  // namespace parifold::test
