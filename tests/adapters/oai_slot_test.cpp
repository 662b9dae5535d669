// The plug-in's work on a slot, against the library's own chain for a whole transport block.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <random>
#include <thread>

#include "oai_slot/slot.h"
#include "parifold/parifold.hpp"

namespace parifold::oai {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using Bytes = std::vector<std::uint8_t>;
using Values = std::vector<std::int16_t>;

// Each of these follows from its `tbs` and `bg` by TS 38.212 5.2.2.
constexpr OaiFormat kTiny = {24, 1, 2, 7, 70, 30, 2, 0, 0};
constexpr OaiFormat kWithCrc16 = {3824, 1, 2, 384, 3840, 0, 1, 0, 0};
constexpr OaiFormat kWithCrc24a = {3840, 1, 1, 176, 3872, 8, 4, 0, 0};
constexpr OaiFormat kThreeSegments = {19464, 3, 1, 320, 7040, 520, 6, 0, 0};
constexpr OaiFormat kLimited = {19464, 3, 1, 320, 7040, 520, 2, 0, 21000};
constexpr OaiFormat kTwoOfGraph2 = {4008, 2, 2, 208, 2080, 40, 8, 0, 0};
constexpr OaiFormat kWith1024Qam = {3840, 1, 1, 176, 3872, 8, 10, 0, 6000};

Bytes with_crc(Bytes bytes, std::uint32_t polynomial, int length) {
  std::uint32_t rest = 0;
  for (std::size_t i = 0; i < 8 * bytes.size(); ++i) {
    const bool feedback = ((rest >> (length - 1) ^ bytes[i / 8] >> (7 - i % 8)) & 1) != 0;
    rest = rest << 1 ^ (feedback ? polynomial : 0);
  }
  for (int shift = length - 8; shift >= 0; shift -= 8)
    bytes.push_back(static_cast<std::uint8_t>(rest >> shift));
  return bytes;
}

// One HARQ process of a host: a payload, its segments, and the receiver's memory.
struct Process {
  // Each segment gets about `e` bits, and the last ones get a symbol more than the first.
  Process(const OaiFormat& shape, std::uint32_t e, unsigned seed)
      : format(shape),
        g((e / shape.qm * shape.segments + shape.segments - 1) * shape.qm),
        random(seed),
        sums(shape.segments, Values((shape.bg == 1 ? 66 : 50) * shape.z, -999)),
        bits(shape.segments, Bytes(shape.k / 8, 0xAA)),
        is_stale(shape.segments) {
    Bytes data(format.tbs / 8);
    for (std::uint8_t& byte : data) byte = static_cast<std::uint8_t>(random());
    start(data);
  }

  void start(const Bytes& data) {
    payload = data;
    const Bytes all = format.tbs > 3824 ? with_crc(data, 0x864CFB, 24) : with_crc(data, 0x1021, 16);
    const std::size_t size = all.size() / format.segments;
    messages.clear();
    for (const std::uint8_t* first = all.data(); messages.size() < format.segments; first += size) {
      const Bytes part(first, first + size);
      messages.push_back(format.segments > 1 ? with_crc(part, 0x800063, 24) : part);
      messages.back().resize(format.k / 8);
    }
    std::ranges::fill(is_stale, true);
  }

  int e_of(std::size_t segment) const {
    const std::uint32_t symbols = g / format.qm;
    const bool is_longer = segment >= format.segments - symbols % format.segments;
    return static_cast<int>((symbols / format.segments + (is_longer ? 1 : 0)) * format.qm);
  }

  // A byte for each sent bit.
  Bytes sent() const {
    const Code code(Grant{.family = Family::nr,
                          .tbs = format.tbs,
                          .g = g,
                          .qm = format.qm,
                          .rv = format.rv,
                          .bg = format.bg,
                          .buffer_limit = format.tbs_lbrm});
    Bytes packed(packed_bytes(g));
    Encoder(code, {.threads = 1}).encode(payload, packed);
    Bytes result(g);
    for (std::size_t i = 0; i < g; ++i) result[i] = packed[i / 8] >> (7 - i % 8) & 1;
    return result;
  }

  void transmit(std::uint32_t rv, double sigma, double gain = 32) {
    format.rv = rv;
    std::normal_distribution<double> noise;
    llrs.clear();
    for (const std::uint8_t bit : sent())
      llrs.push_back(static_cast<std::int16_t>(gain * (1 - 2 * bit + sigma * noise(random))));
  }

