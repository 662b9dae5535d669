// A decoder makes a context on its own card alone, and leaves its caller's thread as it was.
#include <cuda_runtime_api.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "backends/cuda/device/context.hpp"
#include "parifold/parifold.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

using cuda::driver_function;

class CudaContexts : public testing::Test {
 protected:
  void SetUp() override {
    if (const auto reason = why_missing("cuda")) GTEST_SKIP() << *reason;
    ASSERT_EQ(cudaGetDeviceCount(&cards_), cudaSuccess);
  }

  int cards_ = 0;
};

CUcontext current_context() {
  CUcontext context = nullptr;
  EXPECT_EQ(driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent")(&context), CUDA_SUCCESS);
  return context;
}

bool has_a_context(int card) {
  CUdevice device = 0;
  unsigned flags = 0;
  int active = 0;
  EXPECT_EQ(driver_function<decltype(cuDeviceGet)>("cuDeviceGet")(&device, card), CUDA_SUCCESS);
  EXPECT_EQ(driver_function<decltype(cuDevicePrimaryCtxGetState)>("cuDevicePrimaryCtxGetState")(
                device, &flags, &active),
            CUDA_SUCCESS);
  return active != 0;
}

// Makes, uses and destroys each kind of object that holds something of a card's.
void expect_the_threads_context_to_stay(int card) {
  auto* const before = current_context();
  const std::string device = fmt::format("cuda:{}", card);
  for (const auto& [name, kernel] : {std::pair{"wifi:n=648,rate=1/2", "on-chip"},
                                     {"wifi:n=648,rate=1/2", "streamed"},
                                     {"lte-turbo:k=40,crc=16,e=132", "auto"}}) {
    SCOPED_TRACE(fmt::format("{} with {}", name, kernel));
    {
      const Code code = Code::parse(name);
      Decoder decoder(code, {.device = device, .kernel = kernel});
      EXPECT_EQ(current_context(), before);
      const std::vector llrs(code.sent(), 4.0F);
      const Buffer input = decoder.allocate(llrs.size() * sizeof(float), Memory::device);
      const Buffer output = decoder.allocate(sizeof(Outcome), Memory::pinned);
      input.write(std::as_bytes(std::span(llrs)));
      decoder.decode({.llrs = input.as<float>()}, {.outcomes = output.as<Outcome>()});
      EXPECT_TRUE(output.as<Outcome>()[0].ok);
      HarqBuffer harq;
      if (!code.has_matrix()) {
        // The decoder's destructor waits for a call on a stream.
        const std::array jobs = {Job{code, {.llrs = input.as<float>()}, {}, &harq}};
        decoder.decode_jobs(jobs, {.stream = cudaStreamLegacy});
        harq.save(TemporaryFolder().path("harq.npz"));
      }
      EXPECT_EQ(current_context(), before);
    }
    EXPECT_EQ(current_context(), before);
  }
}

TEST_F(CudaContexts, NoneIsLeftOnAThreadThatHadNone) {
  std::thread([&] {
    ASSERT_EQ(current_context(), nullptr);
    expect_the_threads_context_to_stay(cards_ - 1);
  }).join();
}

TEST_F(CudaContexts, TheCallersStaysOnItsThread) {
  std::thread([&] {
    ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
    ASSERT_NE(current_context(), nullptr);
    expect_the_threads_context_to_stay(cards_ - 1);
  }).join();
}

[[noreturn]] void exit_with_whether_only_the_last_card_gets_a_context(int cards) {
  EXPECT_TRUE(devices().front().available);
  for (int card = 0; card < cards; ++card) EXPECT_FALSE(has_a_context(card)) << card;
  expect_the_threads_context_to_stay(cards - 1);
  for (int card = 0; card < cards; ++card)
    EXPECT_EQ(has_a_context(card), card == cards - 1) << card;
  std::exit(testing::Test::HasFailure() ? 1 : 0);
}

// This style starts the program anew, without the contexts of earlier tests.
TEST_F(CudaContexts, OnlyTheDecodersCardGetsOne) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_whether_only_the_last_card_gets_a_context(cards_),
              testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace parifold::test
