// What the conformance suites of named codes share. The parameter is the device.
#pragma once

#include <gmock/gmock.h>

#include "support/frames.hpp"
#include "support/test_data.hpp"

namespace parifold::test {

class EveryJobDevice : public testing::TestWithParam<const char*> {
 protected:
  // The messages, unpacked, and what became of them.
  struct Result {
    Bits messages;
    std::vector<Outcome> outcomes;
    Bits blocks_ok;

    friend bool operator==(const Result&, const Result&) = default;
  };

  void SetUp() override {
    if (const auto reason = why_missing(GetParam())) GTEST_SKIP() << *reason;
  }

  static Decoder decoder(const Code& code, DecoderOptions options = {}) {
    options.device = GetParam();
    return Decoder(code, options);
  }

  static Result decode(const Code& code, const DecodeInput& input,
                       const DecoderOptions& options = {}, HarqBuffer* harq = nullptr) {
    const std::size_t frames = input.llrs.size() / code.sent();
    std::vector<std::uint8_t> packed(frames * packed_bytes(code.k()), 0xFF);
    Result result{{}, std::vector<Outcome>(frames), Bits(frames * code.blocks(), 9)};
    const Job job{code,
                  input,
                  {.bits = packed, .outcomes = result.outcomes, .blocks_ok = result.blocks_ok},
                  harq};
    decoder(code, options).decode_jobs({&job, 1});
    result.messages = unpack(packed, code.k());
    return result;
  }
};

class EveryTurboKernel : public EveryJobDevice {};

}  // namespace parifold::test