  void jam(std::size_t segment, int strength) {
    std::size_t first = 0;
    for (std::size_t r = 0; r < segment; ++r) first += e_of(r);
    for (std::int16_t& llr : std::span(llrs).subspan(first, e_of(segment)))
      llr = static_cast<std::int16_t>(random() % 2 == 0 ? strength : -strength);
  }

  OaiReceivedBlock block() {
    segments.clear();
    const std::int16_t* next = llrs.data();
    for (std::size_t r = 0; r < format.segments; next += e_of(r++))
      segments.push_back({next, e_of(r), sums[r].data(), &is_stale[r], bits[r].data(), true});
    return {format, 20, segments.data(), passed, 99};
  }

  // Returns the result of each segment.
  std::vector<bool> decode() {
    OaiReceivedBlock received = block();
    EXPECT_STREQ(parifold_oai_decode(&received, 1), nullptr);
    passed = received.passed;
    std::vector<bool> results(segments.size());
    for (std::size_t r = 0; r < results.size(); ++r) results[r] = segments[r].ok;
    EXPECT_EQ(passed, std::ranges::count(results, true));
    return results;
  }

  Bytes encode() const {
    std::vector<OaiSentSegment> parts(format.segments);
    for (std::size_t r = 0; r < parts.size(); ++r) parts[r] = {messages[r].data(), e_of(r)};
    Bytes output(packed_bytes(g) + 1, 0xFF);
    const OaiSentBlock whole = {format, parts.data(), output.data()};
    EXPECT_STREQ(parifold_oai_encode(&whole, 1), nullptr);
    EXPECT_EQ(output.back(), 0xFF);
    Bytes result(g);
    for (std::size_t i = 0; i < g; ++i) result[i] = output[i / 8] >> i % 8 & 1;
    return result;
  }

