// Calls in flight.
#include <future>
#include <list>

#include "conformance/calls/every_caller.hpp"

namespace parifold::test {
namespace {

using testing::HasSubstr;

TEST_P(EveryCaller, HasItsCallsEndInOrderEvenIfTheDecoderIsDestroyed) {
  for (const Workload& work : every_kind_of_kernel()) {
    Decoder blocking = decoder(work.code, work.options);
    const CallResult expected = result_of(blocking, work, {.llrs = work.llrs});
    std::vector results(11, CallResult(work));
    std::vector<Ticket> tickets;
    std::vector<const CallResult*> ended;
    {
      Decoder subject = on_two_cards(work.code, work.options);
      for (CallResult& result : results) {
        tickets.push_back(subject.submit({.llrs = work.llrs}, result.output(), {},
                                         [&](const std::exception_ptr& error) {
                                           EXPECT_TRUE(!error && result == expected);
                                           ended.push_back(&result);
                                         }));
      }
    }
    EXPECT_TRUE(ended.size() == results.size() && std::ranges::is_sorted(ended));
    EXPECT_TRUE(std::ranges::all_of(tickets, &Ticket::done));
    tickets.front().wait();
  }
}

TEST_P(EveryCaller, ReturnsBeforeItsCallHasEnded) {
  const Workload work("wifi:n=648,rate=1/2", 3, 0.7);
  Decoder subject = decoder(work.code);
  std::promise<void> go_on;
  CallResult result(work);
  const Ticket held = subject.submit({.llrs = work.llrs}, {}, {}, [&](const std::exception_ptr&) {
    go_on.get_future().wait();
    EXPECT_THAT(refusal_of([&] { subject.decode({}, {}); }), HasSubstr("a callback cannot"));
  });
  const Ticket next = subject.submit({.llrs = work.llrs}, result.output());
  EXPECT_FALSE(held.done() || next.done());
  go_on.set_value();
  const CallResult expected = result_of(subject, work, {.llrs = work.llrs});
  EXPECT_TRUE(held.done() && next.done() && result == expected);
}

TEST_P(EveryCaller, LosesOnlyTheCallWithBadInputAndItsHarqBufferIsAsItWas) {
  const Workload work("lte:tbs=1000,g=2400,qm=2", 20, 0.7);
  Decoder subject = decoder(work.code);
  const CallResult expected = result_of(subject, work, {.llrs = work.llrs});
  CallResult before(work);
  CallResult after(work);
  Bits bits(work.llrs.size());
  bits.back() = 2;
  HarqBuffer harq;
  const Job bad{work.code, {.crossover = 0.1, .unpacked_bits = bits}, {}, &harq};
  const Ticket first = subject.submit({.llrs = work.llrs}, before.output());
  const Ticket second = subject.submit_jobs({&bad, 1});
  const Ticket third = subject.submit({.llrs = work.llrs}, after.output());
  third.wait();
  first.wait();
  for (int time = 0; time < 2; ++time)
    EXPECT_THAT(refusal_of([&] { second.wait(); }), HasSubstr("must be 0 or 1, not 2"));
  EXPECT_TRUE(before == expected && after == expected && harq.empty());
  EXPECT_THAT(refusal_of([&] { subject.submit({.llrs = std::vector(7, -1.0F)}, {}); }),
              HasSubstr("not a whole number of frames"));
}

TEST_P(EveryCaller, AddsTransmissionsThatAreInFlightTogether) {
  constexpr std::size_t kUsers = 3;
  const Code first = Code::parse("nr:tbs=1032,rate=0.75,g=1400,qm=2");
  const Bits payload = valid_messages(first, 8, 1);
  const auto outcomes_on = [&](Decoder subject, bool waits) {
    std::vector<HarqBuffer> buffers(kUsers);
    std::list<std::vector<float>> inputs;
    std::vector<Outcome> outcomes(kUsers * 3 * 8);
    Outcome* next = outcomes.data();
    for (const unsigned rv : {0, 2, 3}) {
      const Code code(
          Grant{.family = Family::nr, .tbs = 1032, .g = 1400, .qm = 2, .rv = rv, .rate = 0.75});
      for (HarqBuffer& harq : buffers) {
        inputs.push_back(received(code, payload, 1.0, inputs.size()));
        const Job job{
            code, {.llrs = inputs.back()}, {.outcomes = {std::exchange(next, next + 8), 8}}, &harq};
        waits ? subject.decode_jobs({&job, 1}) : static_cast<void>(subject.submit_jobs({&job, 1}));
      }
    }
    buffers.clear();
    return outcomes;
  };
  const auto expected = outcomes_on(decoder(first), true);
  EXPECT_TRUE(!expected.front().ok && expected.back().ok);
  EXPECT_EQ(outcomes_on(decoder(first), false), expected);
  EXPECT_EQ(outcomes_on(on_two_cards(first), false), expected);
}

TEST_P(EveryCaller, SimulatesTheSameFramesOnTwoCards) {
  const Code code = Code::parse("wifi:n=648,rate=1/2");
  const auto counts_on = [](Decoder subject) {
    const SimulationResult result =
        simulate(subject, {.value = 1.2}, {.frames = 333, .errors = 1000});
    return std::tuple(result.frames, result.frame_errors, result.bit_errors,
                      result.mean_iterations);
  };
  EXPECT_EQ(counts_on(on_two_cards(code)), counts_on(decoder(code)));
}

}  // namespace
}  // namespace parifold::test
