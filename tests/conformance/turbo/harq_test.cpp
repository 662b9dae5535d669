#include <algorithm>
#include <cmath>

#include "conformance/every_job_device.hpp"
#include "runtime/harq/harq_state.hpp"
#include "support/radio.hpp"

namespace parifold::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST_P(EveryTurboKernel, CombinesTransmissionsUntilTheyDecode) {
  const std::vector<std::pair<std::string, std::string>> pairs = {
      {"lte-turbo:k=1024,crc=24b,e=1300", "lte-turbo:k=1024,crc=24b,e=1500,rv=2"},
      {"lte:tbs=9000,g=11400,qm=6", "lte:tbs=9000,g=13200,qm=2,layers=2,rv=2"}};
  HarqBuffer harq;
  for (const auto& [first_name, second_name] : pairs) {
    const Code first = Code::parse(first_name);
    const Code second = Code::parse(second_name);
    for (const unsigned payload : {13, 14}) {
      const Bits messages = valid_messages(first, 1, payload);
      const auto earlier = received(first, messages, 0.85, 15);
      const auto later = received(second, messages, 0.85, 16);
      harq.clear();
      EXPECT_FALSE(decode(first, {.llrs = earlier}, {}, &harq).outcomes[0].ok);
      EXPECT_FALSE(decode(second, {.llrs = later}).outcomes[0].ok);
      const Result combined = decode(second, {.llrs = later}, {}, &harq);
      EXPECT_TRUE(combined.outcomes[0].ok && combined.messages == messages);

      const Result again = decode(first, {.llrs = std::vector(first.sent(), -0.05F)}, {}, &harq);
      EXPECT_EQ(again.outcomes[0], (Outcome{.ok = true, .iterations = 0}));
      EXPECT_TRUE(again.messages == messages);
    }
  }
  const auto refusal = [&](const std::string& name, std::size_t frames) {
    const Code code = Code::parse(name);
    return refusal_of(
        [&] { decode(code, {.llrs = std::vector(frames * code.sent(), 1.0F)}, {}, &harq); });
  };
  EXPECT_THAT(refusal("lte:tbs=9008,g=11400,qm=6", 1),
              HasSubstr("holds lte:tbs=9000,nir=0, not lte:tbs=9008"));
  EXPECT_THAT(refusal("lte:tbs=9000,g=11400,qm=6,nir=20000", 1), HasSubstr("nir=20000"));
  EXPECT_THAT(refusal("lte:tbs=9000,g=11400,qm=6", 2), HasSubstr("holds 1 frames, not 2"));
}

// The first job has brought its sums to another scale by the time that the second is refused.
TEST_P(EveryTurboKernel, LeavesABufferAsItWasIfTheCallIsRefusedOrUndone) {
  const Code code = Code::parse("lte:tbs=1000,g=1400,qm=2");
  const auto llrs = received(code, valid_messages(code, 1, 13), 1.6, 15);
  const auto integers = scaled<std::int16_t>(llrs, 100);
  Decoder subject = decoder(code);
  HarqBuffer harq;
  const auto sums = [&] { return HarqAccess::state(harq).values().soft; };
  const Job job{code, {.llrs = llrs}, {}, &harq};
  for (int transmission = 0; transmission < 3; ++transmission) {
    subject.decode_jobs({&job, 1});
    const std::vector<float> before = sums();
    const std::vector<Job> refused = {{code, {.llrs = integers}, {}, &harq}, job};
    EXPECT_THAT(refusal_of([&] { subject.decode_jobs(refused); }), HasSubstr("share a HARQ"));
    EXPECT_EQ(sums(), before);
    for (const Job& other : refused) {
      subject.decode_jobs({&other, 1});
      EXPECT_NE(sums(), before);
      HarqAccess::state(harq).undo_call();
      EXPECT_EQ(sums(), before);
    }
  }
}

