#include <gmock/gmock.h>

#include <numeric>

#include "reconcile/exchange.hpp"
#include "reconcile/samples/normalising.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

using testing::HasSubstr;

const ReconcileOptions kForBits{.qber = 0.05, .device = "cpu"};

// Reads the bytes from `all` piece by piece, and collects the key in `written`.
RawKey streamed(const KeyBytes& all, std::size_t& read, KeyBytes& written) {
  return {.read_bits =
              [&](std::span<std::uint8_t> room) {
                const std::size_t count = std::min(room.size(), all.size() - read);
                std::copy_n(all.data() + std::exchange(read, read + count), count, room.data());
                return 8 * count;
              },
          .write_key =
              [&](std::span<const std::uint8_t> bytes, std::size_t /*bits*/) {
                written.insert(written.end(), bytes.begin(), bytes.end());
              }};
}

TEST(Party, ReadsALongKeyOnlyAsFarAsItNeeds) {
  constexpr std::size_t kWindowBytes = 1 << 21;
  const auto keys = noisy_bits(3 * kWindowBytes + 12'345, 1e-5, 1);
  std::array<std::size_t, 2> read{};
  std::array<KeyBytes, 2> written;
  const ReconcileOptions options{.qber = 1e-5, .device = "cpu"};
  Sender sender(streamed(keys.sender, read[0], written[0]), options);
  Receiver receiver(streamed(keys.receiver, read[1], written[1]), options);
  for (auto message = sender.start(); !message.empty();) {
    message = sender.step(receiver.step(message));
    for (const std::size_t party : {0, 1})
      ASSERT_LE(read[party], written[party].size() + 2.1 * kWindowBytes);
  }
  EXPECT_TRUE(written[0] == keys.sender && written[1] == keys.sender);
  EXPECT_TRUE(receiver.key().empty());
}

TEST(Party, RefusesACodeWithAnotherFingerprint) {
  const auto keys = noisy_bits(500, 0.05, 2);
  Sender sender({.bits = keys.sender}, kForBits);
  Receiver receiver({.bits = keys.receiver}, kForBits);
  const auto change_the_code = [](unsigned number, KeyBytes& body) {
    body[0] ^= number == 2 ? 1 : 0;
  };
  EXPECT_THAT(refusal_of([&] { exchange_through(sender, receiver, change_the_code); }),
              HasSubstr("the sender's code has the fingerprint"));
  EXPECT_THAT(refusal_of([&] { receiver.key(); }), HasSubstr("no key"));
}

TEST(Party, DropsAFrameThatSolvesItsSyndromeButNotItsHash) {
  const auto keys = noisy_bits(500, 0.05, 3);
  Sender sender({.bits = keys.sender}, kForBits);
  Receiver receiver({.bits = keys.receiver}, kForBits);
  // The hash follows the fingerprint and the seed.
  exchange_through(sender, receiver, [](unsigned number, KeyBytes& body) {
    body.at(number == 2 ? 24 : 0) ^= number == 2 ? 1 : 0;
  });
  for (const Party* party : std::array<const Party*, 2>{&sender, &receiver}) {
    EXPECT_EQ(party->counts().dropped_frames, 1);
    EXPECT_TRUE(party->key().empty());
  }
}

// The fuzz target `key_messages` goes further.
TEST(CpuKeys, AreNeverWrongWhateverTheSendersMessagesSay) {
  std::mt19937 random(4);
  const auto keys = noisy_bits(250, 0.05, 4);
  int refusals = 0;
  for (int run = 0; run < 300; ++run) {
    Sender sender({.bits = keys.sender}, {.qber = 0.05, .one_way = run % 4 == 0, .device = "cpu"});
    Receiver receiver({.bits = keys.receiver}, kForBits);
    const unsigned target = random() % 3 * 2;
    try {
      exchange_through(sender, receiver, [&](unsigned number, KeyBytes& body) {
        if (number == target) body[random() % body.size() % 24] ^= 1U << random() % 8;
      });
    } catch (const InputError&) {
      ++refusals;
    }
    EXPECT_TRUE(!receiver.done() || receiver.key().empty() || key_of(receiver) == keys.sender);
  }
  EXPECT_THAT(refusals, testing::AllOf(testing::Gt(30), testing::Lt(270)));
}

// Either a grid or a sum that is always 0 would tell which rotations were used.
TEST(SendersSamples, AreDistributedAsIndependentGaussiansAre) {
  constexpr std::size_t kCount = 4096;
  std::vector<float> samples = noisy_samples(kCount, 0, 5).sender;
  for (float& sample : samples) sample = std::round(8 * sample) + 100;
  std::vector<std::int16_t> normalised(kCount);
  double squared_sums = 0;
  for (int run = 0; run < 400; ++run) {
    reconcile::normalise_samples(samples, true, normalised);
    squared_sums += std::pow(std::reduce(normalised.begin(), normalised.end(), 0.0) / 4096, 2);
  }
  EXPECT_NEAR(squared_sums / 400 / kCount, 1, 0.4);
  std::ranges::sort(normalised);
  EXPECT_GT(std::ranges::unique(normalised).begin() - normalised.begin(), 3000);
}

}  // namespace
}  // namespace parifold::test
