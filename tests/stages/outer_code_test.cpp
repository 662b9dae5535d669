#include "stages/outer_code.h"

#include <gtest/gtest.h>

#include <cstddef>
#include <random>

#include "codes/outer/bch.hpp"
#include "core/bits.hpp"
#include "support/frames.hpp"

namespace parifold::test {
namespace {

// Returns the stage's verdict.
bool correct(const Bch& bch, std::uint8_t* packed, std::uint32_t bits) {
  struct Tables {
    common::CodeTables code;
    common::BchTables bch;
  };
  const auto tables = std::make_unique<Tables>();
  tables->code.bch_at = offsetof(Tables, bch);
  tables->bch = bch.tables();
  common::BlockState state = {};
  common::Block block = {};
  block.is.workspaces.k = bits;
  block.code = &tables->code;
  block.state = &state;
  block.bits = packed;
  common::OuterCodeRoom room = {};
  apply_outer_code(&block, &room);
  return state.unsatisfied == 0;
}

TEST(Bch, CorrectsUpToItsLimitAndNoFurther) {
  std::mt19937 random(3);
  for (const auto& [m, t] : {std::pair{14U, 12U}, {15U, 12U}, {16U, 12U}, {16U, 10U}, {16U, 8U}}) {
    const Bch bch(m, t);
    constexpr std::size_t kBits = 9003;
    auto word = pack(random_bits(kBits, m), kBits);
    bch.end_with_parity(word.data(), kBits);
    auto wrong = word;
    for (unsigned errors = 0; errors <= t + 3; ++errors) {
      auto mended = wrong;
      EXPECT_EQ(correct(bch, mended.data(), kBits), errors <= t) << m << " " << errors;
      EXPECT_TRUE(mended == (errors <= t ? word : wrong));
      // The first two are at the ends.
      const std::size_t bit =
          errors < 2 ? errors * (kBits - 1) : std::size_t{errors} * 500 + random() % 500;
      set_bit(wrong.data(), bit, !get_bit(wrong.data(), bit));
    }
  }
}

}  // namespace
}  // namespace parifold::test
