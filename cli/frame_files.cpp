#include "frame_files.hpp"

#include "core/errors.hpp"
#include "core/os/system.hpp"

namespace parifold::cli {

std::unique_ptr<FrameReader> open_frames(const std::string& path, const std::string& type,
                                         std::string_view flag, const FrameShape& shape) {
  FrameShape with_flag = shape;
  if (shape.symbols && names_symbols(without_gz(path), type)) with_flag.content = Content::symbols;
  const std::string flags = fmt::format(
      "{}{}", flag,
      shape.symbols && !flag.empty() ? "; for complex symbols, use cf32, ci16 or ci8" : "");
  const FileType known = file_type_of(without_gz(path), type, with_flag.content, flags);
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

std::vector<float> read_all_values(FrameReader& reader, std::size_t most) {
  std::vector<float> values;
  std::vector<double> room(std::max<std::size_t>(reader.frame_values(), 4096));
  while (values.size() <= most) {
    const std::size_t frames =
        reader.read(std::as_writable_bytes(std::span(room)), FrameReader::Patience::fill);
    if (frames == 0) break;
    with_type(reader.soft_type(), [&]<class T>(T /*type*/) {
      for (const T value :
           std::span(reinterpret_cast<const T*>(room.data()), frames * reader.frame_values()))
        values.push_back(static_cast<float>(number_of(value)));
    });
  }
  finish_reading(reader);
  return values;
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
