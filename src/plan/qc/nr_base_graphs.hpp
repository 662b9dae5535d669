// Matrices whose rows a GPU has written out one by one, so that their messages can be in registers.
//
// A graph fixes the columns of each row, and the order of the rows. Shifts still come from a table,
// but each column is kept turned by its shift in its first row, which then needs none. After the
// core, each row also has a leaf, which is a column that no other row has and that is never
// updated. A matrix may end after any row from the core's last on.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace parifold {

constexpr std::uint32_t kNrCoreRows = 4;

// The two base graphs of 5G NR.
struct NrGraph1 {
  static constexpr std::uint32_t kCoreColumns = 26;
  // For each row, a bit for each of the core's columns that it has.
  static constexpr std::array<std::uint32_t, 46> kColumns = {
      0xFDBE6F,  0x1EBDBBD, 0x31EE7F7, 0x2777DDB, 0x3,      0x61100B,  0x162C41,  0x4193,
      0x169100B, 0x162C03,  0x4196,    0xE11003,  0x42C03,  0x900089,  0x239001,  0x2042403,
      0x50080A,  0x234001,  0xC3002,   0x583,     0x400A09, 0x310022,  0x23001,   0x40406,
      0x400819,  0x40C2,    0x8015,    0x142,     0x280011, 0x2044002, 0x1002401, 0x2400082,
      0x1005001, 0x200806,  0x28081,   0x401042,  0x4C001,  0x802002,  0x1601,    0x8008A,
      0x20101,   0x4020A,   0x1000011, 0x2050002, 0x400281, 0x442};
  // As `order_rows` gives it.
  static constexpr std::array<std::uint8_t, 46> kOrder = {
      27, 42, 37, 40, 45, 22, 23, 25, 26, 28, 29, 30, 31, 32, 33, 34, 35, 36, 39, 38, 43, 41, 44,
      13, 18, 16, 17, 20, 21, 24, 10, 14, 6,  4,  19, 7,  12, 15, 5,  11, 9,  8,  1,  0,  2,  3};
  // The first rows keep their messages in 16 bits, and the others in 8.
  static constexpr std::uint32_t kWideRows = 4;
  // Of a thread's messages, the last words are in on-chip memory rather than in registers.
  static constexpr std::uint32_t kWordsOnChip = 80;
};

struct NrGraph2 {
  static constexpr std::uint32_t kCoreColumns = 14;
  static constexpr std::array<std::uint32_t, 42> kColumns = {
      0xE4F,  0x1BF9, 0x351B, 0x27F6, 0x803,  0x8A3,  0xAA1,  0x28A2, 0x1003, 0xD02,  0xC3,
      0x2281, 0x80A,  0x2103, 0x2842, 0xC01,  0x1A02, 0x1822, 0xC1,   0x403,  0x812,  0x2101,
      0x6,    0x29,   0x206,  0x21,   0x3084, 0x41,   0x26,   0x11,   0x2A4,  0x2002, 0x1021,
      0x484,  0x3001, 0x822,  0x85,   0x2400, 0x822,  0x1081, 0x2404, 0x822};
  static constexpr std::array<std::uint8_t, 42> kOrder = {
      22, 25, 37, 27, 31, 29, 12, 18, 40, 15, 24, 20, 21, 33, 23, 28, 34, 32, 35, 36, 38,
      39, 41, 9,  11, 14, 30, 16, 17, 26, 6,  7,  1,  3,  4,  8,  19, 10, 13, 5,  0,  2};
  static constexpr std::uint32_t kWideRows = 42;
  static constexpr std::uint32_t kWordsOnChip = 44;
};

// It does not count the leaf.
template <class BaseGraph>
constexpr std::uint32_t degree_of(std::uint32_t row) {
  return std::popcount(BaseGraph::kColumns[row]);
}

template <class BaseGraph>
constexpr std::uint32_t column_of(std::uint32_t row, std::uint32_t edge) {
  std::uint32_t columns = BaseGraph::kColumns[row];
  for (; edge != 0; --edge) columns &= columns - 1;
  return std::countr_zero(columns);
}

// A layer is a run of the order whose rows share no column. This is its first row's place there.
template <class BaseGraph>
constexpr std::uint32_t start_of_layer(std::uint32_t layer) {
  std::uint32_t place = 0;
  for (; layer != 0; --layer) {
    for (std::uint32_t used = 0; place < BaseGraph::kOrder.size() &&
                                 (used & BaseGraph::kColumns[BaseGraph::kOrder[place]]) == 0;)
      used |= BaseGraph::kColumns[BaseGraph::kOrder[place++]];
  }
  return place;
}

template <class BaseGraph>
constexpr std::uint32_t count_layers() {
  std::uint32_t layers = 0;
  while (start_of_layer<BaseGraph>(layers) != BaseGraph::kOrder.size()) ++layers;
  return layers;
}

}  // namespace parifold
