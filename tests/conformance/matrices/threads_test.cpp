// What the headers promise of threads. ThreadSanitizer makes these tests sharp.
#include <array>
#include <future>
#include <latch>

#include "conformance/every_job_device.hpp"

namespace parifold::test {
namespace {

constexpr unsigned kThreads = 3;

// Runs `work(thread)` in threads that start together, and then once more for each, alone. The
// threads go first, so that they race to make whatever is made on first use.
template <class Work>
void expect_the_same_side_by_side(Work work) {
  std::latch start(kThreads);
  std::array<std::future<decltype(work(0))>, kThreads> results;
  for (unsigned thread = 0; thread < kThreads; ++thread) {
    results[thread] = std::async(std::launch::async, [&, thread] {
      start.arrive_and_wait();
      return work(thread);
    });
  }
  for (const auto& result : results) result.wait();
  for (unsigned thread = 0; thread < kThreads; ++thread)
    EXPECT_TRUE(results[thread].get() == work(thread)) << "thread " << thread;
}

std::vector<Code> codes_of_every_kind() {
  std::vector<Code> codes = {Code(random_matrix(200, 100, {3}, 80)),
                             Code::parse(example("wifi_648.alist"))};
  codes.push_back(Code(random_matrix(200, 100, {3}, 81)).adapted({.rate = 0.45}));
  for (const char* name :
       {"ccsds-ar4ja:k=1024,rate=2/3", "nr-ldpc:bg=2,z=13", "nr:tbs=200,rate=0.4,g=600,qm=6",
        "dvb-s2:n=16200,rate=2/5,bch=1", "lte:tbs=6200,g=12000,qm=2"})
    codes.push_back(Code::parse(name));
  return codes;
}

TEST(Threads, ShareACodeAndAnEncoder) {
  for (const Code& code : codes_of_every_kind()) {
    SCOPED_TRACE(code.name());
    const Encoder encoder(code);
    expect_the_same_side_by_side([&](unsigned thread) {
      const auto messages = pack(random_bits(2 * code.k(), thread), code.k());
      Bits sent(2 * packed_bytes(code.sent()));
      encoder.encode(messages, sent);
      Bits syndrome(packed_bytes(code.m()));
      if (code.has_matrix())
        encoder.syndrome(pack(random_bits(code.n(), thread), code.n()), syndrome);
      const auto positions = code.message_positions();
      return std::tuple(sent, syndrome, code.fingerprint(),
                        std::vector(positions.begin(), positions.end()));
    });
  }
}

// A standard's tables are made once for the whole process.
TEST(Threads, ParseNamesSideBySide) {
  for (const char* name : {"dvb-t2:n=16200,rate=3/5,bch=1", "nr-ldpc:bg=1,z=11", "ccsds-tc:n=256",
                           "lte-turbo:k=328,crc=24a"}) {
    SCOPED_TRACE(name);
    expect_the_same_side_by_side([&](unsigned thread) {
      const Code code = Code::parse(name);
      return encode(code, valid_messages(code, 1, thread));
    });
  }
}

class ThreadsOnEveryDevice : public EveryJobDevice {};

INSTANTIATE_TEST_SUITE_P(Conformance, ThreadsOnEveryDevice,
                         testing::Values("reference", "cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

TEST_P(ThreadsOnEveryDevice, RunSeparateDecodersOfOneCodeSideBySide) {
  for (const Code& code : codes_of_every_kind()) {
    SCOPED_TRACE(code.name());
    expect_the_same_side_by_side([&](unsigned thread) {
      Decoder subject = decoder(code, {.iterations = 4, .threads = 2});
      Decoded decoded;
      for (const unsigned frames : {1, 5}) {
        const auto llrs = received(code, valid_messages(code, frames, thread), 0.8, thread);
        decoded.append(decode_all(subject, {.llrs = llrs}, frames));
      }
      return decoded;
    });
  }
}

}  // namespace
}  // namespace parifold::test
