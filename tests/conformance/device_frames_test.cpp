// A GPU must make the very frames that the host makes, whose encoders are tested on known vectors.
#include "simulation/frames/device_frames.hpp"

#include <tuple>

#include "conformance/every_job_device.hpp"
#include "runtime/decoder_access.hpp"
#include "simulation/frames/test_frames.hpp"

namespace parifold::test {
namespace {

class EveryGpu : public EveryJobDevice {
 protected:
  // 35 frames leave a partial group, and their numbers pass 2^32.
  static constexpr std::uint64_t kFirst = 0xFFFFFFF0;
  static constexpr std::size_t kFrames = 35;

  void expect_the_hosts_frames(const Code& code, const Channel& channel,
                               Selection count = Selection::automatic) {
    SCOPED_TRACE(code.name());
    const FrameSource source(Decoder(code, {.device = "reference"}), 77, count);
    const ChannelModel model(channel, code);
    const std::size_t truth_bytes = packed_bytes(source.counted_bits());
    std::vector<float> llrs(kFrames * code.sent());
    std::vector<std::uint8_t> syndromes(kFrames * source.syndrome_bytes());
    std::vector<std::uint8_t> decided(kFrames * truth_bytes);
    std::vector<Outcome> outcomes(kFrames);
    FrameSource::Scratch scratch;
    for (std::uint32_t i = 0; i < kFrames; ++i) {
      source.make(model, kFirst + i, scratch, std::span(llrs).subspan(i * code.sent(), code.sent()),
                  syndromes.data() + i * source.syndrome_bytes(), &decided[i * truth_bytes]);
      for (std::size_t bit = 0; bit < i % 3; ++bit) {
        const std::size_t wrong = bit * (source.counted_bits() - 1);
        set_bit(&decided[i * truth_bytes], wrong, !get_bit(&decided[i * truth_bytes], wrong));
      }
      outcomes[i] = {.ok = i % 2 == 0, .iterations = i + 1};
    }

    const Decoder opener = decoder(Code::parse("uncoded:n=1"));
    Device& device = *DecoderAccess::gpu(opener);
    const ActiveDevice active(device);
    DeviceFrames frames(device, source);
    frames.make_room(kFrames);
    frames.generate(model, kFirst, kFrames);
    const auto expect_there = [&](const void* there, auto expected) {
      auto found = expected;
      if (!found.empty()) device.copy_now(found.data(), there, std::span(found).size_bytes());
      const auto [wrong, right] = std::ranges::mismatch(found, expected);
      ASSERT_TRUE(wrong == found.end())
          << +*wrong << " for " << +*right << " at " << wrong - found.begin();
    };
    expect_there(frames.input().llrs.data(), llrs);
    expect_there(frames.input().syndromes.data(), syndromes);

    device.copy_now(frames.output().bits.data(), decided.data(), decided.size());
    device.copy_now(frames.output().outcomes.data(), outcomes.data(), kFrames * sizeof(Outcome));
    const auto scores = frames.score();
    for (std::uint32_t i = 0; i < kFrames; ++i) {
      ASSERT_EQ(scores[i].wrong_bits, i % 3) << i;
      ASSERT_EQ(scores[i].outcome, 2 * (i + 1) + (i + 1) % 2) << i;
    }
  }
};

TEST_P(EveryGpu, MakesTheHostsWordsOfEveryFamily) {
  for (const char* const name : {"lte-turbo:k=40",
                                 "lte-turbo:k=1056,crc=24b,fillers=12,e=4001,rv=2",
                                 "lte-turbo:k=48,crc=8",
                                 "lte:tbs=9008,g=11400,qm=6",
                                 "nr-ldpc:bg=1,z=15",
                                 "nr-ldpc:bg=2,z=7,crc=16,rows=9",
                                 "nr-ldpc:bg=2,z=52,fillers=30,e=900,rv=3,qm=6",
                                 "nr:tbs=8456,rate=0.7,g=12000,qm=4",
                                 "nr:tbs=24,rate=0.2,g=144,qm=2,rnti=9,nid=4",
                                 "wifi:n=648,rate=2/3",
                                 "wimax:n=672,rate=3/4b",
                                 "dvb-s2:n=16200,rate=3/5,qm=3",
                                 "dvb-s2:n=16200,rate=1/4,bch=1",
                                 "dvb-s2x:n=32400,rate=1/5,bch=1",
                                 "ccsds-ar4ja:k=1024,rate=2/3",
                                 "ccsds-c2:n=8160",
                                 "ccsds-tc:n=128",
                                 "long:rate=0.1,n=10000",
                                 "dvb-s2:modcod=128apsk-3/4",
                                 "dvb-s2:modcod=bpsk-s-1/5",
                                 "dvb-t2:modcod=16qam-1/2,n=16200",
                                 "ccsds-turbo:k=1784,rate=1/2,crc=16,randomizer=255",
                                 "ccsds-turbo:k=3568,rate=1/6",
                                 "ccsds-ar4ja:k=1024,rate=1/2,randomizer=131071",
                                 "nr:mcs=9,prbs=99,cbgti=01"}) {
    for (const Selection count : {Selection::message, Selection::codeword})
      expect_the_hosts_frames(Code::parse(name), {Noise::crossover, 0.1}, count);
  }
  for (const Selection count : {Selection::message, Selection::codeword, Selection::sent}) {
    for (const Code& mother :
         {Code::parse(example("wifi_648.alist")), Code::parse("wifi:n=648,rate=1/2")})
      expect_the_hosts_frames(mother.adapted({.rate = 0.45, .positions = 90}), {}, count);
  }
}

TEST_P(EveryGpu, MakesTheHostsNoiseOnEveryChannel) {
  // A frame of the first ends within a symbol.
  for (const Code& code : {Code::parse("uncoded:n=131"), Code::parse("lte-turbo:k=40")}) {
    expect_the_hosts_frames(code, {Noise::erasure, 0.3});
    for (std::uint8_t modulation = 0; modulation < 5; ++modulation) {
      for (const Fading fading : {Fading::none, Fading::rayleigh}) {
        for (const Demapper demapper : {Demapper::exact, Demapper::max_log})
          expect_the_hosts_frames(
              code, {Noise::esn0, 14, static_cast<Modulation>(modulation), fading, demapper});
      }
    }
  }
}

TEST_P(EveryGpu, CountsWhatItsDecoderMakesOfTheHostsFramesInAnyBatches) {
  for (const Code& code : {Code::parse(example("wifi_648.alist")),
                           Code::parse("lte-turbo:k=104,crc=8"), Code::parse("nr-ldpc:bg=2,z=8")}) {
    Decoder subject = decoder(code, {.iterations = 8});
    const Channel channel{Noise::ebn0, 1.25};
    const FrameSource source(subject, 1, Selection::automatic);
    TestFrames frames(subject, source, 150);
    ThreadPool pool(1);
    frames.generate(pool, ChannelModel(channel, code), 0, 150);
    frames.decode(FramePlace::pinned, 0, 150);
    Counts expected;
    while (expected.frame_errors < 10 && expected.frames < 150)
      expected.add(frames.score(expected.frames), 0);

    Decoder narrow = decoder(code, {.iterations = 8, .frames_in_flight = 3});
    for (Decoder* const own : {&subject, &narrow}) {
      const SimulationResult result = simulate(*own, channel, {.errors = 10});
      EXPECT_EQ(std::tie(result.frames, result.bit_errors, result.undetected),
                std::tie(expected.frames, expected.bit_errors, expected.undetected));
      EXPECT_EQ(result.mean_iterations, expected.result(1).mean_iterations);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Conformance, EveryGpu, testing::Values("cuda", "opencl"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace parifold::test
