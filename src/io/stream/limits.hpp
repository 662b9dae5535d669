// What a reader holds in memory at most. Those of a matrix itself are in
// codes/graph/sparse_matrix.hpp.
#pragma once

#include <cstdint>

namespace parifold {

constexpr std::uint64_t kLongestLine = std::uint64_t{1} << 28;
// This limits a compressed file, and an array that is held whole. Streams of frames have no limit.
constexpr std::uint64_t kMostUnpackedBytes = std::uint64_t{1} << 31;
constexpr std::uint64_t kMostJsonBytes = std::uint64_t{1} << 29;
constexpr std::uint64_t kMostUtf16Bytes = std::uint64_t{1} << 30;
// An archive is read from its end, so it is held whole before its size is known.
constexpr std::uint64_t kMostStreamedArchiveBytes = std::uint64_t{1} << 29;

}  // namespace parifold
