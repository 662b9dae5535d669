// Matrices whose rows a GPU has written out one by one, so that their messages can be in registers.
//
// A graph fixes only the degrees. Columns and shifts still come from a table, but for the first
// row: its columns are kept turned by its shifts, so that it needs none. After the core, each row
// also has a leaf, which is a column that no other row has and that is never updated. A matrix may
// end after any row from the core's last on.
#pragma once

#include <array>
#include <cstdint>

namespace parifold {

constexpr std::uint32_t kNrCoreRows = 4;

// The two base graphs of 5G NR.
struct NrGraph1 {
  static constexpr std::uint32_t kCoreColumns = 26;
  static constexpr std::array<std::uint8_t, 19> kFirstRow = {0,  1,  2,  3,  5,  6,  9,  10, 11, 12,
                                                             13, 15, 16, 18, 19, 20, 21, 22, 23};
  // The degree of each row, not counting its leaf.
  static constexpr std::array<std::uint8_t, 46> kDegrees = {
      19, 19, 19, 19, 2, 7, 8, 6, 9, 8, 6, 7, 6, 5, 6, 6, 5, 5, 5, 5, 5, 5, 4,
      4,  5,  4,  4,  3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 3, 4, 4, 3, 4, 3, 4, 4, 3};
  // The rows of a layer share no column. This is the first of each, and then the number of rows.
  static constexpr std::array<std::uint8_t, 33> kLayers = {
      0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
      18, 19, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44, 46};
  // A run of layers is left after the last that was sent. Each starts where a transmission may.
  static constexpr std::array<std::uint8_t, 4> kRuns = {0, 13, 27, 32};
  // The first rows keep their messages in 16 bits, and the others in 8.
  static constexpr std::uint32_t kWideRows = 4;
  // Of a thread's messages, the last words are in on-chip memory rather than in registers.
  static constexpr std::uint32_t kWordsOnChip = 80;
};

struct NrGraph2 {
  static constexpr std::uint32_t kCoreColumns = 14;
  static constexpr std::array<std::uint8_t, 8> kFirstRow = {0, 1, 2, 3, 6, 9, 10, 11};
  static constexpr std::array<std::uint8_t, 42> kDegrees = {
      8, 10, 8, 10, 3, 5, 5, 5, 3, 4, 4, 4, 3, 4, 4, 3, 4, 4, 3, 3, 3,
      3, 2,  3, 3,  2, 4, 2, 3, 2, 4, 2, 3, 3, 3, 3, 3, 2, 3, 3, 3, 3};
  static constexpr std::array<std::uint8_t, 29> kLayers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,
                                                           10, 11, 13, 14, 15, 16, 17, 19, 20, 22,
                                                           24, 26, 28, 30, 32, 34, 36, 39, 42};
  static constexpr std::array<std::uint8_t, 4> kRuns = {0, 16, 25, 28};
  static constexpr std::uint32_t kWideRows = 42;
  static constexpr std::uint32_t kWordsOnChip = 44;
};

}  // namespace parifold
