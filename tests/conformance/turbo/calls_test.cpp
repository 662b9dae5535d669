// However a call is made up, each frame comes out the same.
#include <algorithm>
#include <cmath>

#include "conformance/every_job_device.hpp"
#include "core/soft_types.hpp"
#include "support/allocation_count.hpp"

namespace parifold::test {
namespace {

using testing::HasSubstr;

// The frames of one job, with room for every output.
struct Traffic {
  Traffic(const std::string& name, std::size_t frames, double sigma)
      : code(Code::parse(name)),
        messages(valid_messages(code, frames, 11)),
        llrs(received(code, messages, sigma, 12)),
        bits(frames * packed_bytes(code.k())),
        outcomes(frames),
        soft(frames * code.n()) {}

  Job job(bool with_soft) {
    return {code,
            {.llrs = llrs},
            {.bits = bits,
             .outcomes = outcomes,
             .soft = with_soft ? std::span(soft) : std::span<float>()}};
  }

  Code code;
  Bits messages;
  std::vector<float> llrs;
  std::vector<std::uint8_t> bits;
  std::vector<Outcome> outcomes;
  std::vector<float> soft;
};

// Each is near its waterfall, so that some frames fail and the rest stop at various times.
std::vector<Traffic> subframe() {
  return {{"lte:tbs=12960,g=21600,qm=4", 2, 0.75},
          {"lte-turbo:k=40,crc=8", 71, 1.15},
          {"lte:tbs=328,g=600,qm=2,rv=3", 9, 0.72},
          {"lte-turbo:k=352,crc=24a,e=400", 5, 0.45},
          {"lte-turbo:k=344", 23, 1.15},
          {"lte-turbo:k=344,fillers=11", 4, 1.15}};
}

TEST_P(EveryTurboKernel, DecodesAMixOfCodesInOneCallAsItDoesEachFrameAlone) {
  for (const std::size_t in_flight : {0, 3}) {
    std::vector<Traffic> mix = subframe();
    std::vector<Job> jobs;
    jobs.reserve(mix.size());
    for (Traffic& traffic : mix) jobs.push_back(traffic.job(jobs.size() % 2 == 0));
    Decoder subject = decoder(mix[1].code, {.threads = 3, .frames_in_flight = in_flight});
    subject.decode_jobs(jobs);

    std::size_t failures = 0;
    for (const Job& job : jobs) {
      const Code& code = job.code;
      const auto llrs =
          std::span(static_cast<const float*>(job.input.llrs.data()), job.input.llrs.size());
      for (std::size_t frame = 0; frame < job.output.outcomes.size(); ++frame) {
        Traffic alone(code.name(), 1, 1);
        std::ranges::copy(llrs.subspan(frame * code.sent(), code.sent()), alone.llrs.begin());
        const Job single = alone.job(!job.output.soft.empty());
        subject.decode_jobs({&single, 1});
        const auto same = [&](const auto& own, const auto& together) {
          return together.empty() ||
                 std::equal(own.begin(), own.end(), &together[frame * own.size()]);
        };
        ASSERT_TRUE(same(alone.bits, job.output.bits) && same(alone.soft, job.output.soft) &&
                    same(alone.outcomes, job.output.outcomes))
            << code.name() << ", frame " << frame;
        failures += alone.outcomes[0].ok ? 0 : 1;
      }
    }
    EXPECT_TRUE(failures > 5 && failures < 70) << failures;
  }
}

// CUDA reads a few blocks in one kernel, and hundreds in two.
TEST_P(EveryTurboKernel, DecodesHundredsOfBlocksInOneCallAsItDoesAFew) {
  constexpr std::size_t kFew = 100;
  for (const Algorithm algorithm : {Algorithm::max_log_map, Algorithm::log_map}) {
    Traffic few("lte-turbo:k=104,crc=16,fillers=5", kFew, 1.2);
    std::fill_n(few.llrs.begin(), few.code.sent(), 0.5F);
    few.llrs[few.code.sent() + 40] = NAN;
    Traffic many(few.code.name(), 3 * kFew, 1);
    for (std::size_t i = 0; i < many.llrs.size(); ++i) many.llrs[i] = few.llrs[i % few.llrs.size()];
    Decoder subject = decoder(few.code, {.algorithm = algorithm});
    HarqBuffer harq_of_few;
    HarqBuffer harq_of_many;
    for (const bool with_soft : {false, true, true}) {
      for (auto [traffic, harq] : {std::pair(&few, &harq_of_few), {&many, &harq_of_many}}) {
        Job job = traffic->job(with_soft);
        job.harq = harq;
        subject.decode_jobs({&job, 1});
      }
      const auto ends_with = [](const auto& all, const auto& end) {
        return std::equal(end.rbegin(), end.rend(), all.rbegin());
      };
      EXPECT_TRUE(ends_with(many.bits, few.bits) && ends_with(many.soft, few.soft) &&
                  ends_with(many.outcomes, few.outcomes));
    }
    EXPECT_EQ(few.outcomes[1].nans, 1);
    const auto passed = std::ranges::count(few.outcomes, true, &Outcome::ok);
    EXPECT_TRUE(passed > 30 && passed < 90) << passed;
  }
}

TEST_P(EveryTurboKernel, DecidesTheSameWhetherOrNotSoftOutputIsAskedFor) {
  for (const Algorithm algorithm : {Algorithm::max_log_map, Algorithm::log_map}) {
    for (Traffic& traffic : subframe()) {
      Job job = traffic.job(true);
      job.input.auto_scale = true;
      decoder(traffic.code, {.algorithm = algorithm}).decode_jobs({&job, 1});
      const Result plain = decode(traffic.code, job.input, {.algorithm = algorithm});
      EXPECT_TRUE(plain.outcomes == traffic.outcomes &&
                  plain.messages == unpack(traffic.bits, traffic.code.k()))
          << traffic.code.name();
    }
  }
}

TEST_P(EveryTurboKernel, TakesEveryKindOfInput) {
  for (const char* name : {"lte-turbo:k=200,crc=16", "lte:tbs=176,g=1502,qm=2,rv=1"}) {
    const Traffic traffic(name, 3, 0.6);
    const std::size_t count = traffic.llrs.size();
    Decoder subject = decoder(traffic.code);
    const auto expect_decoded = [&](const DecodeInput& input, const std::string& what) {
      std::vector<std::uint8_t> bits(traffic.bits.size());
      subject.decode(input, {.bits = bits});
      EXPECT_TRUE(unpack(bits, traffic.code.k()) == traffic.messages) << name << ", " << what;
    };
    // The offset leaves the values aligned to their own size only.
    for (const SoftType type : {SoftType::f32, SoftType::f16, SoftType::i16, SoftType::i8}) {
      for (const std::size_t offset : {std::size_t{0}, size_of(type)}) {
        std::vector<std::byte> bytes(offset + count * size_of(type));
        convert_soft(traffic.llrs, -3, type, &bytes[offset]);
        const Buffer on_device = subject.allocate(bytes.size(), Memory::device);
        on_device.write(bytes);
        expect_decoded({.llrs = SoftValues(on_device.as<std::byte>().data() + offset, count, type),
                        .positive_is_one = true},
                       std::to_string(size_of(type)) + " bytes");
      }
    }
    std::vector<float> values(count);
    const auto turned_into = [&](auto function) {
      std::ranges::transform(traffic.llrs, values.begin(), function);
      return SoftValues(values);
    };
    expect_decoded(
        {.probabilities = turned_into([](float llr) { return 1 / (1 + std::exp(llr)); })},
        "probabilities");
    expect_decoded({.llrs = turned_into([](float llr) { return llr * 1e-12F; })}, "tiny");
    expect_decoded({.llrs = turned_into([](float llr) { return llr * 1e12F; }), .auto_scale = true},
                   "huge");
    expect_decoded(
        {.llrs = turned_into([](float llr) { return std::abs(llr) > 7 ? llr * INFINITY : llr; })},
        "some certain");
    expect_decoded(
        {.llrs = turned_into([](float llr) { return std::abs(llr) > 5 ? llr * INFINITY : NAN; })},
        "erasures");
    Bits hard(count);
    std::ranges::transform(traffic.llrs, hard.begin(), [](float llr) { return llr < 0; });
    expect_decoded({.bits = pack(hard, traffic.code.sent()), .crossover = 0.05}, "hard bits");
  }
}

TEST_P(EveryTurboKernel, BuiltFromAFamilyAllocatesNothingWithinItsLimits) {
  std::vector<Traffic> mix = {{"lte:tbs=12960,g=21600,qm=4", 2, 0.6},
                              {"lte:tbs=16,g=240,qm=2", 1, 0.6},
                              {"lte-turbo:k=4096,crc=24b", 1, 0.6}};
  std::vector<Job> jobs;
  jobs.reserve(mix.size());
  for (Traffic& traffic : mix) jobs.push_back(traffic.job(false));
  Decoder subject(Family::lte, {.frames = 4, .message_bits = 30032, .sent_bits = 55740},
                  {.iterations = 4, .device = GetParam(), .threads = 2});
  // OpenCL's working memory grows, and its driver may compile, at the first call.
  if (std::string(GetParam()) == "opencl") subject.decode_jobs(jobs);
  const std::size_t before = allocation_count();
  subject.decode_jobs(std::span(jobs).last(1));
  subject.decode_jobs(jobs);
  EXPECT_EQ(allocation_count(), before);
  for (const Traffic& traffic : mix)
    EXPECT_TRUE(unpack(traffic.bits, traffic.code.k()) == traffic.messages);

  Traffic larger("lte:tbs=75376,g=120000,qm=6", 1, 0.6);
  const Job job = larger.job(false);
  subject.decode_jobs({&job, 1});
  EXPECT_TRUE(larger.outcomes[0].ok);
  EXPECT_THAT(refusal_of([&] { subject.decode(job.input, job.output); }),
              HasSubstr("no code of its own"));
  EXPECT_THAT(refusal_of([&] { Decoder(Family::lte, {}, {.device = GetParam()}); }),
              HasSubstr("limit on message bits"));
  // Last, so that the rest runs under a sanitizer too.
  SKIP_WITHOUT_ALLOCATION_COUNT();
}

}  // namespace
}  // namespace parifold::test
