#pragma once

#include <memory>

#include "io/frames/frame_reader.hpp"
#include "io/frames/frame_writer.hpp"
#include "io/stream/transaction.hpp"
#include "options/arguments.hpp"

namespace parifold::cli {

// `type` may be empty, and `flag` is how users give it.
std::unique_ptr<FrameReader> open_frames(const std::string& path, const std::string& type,
                                         std::string_view flag, const FrameShape& shape);
std::unique_ptr<FrameReader> open_input(const FileArguments& files, const FrameShape& shape);
FrameWriter open_output(OutputFile& file, const FileArguments& files, const FrameShape& shape,
                        float scale = 1);

// The rest of a file of soft values, or a little more than `most` of them.
std::vector<float> read_all_values(FrameReader& reader, std::size_t most = ~std::size_t{0});

// For when all is read. Refuses a file without frames.
void finish_reading(const FrameReader& reader);

// Replaces the outputs, and prints what `say` does. If that fails, or Ctrl-C comes before its end,
// the old files come back.
void commit(Transaction& files, const std::function<void()>& say = [] {});

}  // namespace parifold::cli
