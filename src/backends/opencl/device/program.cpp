#include "backends/opencl/device/program.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <ranges>
#include <set>

#include "backends/opencl/device/binary_cache.hpp"
#include "core/errors.hpp"
#include "plan/ldpc/ldpc_types.hpp"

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
  define("MESSAGE_LIMIT", kMessageLimitLog2);
  define("GROUP_SIZE", kGroupSize);
  define("NOT_SENT", kNotSent);
  define("SHORTENED", kShortened);
  return text;
}

bool build(cl_program program, const OpenClDevice& device, const std::string& options) {
  cl_device_id id = device.id();
  return api().clBuildProgram(program, 1, &id, options.c_str(), nullptr, nullptr) == CL_SUCCESS;
}

// Null if the driver does not take it.
Owned<cl_program> from_binary(const OpenClDevice& device, const std::string& binary,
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

Owned<cl_program> from_source(const OpenClDevice& device, const std::string& source,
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

// Adds an embedded file to `source`, with the text of each embedded file that it includes and that
// is not yet among those `added`.
void add_file(std::string_view name, std::set<std::string_view>& added, std::string& source) {
  constexpr std::string_view kInclude = "#include \"";
  const auto* const file = std::ranges::find(kFiles, name, &EmbeddedFile::name);
  if (file == std::end(kFiles) || !added.insert(name).second) return;
  source += fmt::format("#line 1 \"{}\"\n", name);
  std::size_t number = 1;
  for (const auto& characters : std::views::split(file->text, '\n')) {
    const std::string_view line(characters.begin(), characters.end());
    ++number;
    if (line.starts_with(kInclude)) {
      add_file(line.substr(kInclude.size(), line.size() - kInclude.size() - 1), added, source);
      source += fmt::format("#line {} \"{}\"", number, name);
    } else if (line != "#pragma once") {
      source += line;
    }
    source += '\n';
  }
}

}  // namespace

cl_program build_program(const OpenClDevice& device, std::string_view file,
                         const std::string& options) {
  std::string source = constants();
  std::set<std::string_view> added;
  add_file(file, added, source);
  // No kernel needs subnormal floats, and they triple the cost of exp2 and log2.
  const std::string all_options = "-cl-std=CL1.2 -cl-denorms-are-zero -w " + options;
  std::string key;
  for (const cl_device_info fact :
       {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
    key += device_fact<std::string>(device.id(), fact) + '\n';
  key += all_options + '\n' + source;

  static std::mutex mutex;
  static auto& built =
      *new std::map<std::pair<const OpenClDevice*, std::string>, Owned<cl_program>>;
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
