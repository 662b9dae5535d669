// Extreme values in every kind of code, input and output.
#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>

#include "conformance/every_job_device.hpp"
#include "conformance/matrices/every_kernel.hpp"
#include "core/soft_types.hpp"

namespace parifold::test {
namespace {

enum class Extreme : std::uint8_t {
  zeros,
  nans,
  random_certainties,
  random_huge,
  random_tiny,
  one_wrong_certainty,
  one_huge,
  huge,
  some_nans,
  true_certainties,
};
constexpr std::size_t kExtremes = static_cast<std::size_t>(Extreme::true_certainties) + 1;

// In place of the value `index` of a frame, whose bit has the sign `truth`.
float extreme_value(Extreme kind, std::size_t index, float llr, float truth, float random_sign) {
  switch (kind) {
    case Extreme::zeros: return 0 * random_sign;
    case Extreme::nans: return std::copysign(NAN, random_sign);
    case Extreme::random_certainties: return random_sign * INFINITY;
    case Extreme::random_huge: return random_sign * (index % 2 == 0 ? 1e30F : FLT_MAX);
    case Extreme::random_tiny: return random_sign * (index % 2 == 0 ? 1e-40F : 2e-25F);
    case Extreme::one_wrong_certainty: return (index == 7 ? -truth : truth) * INFINITY;
    case Extreme::one_huge: return index == 7 ? truth * 9e24F : llr;
    case Extreme::huge: return llr * 1e30F;
    case Extreme::some_nans: return index % 50 == 0 ? NAN : llr;
    case Extreme::true_certainties: break;
  }
  return truth * INFINITY;
}

// Each extreme frame lies between two plain ones, so it shares a pair or a vector with one.
constexpr std::size_t kFrames = 2 * kExtremes + 1;
constexpr std::size_t frame_of(Extreme kind) { return 2 * static_cast<std::size_t>(kind) + 1; }

std::vector<float> with_extremes(std::vector<float> llrs, const Bits& sent) {
  const std::size_t size = llrs.size() / kFrames;
  const Bits signs = random_bits(llrs.size(), 70);
  for (std::size_t i = 0; i < llrs.size(); ++i) {
    if (i / size % 2 == 0) continue;
    llrs[i] = extreme_value(static_cast<Extreme>(i / size / 2), i % size, llrs[i],
                            sent[i] != 0 ? -1 : 1, signs[i] != 0 ? -1 : 1);
  }
  return llrs;
}

template <class T>
std::vector<T> frame_in(const std::vector<T>& all, std::size_t frame) {
  const auto part = std::span(all).subspan(all.size() / kFrames * frame, all.size() / kFrames);
  return {part.begin(), part.end()};
}

template <class T>
std::vector<T> plain_frames(const std::vector<T>& all) {
  std::vector<T> plain;
  for (std::size_t frame = 0; frame < kFrames; frame += 2)
    std::ranges::copy(frame_in(all, frame), std::back_inserter(plain));
  return plain;
}

bool all_finite(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

// Gives `decode` all frames and then the plain ones alone, in each form of input, and `check` the
// results of all.
template <class Decode, class Check>
void expect_harmless(const std::vector<float>& llrs, Decode decode, Check check) {
  const auto in_form = [&](const char* form, const auto& values, bool auto_scale) {
    SCOPED_TRACE(form);
    const Decoded all = decode({.llrs = values, .auto_scale = auto_scale}, kFrames);
    EXPECT_TRUE(all_finite(all.soft));
    EXPECT_TRUE(all_finite(all.extrinsic));
    EXPECT_FALSE(all.outcomes[frame_of(Extreme::zeros)].ok);
    EXPECT_FALSE(all.outcomes[frame_of(Extreme::nans)].ok);
    EXPECT_EQ(all.outcomes[frame_of(Extreme::nans)].nans, llrs.size() / kFrames);
    EXPECT_EQ(all.outcomes[frame_of(Extreme::random_certainties)].nans, 0);
    EXPECT_TRUE(all.outcomes[frame_of(Extreme::true_certainties)].ok);
    check(all);
    EXPECT_TRUE(decode({.llrs = plain_frames(values), .auto_scale = auto_scale}, kExtremes + 1) ==
                (Decoded{plain_frames(all.bits), plain_frames(all.soft),
                         plain_frames(all.extrinsic), plain_frames(all.outcomes)}));
  };
  std::vector<Half> halves(llrs.size());
  std::ranges::transform(llrs, halves.begin(), [](float llr) { return to_half(llr); });
  in_form("floats", llrs, false);
  in_form("floats, scaled automatically", llrs, true);
  in_form("halves", halves, false);
}

// Around the zero word, which needs no encoder.
void expect_harmless_on(const ParityChecks& matrix, double sigma, Decoder subject) {
  const std::vector<float> llrs =
      through_awgn(matrix, Bits(kFrames * matrix.variables), sigma, 71).llrs;
  expect_harmless(
      with_extremes(llrs, Bits(llrs.size())),
      [&](const DecodeInput& input, std::size_t frames) {
        return decode_all(subject, input, frames);
      },
      [&](const Decoded& all) { expect_truthful(matrix, {}, all, *subject.options().iterations); });
}

TEST_P(EveryKernel, TakesExtremeValuesInEveryFormOfInput) {
  const Code code = Code::parse("nr-ldpc:bg=2,z=8");
  for (const DecoderOptions& options : its_methods(8)) {
    SCOPED_TRACE(method_name(options));
    expect_harmless_on(checks_of(code), 0.8, decoder(code, options));
  }
}

// A check takes its own way through a kernel by its degree, and by whether it has a leaf.
TEST_P(EveryKernel, TakesExtremeValuesInLeavesAndWideChecks) {
  ParityChecks matrix = random_matrix(300, 150, {3}, 72);
  for (const std::uint32_t degree : {1, 2, 3, 7, 8, 15, 32, 64, 127, 128, 290}) {
    for (const bool has_leaf : {false, true}) {
      auto& row = matrix.rows.emplace_back(degree);
      std::iota(row.begin(), row.end(), degree % 10);
      if (has_leaf) row.push_back(static_cast<std::uint32_t>(matrix.variables++));
    }
  }
  for (const DecoderOptions& options : its_methods(8)) {
    SCOPED_TRACE(method_name(options));
    expect_harmless_on(matrix, 0.6, decoder(Code(matrix), options));
  }
}

// Its messages add up to more than a half or a 16-bit integer holds.
TEST_P(EveryKernel, TakesExtremeValuesAtAVariableOfDegree3000) {
  const std::uint32_t z = GetParam().kernel.starts_with("circulants") ? 8 : 1;
  ParityChecks star{.variables = 3001 * z};
  for (std::uint32_t leaf = z; leaf < star.variables; ++leaf) star.rows.push_back({leaf % z, leaf});
  for (const DecoderOptions& options : its_methods(2)) {
    SCOPED_TRACE(method_name(options));
    expect_harmless_on(star, 0.5, decoder(Code(star), options));
  }
}

class EveryDevice : public EveryJobDevice {
 protected:
  static std::vector<Algorithm> algorithms_for(const Code& code) {
    // Large codes only add the joining of blocks, or an outer code, which any algorithm shows.
    if (code.n() > 10000) return {Algorithm::automatic};
    if (code.name().starts_with("lte")) return {Algorithm::max_log_map, Algorithm::log_map};
    return {Algorithm::min_sum, Algorithm::sum_product};
  }

  // The bits are the messages. A call without soft output may take another kernel.
  static Decoded decode_messages(Decoder& subject, const DecodeInput& input, std::size_t frames,
                                 bool soft, HarqBuffer* harq = nullptr) {
    const Code& code = subject.code();
    Decoded decoded{
        Bits(frames * packed_bytes(code.k())), std::vector(soft ? frames * code.n() : 0, NAN),
        std::vector(soft ? frames * code.sent() : 0, NAN), std::vector<Outcome>(frames)};
    const Job job{
        code, input, {decoded.bits, decoded.outcomes, decoded.soft, decoded.extrinsic}, harq};
    if (harq != nullptr) {
      subject.decode_jobs({&job, 1});
    } else {
      subject.decode(input, job.output);
    }
    decoded.bits = unpack(decoded.bits, code.k());
    return decoded;
  }

  // The codes here have too many checks, or too long a CRC, for a wrong frame to pass by chance.
  static void expect_right_if_ok(const Decoded& decoded, const Bits& messages) {
    for (std::size_t frame = 0; frame < kFrames; ++frame) {
      const Outcome& outcome = decoded.outcomes[frame];
      EXPECT_EQ(outcome.ok, outcome.unsatisfied == 0) << "frame " << frame;
      EXPECT_TRUE(!outcome.ok || frame_in(decoded.bits, frame) == frame_in(messages, frame))
          << "frame " << frame;
    }
  }

  static void expect_harmless_for(const char* name, bool ok_is_sure = true) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, kFrames, 73);
    const auto llrs = with_extremes(received(code, messages, 0.4, 74), encode(code, messages));
    for (const Algorithm algorithm : algorithms_for(code)) {
      Decoder subject = decoder(code, {.iterations = 6, .algorithm = algorithm});
      for (const bool soft : {false, true}) {
        SCOPED_TRACE(
            fmt::format("{}, algorithm {}, soft {}", name, static_cast<int>(algorithm), soft));
        expect_harmless(
            llrs,
            [&](const DecodeInput& input, std::size_t frames) {
              return decode_messages(subject, input, frames, soft);
            },
            [&](const Decoded& all) {
              EXPECT_TRUE(plain_frames(all.bits) == plain_frames(messages));
              if (ok_is_sure) expect_right_if_ok(all, messages);
            });
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Conformance, EveryDevice,
                         testing::Values("reference", "cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

TEST_P(EveryDevice, TakesExtremeValuesInTurboBlocks) {
  expect_harmless_for("lte-turbo:k=104", false);
  // Repetition adds certainties up, or sets them against each other.
  expect_harmless_for("lte-turbo:k=256,crc=24b,fillers=5,e=4000");
}

TEST_P(EveryDevice, TakesExtremeValuesInLdpcBlocks) {
  expect_harmless_for("nr-ldpc:bg=1,z=32,rows=8");
  expect_harmless_for("nr-ldpc:bg=2,z=32,rows=12");
  expect_harmless_for("nr-ldpc:bg=2,z=10,crc=24b,fillers=9,e=2500");
}

TEST_P(EveryDevice, TakesExtremeValuesInTransportBlocks) {
  expect_harmless_for("lte:tbs=6200,g=12000,qm=2");
  expect_harmless_for("nr:tbs=3840,bg=2,g=9000,qm=2");
}

TEST_P(EveryDevice, TakesExtremeValuesUnderAnOuterCode) {
  expect_harmless_for("dvb-s2:n=16200,rate=2/3,bch=1");
}

// The second transmission has the first one's extreme frames negated, so that +inf meets -inf.
TEST_P(EveryDevice, CombinesExtremeValuesWithTheirOpposites) {
  for (const char* name : {"lte:tbs=1000,g=2400,qm=2", "nr-ldpc:bg=2,z=32,crc=24b,e=800"}) {
    const Code code = Code::parse(name);
    const Bits messages = valid_messages(code, kFrames, 75);
    const auto plain = received(code, messages, 0.5, 76);
    const auto llrs = with_extremes(plain, encode(code, messages));
    auto opposites = llrs;
    for (std::size_t i = 0; i < llrs.size(); ++i)
      opposites[i] *= i / code.sent() % 2 == 0 ? 1.0F : -1.0F;
    Decoder subject = decoder(code, {.iterations = 6});
    for (const bool auto_scale : {false, true}) {
      SCOPED_TRACE(fmt::format("{}, auto_scale {}", name, auto_scale));
      HarqBuffer harq;
      const auto transmit = [&](const std::vector<float>& values) {
        const Decoded decoded = decode_messages(subject, {.llrs = values, .auto_scale = auto_scale},
                                                kFrames, true, &harq);
        EXPECT_TRUE(all_finite(decoded.soft) && all_finite(decoded.extrinsic));
        EXPECT_TRUE(plain_frames(decoded.bits) == plain_frames(messages));
        expect_right_if_ok(decoded, messages);
        return decoded.outcomes;
      };
      transmit(llrs);
      EXPECT_FALSE(transmit(opposites)[frame_of(Extreme::random_certainties)].ok);
      // Nothing is left of them, in memory or in a file.
      const TemporaryFolder folder;
      harq.save(folder.path("harq.npz"));
      harq = HarqBuffer::load(folder.path("harq.npz"));
      const auto outcomes = transmit(plain);
      for (const Extreme kind :
           {Extreme::zeros, Extreme::nans, Extreme::random_certainties, Extreme::random_huge})
        EXPECT_TRUE(outcomes[frame_of(kind)].ok) << "frame " << frame_of(kind);
    }
  }
}

}  // namespace
}  // namespace parifold::test
