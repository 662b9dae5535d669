// Input as it was before someone compressed it, or saved it in another encoding.
#pragma once

#include <string_view>

#include "io/stream/input_file.hpp"
#include "io/stream/limits.hpp"

namespace parifold {

constexpr std::uint64_t kNoLimit = ~std::uint64_t{0};

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Unpacks the gzip members or the zlib stream that `packed` consists of.
InputFile inflated(InputFile packed, std::uint64_t most_bytes);
// Replaces a gzipped file by its content, and leaves any other file as it is.
void unpack_gzip(InputFile& file, std::uint64_t most_bytes = kMostUnpackedBytes);

// Text is UTF-8, unless a byte-order mark says UTF-16. Returns whether there was a mark, which is
// dropped.
bool turn_into_utf8(InputFile& file);

}  // namespace parifold