  OaiFormat format;
  std::uint32_t g;
  std::mt19937 random;
  Bytes payload;
  std::vector<Bytes> messages;
  Values llrs;
  std::vector<Values> sums;
  std::vector<Bytes> bits;
  std::deque<bool> is_stale;
  std::uint32_t passed = 0;
  std::vector<OaiReceivedSegment> segments;
};

constexpr std::array kFormats = {kTiny,    kWithCrc16,   kWithCrc24a, kThreeSegments,
                                 kLimited, kTwoOfGraph2, kWith1024Qam};

class OaiSlot : public testing::Test {
 protected:
  void SetUp() override { ASSERT_STREQ(parifold_oai_start(), nullptr); }
  void TearDown() override { EXPECT_STREQ(parifold_oai_stop(), nullptr); }
};

TEST_F(OaiSlot, EncodesLikeAWholeTransportBlock) {
  for (const OaiFormat& format : kFormats) {
    // The longer one goes round the circular buffer more than once.
    for (const std::uint32_t e : {format.k + 13, 7 * format.k + 2}) {
      Process process(format, e, 1);
      for (process.format.rv = 0; process.format.rv < 4; ++process.format.rv)
        EXPECT_EQ(process.encode(), process.sent()) << format.tbs << ", rv " << process.format.rv;
    }
  }
}

TEST_F(OaiSlot, AddsEachLlrAtThePlaceOfItsBit) {
  for (const OaiFormat& format : kFormats) {
    for (const std::uint32_t e : {format.k + 13, 7 * format.k + 2}) {
      Process process(format, e, 2);
      int total = 0;
      for (const std::uint32_t rv : {3, 1, 2, 0}) {
        process.transmit(rv, 0, 1);
        process.decode();
        total += process.e_of(0);
      }
      // Without `e`, the sent bits of this code are the whole circular buffer.
      const Code code =
          Code::parse("nr-ldpc:bg=" + std::to_string(format.bg) + ",z=" + std::to_string(format.z));
      Bytes message = process.messages[0];
      message.resize(packed_bytes(format.k));
      Bytes buffer(packed_bytes(code.sent()));
      Encoder(code).encode(message, buffer);
      // An LLR at any other place would have the wrong sign half the time, and lower this sum.
      int agreement = 0;
      for (std::size_t i = 0; i < code.sent(); ++i)
        agreement += process.sums[0][i] * (1 - 2 * (buffer[i / 8] >> (7 - i % 8) & 1));
      EXPECT_EQ(agreement, total) << format.tbs;
      const std::size_t first_filler = format.k - format.fillers - 2 * format.z;
      EXPECT_THAT(std::span(process.sums[0]).subspan(first_filler, format.fillers), Each(0));
    }
  }
}

TEST_F(OaiSlot, DecodesDifferentBlocksInOneCall) {
  std::deque<Process> processes;
  std::vector<OaiReceivedBlock> blocks;
  for (const OaiFormat& format : kFormats) {
    processes.emplace_back(format, 2 * format.k, 3).transmit(0, 0.5);
    blocks.push_back(processes.back().block());
  }
  ASSERT_STREQ(parifold_oai_decode(blocks.data(), blocks.size()), nullptr);
  for (std::size_t i = 0; i < blocks.size(); ++i) {
    EXPECT_EQ(blocks[i].passed, kFormats[i].segments);
    EXPECT_EQ(processes[i].bits, processes[i].messages);
    EXPECT_THAT(processes[i].is_stale, Each(false));
  }
}

TEST_F(OaiSlot, CombinesTransmissionsThatFailAlone) {
  for (const OaiFormat& format : {kThreeSegments, kLimited, kWithCrc16, kTwoOfGraph2}) {
    for (std::uint32_t rv = 0; rv < 4; ++rv) {
      Process process(format, format.k * 5 / 4, 4);
      process.transmit(0, 0.73);
      EXPECT_THAT(process.decode(), Each(false));
      process.transmit(rv, 0.73);
      EXPECT_THAT(process.decode(), Each(true)) << format.tbs << ", rv " << rv;
      EXPECT_EQ(process.bits, process.messages);
    }
  }
}

TEST_F(OaiSlot, KeepsTheSegmentsThatPassedThroughAJammedRetransmission) {
  Process process(kThreeSegments, 12000, 5);
  // The last segment is all zeros but for the transport block's CRC, and the middle one wholly.
  std::fill(process.payload.begin() + 500, process.payload.end(), 0);
  process.start(process.payload);
  process.transmit(0, 0.4);
  process.jam(2, 2);
  EXPECT_THAT(process.decode(), ElementsAre(true, true, false));
  process.transmit(0, 0.4);
  process.jam(0, 2000);
  process.jam(1, 2000);
  EXPECT_THAT(process.decode(), Each(true));
  EXPECT_EQ(process.bits, process.messages);
}

TEST_F(OaiSlot, DecodesAgainIfEverySegmentHadPassed) {
  Process process(kThreeSegments, 12000, 6);
  process.transmit(0, 0.4);
  ASSERT_THAT(process.decode(), Each(true));
  // This is how a segment that passed wrongly would look.
  process.bits[0] = process.bits[1];
  process.transmit(2, 0.4);
  EXPECT_THAT(process.decode(), Each(true));
  EXPECT_EQ(process.bits, process.messages);
}

TEST_F(OaiSlot, ForgetsTheOldPayloadWhenTheHostSaysSo) {
  Process process(kThreeSegments, 12000, 7);
  process.transmit(0, 0.2, 3000);
  process.jam(1, 3000);
  ASSERT_THAT(process.decode(), ElementsAre(true, false, true));
  process.start(Bytes(process.payload.size(), 0x5C));
  process.transmit(0, 0.4);
  process.jam(0, 32);
  EXPECT_THAT(process.decode(), ElementsAre(false, true, true));
  EXPECT_EQ(process.bits[2], process.messages[2]);
}

TEST_F(OaiSlot, SaturatesItsSums) {
  Process process(kWithCrc24a, 8000, 8);
  for (int round = 0; round < 3; ++round) {
    process.transmit(0, 0, 20000);
    EXPECT_THAT(process.decode(), Each(true));
    EXPECT_EQ(process.bits, process.messages);
  }
  EXPECT_EQ(std::abs(process.sums[0][0]), 32767);
}

TEST_F(OaiSlot, NeverPassesSilence) {
  for (const OaiFormat& format : kFormats) {
    for (const auto& [least, most] : {std::pair(0, 0), {0, 1}, {-1, 0}, {1, 1}, {-1, -1}}) {
      for (const std::uint32_t e : {2 * format.k, 9 * format.k}) {
        Process process(format, e, 9);
        std::uniform_int_distribution value(least, most);
        process.llrs.resize(process.g);
        for (const std::uint32_t rv : {0, 0, 2, 3, 1}) {
          process.format.rv = rv;
          for (std::int16_t& llr : process.llrs)
            llr = static_cast<std::int16_t>(value(process.random));
          EXPECT_THAT(process.decode(), Each(false)) << format.tbs << ": " << least << most;
        }
      }
    }
  }
}

TEST_F(OaiSlot, PassesAPayloadOfZeros) {
  for (const double sigma : {0.0, 0.6}) {
    Process process(kThreeSegments, 14000, 10);
    process.start(Bytes(process.payload.size(), 0));
    process.transmit(0, sigma);
    EXPECT_THAT(process.decode(), Each(true));
    EXPECT_EQ(process.bits, process.messages);
  }
}

TEST_F(OaiSlot, NamesAnInvalidBlockAndDecodesTheOthers) {
  using Spoil = void (*)(OaiReceivedBlock&);
  const std::vector<std::pair<Spoil, const char*>> cases = {
      {[](OaiReceivedBlock& block) { block.format.bg = 3; }, "BG is 3"},
      {[](OaiReceivedBlock& block) { block.format.z = 17; }, "Z is 17"},
      {[](OaiReceivedBlock& block) { block.format.k = 8448; }, "K is 8448"},
      {[](OaiReceivedBlock& block) { block.format.fillers = 7040; }, "F is 7040"},
      {[](OaiReceivedBlock& block) { block.format.qm = 0; }, "Qm is 0"},
      {[](OaiReceivedBlock& block) { block.format.rv = 4; }, "redundancy version is 4"},
      {[](OaiReceivedBlock& block) { block.format.tbs_lbrm = 9; }, "tbslbrm is 9"},
      {[](OaiReceivedBlock& block) { block.iterations = 0; }, "iteration limit is 0"},
      {[](OaiReceivedBlock& block) { block.segments[2].e = 7; }, "E is 7"},
      {[](OaiReceivedBlock& block) { block.segments[2].llrs = nullptr; }, "null pointer"}};
  for (const auto& [spoil, cause] : cases) {
    Process bad(kThreeSegments, 12000, 11);
    Process good(kWithCrc16, 8000, 12);
    bad.transmit(0, 0);
    good.transmit(0, 0);
    std::array blocks = {bad.block(), good.block()};
    spoil(blocks[0]);
    const char* const error = parifold_oai_decode(blocks.data(), blocks.size());
    ASSERT_NE(error, nullptr);
    EXPECT_THAT(error, testing::AllOf(HasSubstr("transport block 0: "), HasSubstr(cause)));
    EXPECT_EQ(blocks[0].passed, 0);
    EXPECT_THAT(bad.segments, Each(testing::Field(&OaiReceivedSegment::ok, false)));
    EXPECT_THAT(bad.sums[0], Each(-999));
    EXPECT_EQ(good.bits, good.messages);
  }
  const OaiSentBlock empty = {kTiny, nullptr, nullptr};
  EXPECT_THAT(parifold_oai_encode(&empty, 1), HasSubstr("is null"));
}

TEST_F(OaiSlot, ServesSeveralThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(kFormats.size());
  for (const OaiFormat& format : kFormats) {
    threads.emplace_back([&format] {
      EXPECT_STREQ(parifold_oai_start(), nullptr);
      for (unsigned seed = 0; seed < 10; ++seed) {
        Process process(format, 2 * format.k, seed);
        EXPECT_EQ(process.encode(), process.sent());
        process.transmit(0, 0.4);
        EXPECT_THAT(process.decode(), Each(true));
        EXPECT_EQ(process.bits, process.messages);
      }
      EXPECT_STREQ(parifold_oai_stop(), nullptr);
    });
  }
}

TEST(OaiSlotStart, IsNeededBeforeDecoding) {
  Process process(kTiny, 200, 13);
  process.transmit(0, 0);
  OaiReceivedBlock block = process.block();
  EXPECT_THAT(parifold_oai_decode(&block, 1), HasSubstr("not been initialised"));
  EXPECT_FALSE(process.segments[0].ok);
  EXPECT_THAT(parifold_oai_stop(), HasSubstr("not been initialised"));
}

#ifndef _WIN32
TEST(OaiSlotStart, NamesABadSetting) {
  for (const char* const name : {"PARIFOLD_OAI_DEVICE", "PARIFOLD_OAI_THREADS"}) {
    setenv(name, "2x", 1);
    EXPECT_THAT(parifold_oai_start(), HasSubstr("2x"));
    unsetenv(name);
  }
}
#endif

}  // namespace
}  // namespace parifold::oai
