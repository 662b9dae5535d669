// A result does not depend on where its arrays are, on their form, or on how the call is made.
#include <fmt/format.h>

#include "conformance/calls/every_caller.hpp"
#include "support/radio.hpp"

namespace parifold::test {
namespace {

INSTANTIATE_TEST_SUITE_P(Conformance, EveryCaller, testing::Values("cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

TEST_P(EveryCaller, GetsTheSameFromAnyMemoryBlockingOrSubmittedOnOneCardOrTwo) {
  for (const Workload& work : every_kind_of_kernel()) {
    SCOPED_TRACE(work.code.name());
    Decoder one = decoder(work.code, work.options);
    Decoder two = on_two_cards(work.code, work.options);
    const CallResult expected = result_of(one, work, {.llrs = work.llrs});
    const auto passed = std::ranges::count(expected.outcomes, true, &Outcome::ok);
    EXPECT_TRUE(passed > 0 && std::cmp_less(passed, work.frames)) << passed;

    EXPECT_TRUE(result_of(two, work, {.llrs = work.llrs}) == expected);
    for (Decoder* subject : {&one, &two}) {
      CallResult result(work);
      subject->submit({.llrs = work.llrs}, result.output()).wait();
      EXPECT_TRUE(result == expected);
      for (const Memory memory : {Memory::pinned, Memory::device}) {
        for (const bool is_submitted : {false, true}) {
          result = CallResult(work);
          const Buffer llrs = copy_in(memory, *subject, work.llrs);
          const Buffer bits = copy_in(memory, *subject, result.bits);
          const Buffer outcomes = copy_in(memory, *subject, result.outcomes);
          const Buffer soft = copy_in(memory, *subject, result.soft);
          const DecodeOutput output{bits.as<std::uint8_t>(), outcomes.as<Outcome>(),
                                    soft.as<float>()};
          if (is_submitted) {
            subject->submit({.llrs = llrs.as<float>()}, output).wait();
          } else {
            subject->decode({.llrs = llrs.as<float>()}, output);
          }
          copy_out(bits, result.bits);
          copy_out(outcomes, result.outcomes);
          copy_out(soft, result.soft);
          EXPECT_TRUE(result == expected) << subject->device() << is_submitted;
        }
      }
    }
  }
}

TEST_P(EveryCaller, GetsTheSameFromWideOrStridedValues) {
  for (const Workload& work : every_kind_of_kernel()) {
    SCOPED_TRACE(work.code.name());
    Decoder subject = decoder(work.code, work.options);
    const CallResult expected = result_of(subject, work, {.llrs = work.llrs});
    const std::vector<double> doubles(work.llrs.begin(), work.llrs.end());
    EXPECT_TRUE(result_of(subject, work, {.llrs = doubles}) == expected);

    const auto sent = static_cast<std::ptrdiff_t>(work.code.sent());
    const auto frames = static_cast<std::ptrdiff_t>(work.frames);
    for (const Strides strides : {Strides{1, frames}, {2 * sent + 3, 2}, {-sent, -1}}) {
      std::vector<double> spread(4 * doubles.size());
      double* const first = &spread[doubles.size()];
      for (std::ptrdiff_t i = 0; i < frames * sent; ++i)
        first[i / sent * strides.frame + i % sent * strides.value] = doubles[i];
      const SoftValues values(first, doubles.size(), SoftType::f64, strides);
      EXPECT_TRUE(result_of(subject, work, {.llrs = values}) == expected) << strides.frame;
    }

    const auto wide = scaled<std::int64_t>(work.llrs, 1e5F);
    const std::vector<float> narrow(wide.begin(), wide.end());
    EXPECT_TRUE(result_of(subject, work, {.llrs = wide}) ==
                result_of(subject, work, {.llrs = narrow, .auto_scale = true}));
  }
}

TEST_P(EveryCaller, GetsAByteForEachBitInAnyMemory) {
  for (const Workload& work : every_kind_of_kernel()) {
    SCOPED_TRACE(work.code.name());
    Decoder subject = decoder(work.code, work.options);
    std::vector<std::uint8_t> packed(work.frames * packed_bytes(work.code.k()));
    subject.decode({.llrs = work.llrs}, {.bits = packed});
    const Bits expected = unpack(packed, work.code.k());
    Bits bytes(expected.size(), 9);
    const Buffer on_device = copy_in(Memory::device, subject, bytes);
    subject.decode({.llrs = work.llrs}, {.bits = bytes, .unpacked = true});
    EXPECT_TRUE(bytes == expected);
    on_two_cards(work.code, work.options)
        .decode({.llrs = work.llrs}, {.bits = bytes = Bits(bytes.size(), 9), .unpacked = true});
    EXPECT_TRUE(bytes == expected);
    subject.decode({.llrs = work.llrs}, {.bits = on_device.as<std::uint8_t>(), .unpacked = true});
    copy_out(on_device, bytes = Bits(bytes.size()));
    EXPECT_TRUE(bytes == expected);
  }
}

TEST_P(EveryCaller, GetsAByteForEachBitOfALargeCallAtAnyAddress) {
  const Workload work("wifi:n=1296,rate=1/2", 1001, 0.6);
  Decoder subject = decoder(work.code);
  const Bits expected = valid_messages(work.code, work.frames, 1);
  for (const std::size_t first : {0, 3, 8}) {
    Bits bytes(first + expected.size() + 1, 9);
    const auto output = std::span(bytes).subspan(first, expected.size());
    subject.decode({.llrs = work.llrs}, {.bits = output, .unpacked = true});
    EXPECT_TRUE(std::ranges::equal(output, expected) && bytes.back() == 9) << first;
  }
}

TEST_P(EveryCaller, TakesHardBitsAndSyndromesUnpacked) {
  const ParityChecks matrix = random_matrix(1001, 499, {3}, 1);
  const Frames frames = noisy_words(matrix, 700, 0.6, 2);
  Bits hard(frames.llrs.size());
  std::ranges::transform(frames.llrs, hard.begin(), [](float llr) { return llr < 0; });
  const Bits syndromes = unpack(frames.syndromes, matrix.rows.size());
  Decoder subject = decoder(Code(matrix), {.iterations = 6});
  const auto decoded = [&](DecodeInput input) {
    input.crossover = 0.05;
    return decode_all(subject, input, frames.count);
  };
  const Decoded expected = decoded({.bits = pack(hard, 1001), .syndromes = frames.syndromes});
  EXPECT_GT(expected.frames_ok(), frames.count / 4);
  EXPECT_TRUE(decoded({.unpacked_bits = hard, .unpacked_syndromes = syndromes}) == expected);
  std::vector<double> doubles(hard.begin(), hard.end());
  EXPECT_TRUE(decoded({.syndromes = frames.syndromes, .unpacked_bits = doubles}) == expected);
  const Buffer bits = copy_in(Memory::device, subject, hard);
  const Buffer checks = copy_in(Memory::device, subject, syndromes);
  EXPECT_TRUE(decoded({.unpacked_bits = bits.as<std::uint8_t>(),
                       .unpacked_syndromes = checks.as<std::uint8_t>()}) == expected);

  doubles.back() = 0.5;
  hard[hard.size() / 2] = 255;
  EXPECT_EQ(refusal_of([&] { decoded({.unpacked_bits = doubles}); }),
            "hard bits must be 0 or 1, not 0.5");
  EXPECT_EQ(refusal_of([&] { decoded({.unpacked_bits = hard}); }),
            "hard bits must be 0 or 1, not 255");
}

TEST_P(EveryCaller, GetsTheIterationsOfItsCallAsIfTheyWereTheDecoders) {
  for (Workload& work : every_kind_of_kernel()) {
    SCOPED_TRACE(work.code.name());
    // The fitted scale of sum-product and log-MAP depends on them.
    if (work.code.has_matrix()) work.options.algorithm = Algorithm::sum_product;
    const auto values = scaled<std::int8_t>(work.llrs, 8);
    Decoder subject = decoder(work.code, work.options);
    const CallResult usual = result_of(subject, work, {.llrs = values});
    for (const int iterations : {2, 40}) {
      work.options.iterations = iterations;
      Decoder made_so = decoder(work.code, work.options);
      const CallResult expected = result_of(made_so, work, {.llrs = values});
      EXPECT_FALSE(expected == usual);
      EXPECT_TRUE(result_of(subject, work, {.llrs = values}, {.iterations = iterations}) ==
                  expected);
    }
    EXPECT_TRUE(result_of(subject, work, {.llrs = values}) == usual);
  }
}

TEST_P(EveryCaller, GetsTheIterationsOfEachJob) {
  for (const char* name : {"nr:tbs=120,bg=2,g=400,qm=2", "lte:tbs=120,g=400,qm=2"}) {
    for (const Precision precision : {Precision::automatic, Precision::f32}) {
      const Workload work(name, 1, 5);
      std::array<Outcome, 3> outcomes;
      std::vector<Job> jobs;
      jobs.reserve(outcomes.size());
      for (Outcome& outcome : outcomes)
        jobs.push_back({work.code, {.llrs = work.llrs}, {.outcomes = {&outcome, 1}}});
      jobs[0].iterations = 3;
      jobs[2].iterations = 30;
      decoder(work.code, {.precision = precision}).decode_jobs(jobs, {.iterations = 5});
      EXPECT_EQ(fmt::format("{} {} {}", outcomes[0].iterations, outcomes[1].iterations,
                            outcomes[2].iterations),
                "3 5 30")
          << name;
    }
  }
}

}  // namespace
}  // namespace parifold::test
