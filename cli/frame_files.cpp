#include "frame_files.hpp"

#include "console.hpp"
#include "core/errors.hpp"

namespace parifold::cli {

std::unique_ptr<FrameReader> open_input(const FileArguments& files, FrameShape shape) {
  return FrameReader::open(
      files.input, file_type_of(files.input, files.input_type, shape.content, "--input-type"),
      shape);
}

FrameWriter open_output(const FileArguments& files, FrameShape shape, float scale) {
  return {files.output,
          file_type_of(files.output, files.output_type, shape.content, "--output-type"), shape,
          scale};
}

void finish_reading(const FrameReader& reader) {
  if (reader.frames_read() == 0) refuse("{}: there are no frames in it", reader.name());
  if (reader.dropped_padding()) {
    note(fmt::format(
        "{}: the bits that pad a frame to a whole byte are not all 0; they were ignored",
        reader.name()));
  }
}

}  // namespace parifold::cli
