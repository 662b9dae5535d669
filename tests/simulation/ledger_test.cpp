#include "simulation/run/ledger.hpp"

#include <gmock/gmock.h>

#include <list>
#include <random>
#include <thread>

namespace parifold::test {
namespace {

// Every 97th frame fails, with as many wrong bits as its number.
RangeResult work_on(const FrameRange& range) {
  RangeResult result{.first = range.first, .parts = {Counts()}};
  for (auto frame = static_cast<std::uint32_t>(range.first); frame < range.first + range.count;
       ++frame) {
    if (result.parts.back().frame_errors != 0) result.parts.emplace_back();
    result.parts.back().add({frame % 97 == 96 ? frame : 0, 2 * (1 + frame % 5), 0}, 0);
  }
  return result;
}

TEST(Ledger, CountsTheSameFramesWhateverOrderTheyComeBackIn) {
  std::mt19937 random(1);
  for (std::size_t workers = 1; workers < 20; ++workers) {
    Ledger ledger({}, Budget({.errors = 30}), {}, workers);
    std::list<FrameRange> out;
    std::vector<std::uint64_t> failed;
    while (!ledger.is_complete()) {
      while (out.size() < workers) {
        const auto range = ledger.assign(1 + random() % 300, 0);
        if (!range) break;
        out.push_back(*range);
      }
      ASSERT_FALSE(out.empty());
      const auto returned = std::next(out.begin(), static_cast<int>(random() % out.size()));
      std::ranges::copy(ledger.accept(work_on(*returned)), std::back_inserter(failed));
      out.erase(returned);
    }
    const Counts& counts = ledger.standing().counts;
    EXPECT_EQ(counts.frames, 30 * 97);
    EXPECT_EQ(counts.bit_errors, 97 * 30 * 31 / 2 - 30);
    EXPECT_EQ(counts.iterations, 3 * 30 * 97);
    ASSERT_EQ(failed.size(), 30);
    for (std::size_t i = 0; i < 30; ++i) EXPECT_EQ(failed[i], 97 * i + 96);
  }
}

TEST(Ledger, AFastWorkerGoesOnAndThenTakesOverFromOneThatHasStalled) {
  using namespace std::chrono_literals;
  const auto finish = [](Ledger& ledger) {
    while (const auto range = ledger.assign(100, 1e6)) ledger.accept(work_on(*range));
  };
  Ledger ledger({}, Budget({.frames = 5000}), {}, 2);
  const FrameRange stalled = ledger.assign(100, 0).value_or(FrameRange());
  finish(ledger);
  EXPECT_EQ(ledger.standing().counts.frames, 0);
  std::this_thread::sleep_for(2.1s);
  finish(ledger);
  EXPECT_EQ(ledger.standing().counts.frames, 5000);
  ledger.accept(work_on(stalled));
  EXPECT_EQ(ledger.standing().counts.frames, 5000);
  EXPECT_EQ(ledger.standing().counts.frame_errors, 5000 / 97);
}

}  // namespace
}  // namespace parifold::test