TEST_P(EveryTurboKernel, KeepsTheBlocksThatPassedAndMovesBetweenDevices) {
  const Code first = Code::parse("lte:tbs=15000,g=36000,qm=2");
  const Code second = Code::parse("lte:tbs=15000,g=30000,qm=2,rv=3");
  const Bits messages = valid_messages(first, 2, 19);
  auto earlier = received(first, messages, 0.7, 20);
  std::fill(&earlier[12000], &earlier[24000], 0.0F);
  // The second transmission has nothing but the block that is missing.
  auto later = received(second, messages, 0.6, 21);
  std::fill_n(later.begin(), 10000, NAN);
  std::fill(later.begin() + 20000, later.end(), 0.0F);

  const TemporaryFolder folder;
  for (const char* next_device : {GetParam(), "reference"}) {
    HarqBuffer harq;
    EXPECT_THAT(decode(first, {.llrs = earlier}, {.frames_in_flight = 1}, &harq).blocks_ok,
                ElementsAre(1, 0, 1, 1, 1, 1));
    harq.save(folder.path("harq.npz"));
    HarqBuffer loaded = HarqBuffer::load(folder.path("harq.npz"));

    for (HarqBuffer* buffer : {&harq, &loaded}) {
      std::vector<std::uint8_t> bits(messages.size() / 8);
      std::vector<Outcome> outcomes(2);
      std::vector<float> soft(2 * second.n());
      const Job job{
          second, {.llrs = later}, {.bits = bits, .outcomes = outcomes, .soft = soft}, buffer};
      Decoder(second, {.device = next_device}).decode_jobs({&job, 1});
      EXPECT_TRUE(unpack(bits, first.k()) == messages);
      EXPECT_TRUE(outcomes[0].ok && outcomes[0].iterations > 0 && outcomes[0].nans == 10000);
      EXPECT_EQ(outcomes[1], (Outcome{.ok = true, .iterations = 0}));
      const auto certain = [](float llr) { return std::abs(llr) == 20000; };
      EXPECT_TRUE(std::all_of(soft.begin() + std::ssize(soft) / 2, soft.end(), certain));
    }
  }
}

// Block 1 of another payload passes its own CRC.
TEST_P(EveryTurboKernel, TrustsNoBlockWhenOnlyTheTransportBlocksCrcFails) {
  const Code code = Code::parse("lte:tbs=15000,g=36000,qm=2");
  const Bits messages = valid_messages(code, 1, 22);
  const auto right = received(code, messages, 0.4, 23);
  auto mixed = received(code, messages, 0.8, 24);
  const auto other = received(code, valid_messages(code, 1, 25), 0.8, 26);
  std::copy_n(&other[12000], 12000, &mixed[12000]);

  HarqBuffer harq;
  const Result wrong = decode(code, {.llrs = mixed}, {}, &harq);
  EXPECT_THAT(wrong.blocks_ok, ElementsAre(1, 1, 1));
  EXPECT_TRUE(!wrong.outcomes[0].ok && wrong.outcomes[0].unsatisfied == 1);
  const Result mended = decode(code, {.llrs = right}, {}, &harq);
  EXPECT_TRUE(mended.outcomes[0].ok && mended.messages == messages);
}

TEST_P(EveryTurboKernel, CombinesTwoRealTransmissionsThatEachFailAlone) {
  SKIP_WITHOUT_TEST_DATA();
  const auto folder = test_data("recordings/srsran-captures");
  HarqBuffer harq;
  Result combined;
  for (const int number : {0, 1}) {
    const Code code = Code::parse("lte:tbs=2600,g=8640,qm=2,rv=" + std::to_string(2 * number));
    auto llrs =
        read_values<std::int16_t>(folder / ("sl_huawei_" + std::to_string(number) + ".llr.i16"));
    // What is left has fewer values than the payload has bits.
    std::fill(llrs.begin() + 2500, llrs.end(), 0);
    const DecodeInput input{.llrs = llrs, .positive_is_one = true};
    EXPECT_FALSE(decode(code, input).outcomes[0].ok);
    combined = decode(code, input, {}, &harq);
  }
  EXPECT_TRUE(combined.outcomes[0].ok);
  EXPECT_TRUE(pack(combined.messages, 2600) ==
              read_values<std::uint8_t>(folder / "sl_huawei_0.payload.bin"));
}

}  // namespace
}  // namespace parifold::test
