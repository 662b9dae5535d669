// Each device plays one role, and the CPU the other.
#include <gmock/gmock.h>

#include <bit>

#include "core/capacity.hpp"
#include "reconcile/exchange.hpp"
#include "support/every_cpu.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

double secret_bits_in_a_sample(const ReconcileCounts& counts) {
  return static_cast<double>(counts.key_bits - counts.leaked_bits) /
         static_cast<double>(counts.kept_values);
}

class EveryKeyDevice : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (const auto reason = why_missing(GetParam())) GTEST_SKIP() << *reason;
  }

  // Returns the counts with the device as the receiver.
  static ReconcileCounts reconciled(const RawKey& senders, const RawKey& receivers,
                                    ReconcileOptions options) {
    ReconcileCounts counts;
    for (const bool sends : {true, false}) {
      options.device = sends ? GetParam() : "cpu";
      Sender sender(senders, options);
      options.device = sends ? "cpu" : GetParam();
      Receiver receiver(receivers, options);
      exchange_all(sender, receiver);
      counts = receiver.counts();
      EXPECT_EQ(counts.dropped_frames, 0);
      EXPECT_EQ(counts.leaked_bits, sender.counts().leaked_bits);
      EXPECT_EQ(key_of(receiver), key_of(sender));
      EXPECT_TRUE(options.snr || std::ranges::equal(receiver.key(), senders.bits));
    }
    return counts;
  }
};

TEST_P(EveryKeyDevice, ReconcilesBitsNearTheLimit) {
  const auto keys = noisy_bits(37'501, 0.04, 1);
  std::size_t errors = 0;
  for (std::size_t i = 0; i < keys.sender.size(); ++i)
    errors += std::popcount<unsigned>(keys.sender[i] ^ keys.receiver[i]);
  for (const auto& [one_way, most_f] : {std::pair(false, 1.09), std::pair(true, 1.18)}) {
    const auto counts = reconciled({.bits = keys.sender}, {.bits = keys.receiver},
                                   {.qber = 0.04, .one_way = one_way});
    EXPECT_EQ(counts.errors, errors);
    EXPECT_EQ(counts.round_trips == 1, one_way);
    const double f = static_cast<double>(counts.leaked_bits) /
                     (static_cast<double>(counts.key_bits) * binary_entropy(0.04));
    EXPECT_THAT(f, testing::AllOf(testing::Gt(1), testing::Lt(most_f)));
  }
}

TEST_P(EveryKeyDevice, ReconcilesSamplesInEachNumberOfDimensions) {
  const auto keys = noisy_samples(100'003, 0.2, 2);
  for (const int dimensions : {1, 2, 4, 8}) {
    const auto counts = reconciled({.samples = keys.sender}, {.samples = keys.receiver},
                                   {.snr = 0.2, .dimensions = dimensions});
    EXPECT_NEAR(secret_bits_in_a_sample(counts) / rotation_capacity(0.2, dimensions), 0.89, 0.08)
        << dimensions;
  }
}

TEST_P(EveryKeyDevice, KeepsSeveralFramesOfSamplesApart) {
  const auto keys = noisy_samples(400'000, 0.5, 5);
  const auto counts =
      reconciled({.samples = keys.sender}, {.samples = keys.receiver}, {.snr = 0.5});
  EXPECT_EQ(counts.frames, 2);
  EXPECT_NEAR(secret_bits_in_a_sample(counts) / gaussian_capacity(0.5), 0.91, 0.04);
}

TEST_P(EveryKeyDevice, RepeatsBitsAtTheLowestSnrs) {
  const auto keys = noisy_samples(2'000'000, 0.004, 3);
  const auto counts =
      reconciled({.samples = keys.sender}, {.samples = keys.receiver}, {.snr = 0.004});
  EXPECT_NEAR(secret_bits_in_a_sample(counts) / gaussian_capacity(0.004), 0.85, 0.12);
}

INSTANTIATE_TEST_SUITE_P(Devices, EveryKeyDevice, testing::Values("cpu", "cuda", "opencl"),
                         [](const auto& test) { return test.param; });

TEST(CpuKeys, AreReconciledWithEachSetOfInstructions) {
  const auto keys = noisy_bits(4000, 0.05, 4);
  for_each_kind_of_cpu([&] {
    Sender sender({.bits = keys.sender}, {.qber = 0.05, .device = "cpu"});
    Receiver receiver({.bits = keys.receiver}, {.qber = 0.05, .device = "cpu"});
    exchange_all(sender, receiver);
    EXPECT_EQ(key_of(receiver), keys.sender);
    EXPECT_LT(receiver.counts().leaked_bits, 1.15 * 32'000 * binary_entropy(0.05));
  });
}

}  // namespace
}  // namespace parifold::test
