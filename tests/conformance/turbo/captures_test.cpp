// Soft bits from other people's receivers and test benches.
#include <fmt/format.h>

#include "conformance/every_job_device.hpp"
#include "support/vectors.hpp"

namespace parifold::test {
namespace {

TEST_P(EveryTurboKernel, DecodesCapturesFromRealEquipment) {
  SKIP_WITHOUT_TEST_DATA();
  const auto folder = test_data("recordings/srsran-captures");
  int passed = 0;
  int failed = 0;
  for (const auto& capture : nlohmann::json::parse(read_text(folder / "index.json"))) {
    if (capture["code"] != "lte_turbo") continue;
    const auto number = [&](const char* key) { return capture[key].get<int>(); };
    const std::string name = capture["name"];
    const Code code = Code::parse(fmt::format("lte:tbs={},g={},qm={},rv={}", number("tbs"),
                                              number("G"), number("Qm"), number("rv")));
    const Result result =
        decode(code, {.llrs = read_values<std::int16_t>(folder / (name + ".llr.i16")),
                      .positive_is_one = number("sign") < 0});
    const auto payload = folder / (name + ".payload.bin");
    ASSERT_EQ(result.outcomes[0].ok, std::filesystem::exists(payload)) << name;
    if (result.outcomes[0].ok) {
      EXPECT_TRUE(pack(result.messages, code.k()) == read_values<std::uint8_t>(payload)) << name;
    }
    ++(result.outcomes[0].ok ? passed : failed);
  }
  EXPECT_EQ(passed, 13);
  EXPECT_EQ(failed, 5);
}

// Where a stream's value is in the circular buffer, by TS 36.212 5.1.4.1.1.
std::size_t buffer_place(std::size_t stream, std::size_t index, std::size_t length,
                         std::size_t padded) {
  const std::size_t shifted = (padded - length + index + padded - (stream == 2 ? 1 : 0)) % padded;
  std::size_t column = 0;
  for (int bit = 0; bit < 5; ++bit) column |= (shifted >> bit & 1) << (4 - bit);
  const std::size_t place = column * (padded / 32) + shifted / 32;
  return stream == 0 ? place : padded + 2 * place + stream - 1;
}

TEST_P(EveryTurboKernel, DecodesDpdksVectors) {
  SKIP_WITHOUT_TEST_DATA();
  int files = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(test_data("recordings/dpdk-bbdev"))) {
    if (!entry.path().filename().string().starts_with("turbo_dec")) continue;
    ++files;
    auto fields = read_fields(entry.path());
    const auto has = [&](const char* flag) {
      return fields["op_flags"].find(flag) != std::string::npos;
    };
    const std::size_t k = std::stoul(fields.contains("k") ? fields["k"] : fields["k_pos"]);
    const std::size_t padded = (k + 4 + 31) / 32 * 32;
    const auto input = bytes_of(fields["input0"]);
    std::vector<std::int8_t> llrs;
    for (std::size_t first = 0; first + 3 * padded <= input.size(); first += 3 * padded) {
      for (std::size_t i = 0; i < 3 * (k + 4); ++i) {
        const std::size_t place = has("SUBBLOCK_DEINTERLEAVE")
                                      ? buffer_place(i % 3, i / 3, k + 4, padded)
                                      : i % 3 * padded + i / 3;
        llrs.push_back(static_cast<std::int8_t>(input[first + place]));
      }
    }
    const Code code =
        Code::parse(fmt::format("lte-turbo:k={}{}", k, has("CRC_TYPE_24B") ? ",crc=24b" : ""));
    const Result result = decode(code, {.llrs = llrs, .positive_is_one = has("POS_LLR_1_BIT_IN")});
    EXPECT_THAT(result.blocks_ok, testing::Each(1)) << entry.path();
    EXPECT_TRUE(pack(result.messages, k) == bytes_of(fields["hard_output0"])) << entry.path();
  }
  EXPECT_EQ(files, 7);
}

}  // namespace
}  // namespace parifold::test
