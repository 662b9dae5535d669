// Calls in flight on a pretend device, which fails at each step in turn.
#include "runtime/calls/call_queue.hpp"

#include <gtest/gtest.h>

#include <list>

#include "pretend_kernels.hpp"

namespace parifold::test {
namespace {

std::unique_ptr<MatrixKernel> make_copier(const KernelRequest& request) {
  if (request.plan.options.kernel == "at-once") return std::make_unique<CopyAtOnce>();
  return std::make_unique<CopyInLanes>(request.device, plan_of(1, 1), 3);
}

class PretendBackend : public Backend {
 public:
  PretendBackend()
      : Backend("pretend", {{.name = "at-once", .for_matrix = make_copier},
                            {.name = "in-lanes", .for_matrix = make_copier}}) {}

  std::vector<DeviceInfo> list_devices() const override { return {}; }
  std::shared_ptr<Device> open_device(int /*index*/) const override {
    return std::make_shared<LazyDevice>(1 << 30);
  }
  std::unique_ptr<StageRunner> make_stages(const KernelRequest& /*request*/) const override {
    return nullptr;
  }
};

class QueuedCalls : public testing::TestWithParam<const char*> {
 protected:
  QueuedCalls() {
    const DecoderOptions options{.threads = 2, .kernel = GetParam()};
    for (int index = 0; index < 2; ++index) {
      cards_.push_back(std::make_unique<Placement>(DeviceId{&backend_, index}, options));
      cards_.back()->choose_for_matrix(Plan(model_of(code_).ldpc(), options));
    }
  }

  LazyDevice& device(std::size_t card) { return static_cast<LazyDevice&>(*cards_[card]->device); }

  // Runs four calls, and returns how many have failed. Any other must be right.
  std::size_t failures_of_four_calls() {
    const auto queue = std::make_shared<CallQueue>(cards_, 1);
    std::list<PretendCall> calls;
    std::vector<Ticket> tickets;
    std::vector<bool> told_of_failure;
    for (std::size_t turn = 0; tickets.size() < 4;) {
      SharedCall& call = queue->next_call();
      call.add(code_, {.batch = calls.emplace_back(6, 30'000, 100, 4).batch}, cards_, turn);
      tickets.push_back(queue->post(
          [&](const std::exception_ptr& error) { told_of_failure.push_back(error != nullptr); }));
    }
    queue->close();
    EXPECT_TRUE(device(0).is_idle() && device(1).is_idle());
    std::size_t number = 0;
    for (const PretendCall& call : calls) {
      EXPECT_TRUE(tickets[number].done());
      if (told_of_failure.at(number)) {
        EXPECT_THROW(tickets[number].wait(), DeviceError);
      } else {
        tickets[number].wait();
        EXPECT_EQ(call.frames_wrong(), 0);
      }
      ++number;
    }
    return std::ranges::count(told_of_failure, true);
  }

 private:
  PretendBackend backend_;
  Code code_ = Code::parse("wifi:n=648,rate=1/2");
  std::vector<std::unique_ptr<Placement>> cards_;
};

INSTANTIATE_TEST_SUITE_P(, QueuedCalls, testing::Values("at-once", "in-lanes"));

TEST_P(QueuedCalls, AllEndWhenOneOfTwoCardsFailsAndThenRecover) {
  for (std::size_t step = 0;; ++step) {
    device(1).fail_after(step, [] { throw DeviceError("the device has failed"); });
    const std::size_t failures = failures_of_four_calls();
    device(1).recover();
    ASSERT_EQ(failures_of_four_calls(), 0) << "step " << step;
    if (failures != 0) continue;
    EXPECT_GT(step, 12);
    return;
  }
}

}  // namespace
}  // namespace parifold::test
