// What GPU back ends call their kernels.
#pragma once

namespace parifold {

constexpr const char* kCirculantsInThreads = "circulants-in-threads";
constexpr const char* kOnChip = "on-chip";
constexpr const char* kStreamed = "streamed";
constexpr const char* kWindowsInThreads = "windows-in-threads";

}  // namespace parifold
