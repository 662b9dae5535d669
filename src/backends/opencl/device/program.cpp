#include "backends/opencl/device/program.hpp"

#include <algorithm>
#include <array>

#include "backends/opencl/device/binary_cache.hpp"
#include "codes/outer/bch_decoder.hpp"
#include "core/errors.hpp"
#include "plan/qc/qc_types.hpp"
#include "plan/turbo/windows.hpp"
#include "stages/crc_tables.hpp"

namespace parifold::opencl {
namespace {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

constexpr EmbeddedFile kFiles[] = {
#include "kernels.inc"
};

// What the host and the kernels must agree on.
std::string constants() {
  std::string text;
  const auto define = [&](std::string_view name, auto value) {
    if constexpr (std::is_floating_point_v<decltype(value)>) {
      text += fmt::format("#define {} {:e}f\n", name, value);
    } else {
      text += fmt::format("#define {} ({})\n", name, static_cast<int>(value));
    }
  };
  define("CERTAIN_LLR", kCertainLlr);
  define("MESSAGE_LIMIT", kMessageLimitLog2);
  define("GROUP_SIZE", kGroupSize);
  define("NOT_SENT", kNotSent);
  define("SHORTENED", kShortened);
  define("ENCODING_F32", Encoding::f32);
  define("ENCODING_F16", Encoding::f16);
  define("ENCODING_I16", Encoding::i16);
  define("ENCODING_I8", Encoding::i8);
  define("STEP_COPY", QcStep::kCopy);
  define("STEP_MERGE", QcStep::kMerge);
  define("STEP_LONG_UPDATE", QcStep::kLongUpdate);
  define("STEP_END", QcStep::kEnd);
  define("CRC_POWERS", kCrcPowers);
  define("BCH_MOST_ERRORS", BchDecoder::kMostErrors);
  define("WINDOW_SUBWINDOWS", turbo::kWindowSubwindows);
  return text;
}

bool build(cl_program program, const Device& device, const std::string& options) {
  cl_device_id id = device.id();
  return api().clBuildProgram(program, 1, &id, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
}

// Null if the driver does not take it.
Owned<cl_program> from_binary(const Device& device, const std::string& binary,
                              const std::string& options) {
  cl_device_id id = device.id();
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_int status = CL_SUCCESS;
  cl_program made =
      api().clCreateProgramWithBinary(device.context(), 1, &id, &size, &bytes, nullptr, &status);
  if (status != CL_SUCCESS) return nullptr;
  Owned<cl_program> program(made, api().clReleaseProgram);
  return build(made, device, options) ? program : nullptr;
}

Owned<cl_program> from_source(const Device& device, const std::string& source,
                              const std::string& options) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program made = api().clCreateProgramWithSource(device.context(), 1, &text, nullptr, &status);
  check(status, "load the kernels");
  Owned<cl_program> program(made, api().clReleaseProgram);
  if (build(made, device, options)) return program;
  fail_device(
      "opencl: the kernels do not build; the compiler says:\n{}", text_from([&](auto... place) {
        return api().clGetProgramBuildInfo(made, device.id(), CL_PROGRAM_BUILD_LOG, place...);
      }));
}

// Empty if the driver gives none.
std::string binary_of(cl_program program) {
  std::size_t size = 0;
  if (api().clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) !=
      CL_SUCCESS)
    return {};
  std::string binary(size, '\0');
  std::array<char*, 1> places = {binary.data()};
  return api().clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof places,
                                static_cast<void*>(places.data()), nullptr) == CL_SUCCESS
             ? binary
             : "";
}

}  // namespace

std::string source_of(std::initializer_list<std::string_view> files) {
  std::string source = constants();
  const auto add = [&](std::string_view name) {
    source += fmt::format("#line 1 \"{}\"\n{}", name,
                          std::ranges::find(kFiles, name, &EmbeddedFile::name)->text);
  };
  for (const std::string_view name :
       {"common_c.h", "scaling.h", "scale_fit.h", "silence.h", "evidence.h", "variable_kinds.h",
        "repeats.h", "tie_search.h", "arguments.h"})
    add(name);
  add("batch.cl");
  std::ranges::for_each(files, add);
  return source;
}

cl_program build_program(const Device& device, const std::string& source,
                         const std::string& options) {
  // No kernel needs subnormal floats, and they triple the cost of exp2 and log2.
  const std::string all_options = "-cl-std=CL1.2 -cl-denorms-are-zero -w " + options;
  std::string key;
  for (const cl_device_info fact :
       {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
    key += device_fact<std::string>(device.id(), fact) + '\n';
  key += all_options + '\n' + source;

  static std::mutex mutex;
  static auto& built = *new std::map<std::pair<const Device*, std::string>, Owned<cl_program>>;
  const std::lock_guard lock(mutex);
  Owned<cl_program>& program = built[{&device, key}];
  if (program) return program.get();
  if (const auto binary = read_cached_binary(key))
    program = from_binary(device, *binary, all_options);
  if (program) return program.get();
  program = from_source(device, source, all_options);
  // Asked for a binary, PoCL compiles every kernel once more. It has a cache of its own.
  if (device_fact<std::string>(device.id(), CL_DEVICE_VERSION).find("PoCL") == std::string::npos)
    write_cached_binary(key, binary_of(program.get()));
  return program.get();
}

}  // namespace parifold::opencl
