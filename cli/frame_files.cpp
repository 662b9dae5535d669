#include "frame_files.hpp"

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold::cli {

std::unique_ptr<FrameReader> open_frames(const std::string& path, const std::string& type,
                                         std::string_view flag, const FrameShape& shape) {
  const FileType known = file_type_of(without_gz(path), type, shape.content, flag);
  FrameShape with_flag = shape;
  if (type.empty()) with_flag.type_flag = flag;
  return FrameReader::open(InputFile(path), known, with_flag);
}

std::unique_ptr<FrameReader> open_input(const FileArguments& files, const FrameShape& shape) {
  return open_frames(files.input, files.input_type, "--input-type", shape);
}

FrameWriter open_output(OutputFile& file, const FileArguments& files, const FrameShape& shape,
                        float scale) {
  return {file, file_type_of(files.output, files.output_type, shape.content, "--output-type"),
          shape, scale};
}

void finish_reading(const FrameReader& reader) {
  if (reader.frames_read() == 0) refuse("{}: there are no frames in it", reader.name());
}

void commit(Transaction& files, const std::function<void()>& say) {
  catch_interruptions(Reaction::unwind);
  files.commit([&] {
    unwind_if_interrupted();
    say();
    unwind_if_interrupted();
  });
}

}  // namespace parifold::cli
