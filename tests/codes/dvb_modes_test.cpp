// What an operator writes for a mode of DVB-S2 or S2X gives that mode's code, or is refused.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "codes/code_access.hpp"
#include "support/test_data.hpp"

namespace parifold::test {
namespace {

using testing::HasSubstr;

struct Mode {
  explicit Mode(const nlohmann::json& entry)
      : name(entry["name"]),
        code(entry["ldpc"]),
        rate(name.substr(name.find(' ') + 1)),
        n(entry["n"]),
        qm(entry["bits_per_symbol"]),
        is_s2(entry["standard"] == "s2") {
    if (rate.ends_with("-L")) rate.resize(rate.size() - 2);
    if (!entry["columns"].is_null()) entry["columns"].get_to(columns);
  }

  // Bit j of symbol i is bit i of column `columns[j]`.
  bool is_sent_by(const Code& other) const {
    if (other.fingerprint() != Code::parse(code).fingerprint()) return false;
    const auto positions = model_of(other).sent_positions();
    for (std::uint32_t i = 0; i < n; ++i) {
      if (positions[i] != (columns.empty() ? i : columns[i % qm] * (n / qm) + i / qm)) return false;
    }
    return true;
  }

  std::string name;
  std::string code;
  // As in the mode's name.
  std::string rate;
  std::uint32_t n;
  std::uint32_t qm;
  bool is_s2;
  std::vector<std::uint32_t> columns;
};

class DvbModes : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_TEST_DATA();
    const auto file = nlohmann::json::parse(read_text(test_data("radio/dvb_s2_modcods.json")));
    for (const auto& entry : file["modcods"]) modes_.emplace_back(entry);
    ASSERT_EQ(modes_.size(), 116);
  }

  std::vector<Mode> modes_;
};

TEST_F(DvbModes, TheRateInAModesNameGivesItsMatrixOrSaysWhatDoes) {
  std::vector<std::string> with_another_codes_label;
  for (const Mode& mode : modes_) {
    const std::string name = fmt::format("dvb-s2x:n={},rate={}", mode.n, mode.rate);
    const std::string fingerprint = Code::parse(mode.code).fingerprint();
    try {
      if (Code::parse(name).fingerprint() != fingerprint)
        with_another_codes_label.push_back(mode.name);
    } catch (const InputError& error) {
      const bool is_s2x = mode.code.starts_with("dvb-s2x");
      EXPECT_THAT(error.what(),
                  HasSubstr(is_s2x ? mode.code.substr(mode.code.rfind('=') + 1) : mode.code))
          << mode.name;
    }
  }
  // The standard gives the labels 26/45 and 7/9 to codes that have no other name.
  EXPECT_THAT(with_another_codes_label, testing::UnorderedElementsAre("8APSK 26/45-L", "16APSK 7/9",
                                                                      "32APSK 7/9", "128APSK 7/9"));
}

TEST_F(DvbModes, QmGivesAModesInterleaverOrIsRefused) {
  for (const Mode& mode : modes_) {
    if (!mode.is_s2 && mode.columns.empty()) continue;
    const std::string name = fmt::format("dvb-s2:n={},rate={},qm={}", mode.n, mode.rate, mode.qm);
    const auto parse = [&] { return Code::parse(name); };
    const auto is_s2s_own = [&](const Mode& other) {
      return other.is_s2 && other.n == mode.n && other.rate == mode.rate && other.qm == mode.qm;
    };
    if (mode.is_s2) {
      EXPECT_TRUE(mode.is_sent_by(parse())) << name;
    } else if (std::ranges::none_of(modes_, is_s2s_own)) {
      EXPECT_THROW(parse(), InputError) << name;
      const std::string message = refusal_of(parse);
      if (message.find(mode.name + " is a mode") != std::string::npos) {
        EXPECT_THAT(message, HasSubstr(mode.code + " without qm="));
      }
    }
  }
}

}  // namespace
}  // namespace parifold::test
