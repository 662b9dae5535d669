// The encoder gives the same on a GPU and in threads as for one frame on the CPU, which the
// standards' vectors check.
#include "conformance/calls/every_caller.hpp"

namespace parifold::test {
namespace {

class EveryEncoder : public EveryCaller {
 protected:
  using Method = decltype(&Encoder::encode);

  static void expect_the_same(const Code& code, Method method, std::size_t input_bits,
                              std::size_t output_bits, std::size_t frames) {
    SCOPED_TRACE(code.name());
    const Bits input = random_bits(frames * input_bits, 1);
    const auto packed = pack(input, input_bits);
    std::vector<std::uint8_t> expected(frames * packed_bytes(output_bits));
    const Encoder alone(code, {.threads = 1});
    (alone.*method)(packed, expected, {});

    const Encoder subject(code, {.device = GetParam(), .threads = 3});
    const Decoder owner = decoder(Code::parse("wifi:n=648,rate=1/2"));
    for (const bool unpacked : {false, true}) {
      const Bits wanted = unpacked ? unpack(expected, output_bits) : expected;
      Bits output(wanted.size(), 9);
      const Buffer from = copy_in(Memory::device, owner, unpacked ? input : packed);
      const Buffer to = copy_in(Memory::device, owner, output);
      // Two calls, of which the second starts within its buffers.
      const std::size_t first_in = from.size() / frames;
      const std::size_t first_out = to.size() / frames;
      (subject.*method)(from.as<std::uint8_t>().first(first_in),
                        to.as<std::uint8_t>().first(first_out), {.unpacked = unpacked});
      (subject.*method)(from.as<std::uint8_t>().subspan(first_in),
                        to.as<std::uint8_t>().subspan(first_out), {.unpacked = unpacked});
      copy_out(to, output);
      EXPECT_TRUE(output == wanted) << unpacked;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Conformance, EveryEncoder, testing::Values("cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

TEST_P(EveryEncoder, EncodesEachKindOfCode) {
  const Code matrix(random_matrix(1001, 499, {3}, 1));
  for (const Code& code :
       {Code::parse("nr-ldpc:bg=2,z=15,crc=16,fillers=7,e=301"),
        Code::parse("lte:tbs=7000,g=9000,qm=2,rnti=5,cell=1,subframe=2"),
        Code::parse("dvb-s2:n=16200,rate=2/3,bch=1"), Code::parse("ccsds-ar4ja:k=1024,rate=1/2"),
        Code::parse("ccsds-c2"), Code::parse("wifi:n=648,rate=1/2").adapted({.rate = 0.45}), matrix,
        matrix.adapted({.rate = 0.45}), Code(random_matrix(12000, 3000, {3}, 1))})
    expect_the_same(code, &Encoder::encode, code.k(), code.sent(), 70);
}

TEST_P(EveryEncoder, EncodesMoreFramesThanOnePartHolds) {
  const Code code = Code::parse("nr-ldpc:bg=1,z=384,e=8800");
  expect_the_same(code, &Encoder::encode, code.k(), code.sent(),
                  GetParam() == std::string("cuda") ? 11000 : 100);
}

TEST_P(EveryEncoder, FindsSyndromes) {
  const Code matrix(random_matrix(1001, 499, {3}, 1));
  for (const Code& code :
       {matrix, matrix.adapted({.rate = 0.45}), Code::parse("wifi:n=648,rate=1/2")}) {
    expect_the_same(code, &Encoder::syndrome, code.n(), code.m(), 70);
    expect_the_same(code, &Encoder::syndrome_from_sent, code.sent(), code.m(), 70);
  }
}

TEST_P(EveryEncoder, HidesPuncturedBitsAndRefusesDataInThePadding) {
  const Code code = Code(random_matrix(1001, 499, {3}, 1)).adapted({.rate = 0.55});
  const Encoder subject(code, {.device = GetParam()});
  const Decoder owner = decoder(Code::parse("wifi:n=648,rate=1/2"));
  const Buffer keys = copy_in(Memory::device, owner, Bits(2 * code.sent()));
  Bits syndromes(2 * code.m());
  const Buffer output = copy_in(Memory::device, owner, syndromes);
  subject.syndrome_from_sent(keys.as<std::uint8_t>(), output.as<std::uint8_t>(),
                             {.unpacked = true});
  copy_out(output, syndromes);
  EXPECT_FALSE(std::ranges::equal(std::span(syndromes).first(code.m()),
                                  std::span(syndromes).last(code.m())));

  const Buffer word = copy_in(Memory::device, owner, Bits(packed_bytes(code.n()), 1));
  EXPECT_THAT(refusal_of([&] {
                subject.syndrome(word.as<std::uint8_t>(),
                                 output.as<std::uint8_t>().first(packed_bytes(code.m())));
              }),
              testing::HasSubstr("has data in the 7 bits that pad"));
}

}  // namespace
}  // namespace parifold::test
