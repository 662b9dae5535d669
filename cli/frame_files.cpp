#include "frame_files.hpp"

#include <filesystem>

#include "console.hpp"
#include "core/errors.hpp"
#include "core/system.hpp"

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

bool same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  if (a.empty() || b.empty() || a == "-" || b == "-") return false;
  std::error_code error;
  if (const fs::path first = native_path(a); fs::exists(first, error))
    return fs::is_regular_file(first, error) && fs::equivalent(first, native_path(b), error);
  const auto resolved = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(native_path(path), error), error);
  };
  return !resolved(a).empty() && resolved(a) == resolved(b);
}

void require_apart_from_matrix(const CodeArguments& code, const FileArguments& files) {
  if (same_file(code.name, files.output))
    refuse("{}: the output would replace the matrix", files.output);
}

FrameWriter open_output(const CodeArguments& code, const FileArguments& files,
                        const FrameShape& shape, float scale) {
  require_apart_from_matrix(code, files);
  return {files.output,
          file_type_of(without_gz(files.output), files.output_type, shape.content, "--output-type"),
          shape, scale};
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
