// Every call to the operating system is behind this header or files.hpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace parifold {

// The cores that this process may run on.
std::size_t usable_cores();
std::int64_t process_id();

// A hint for memory that is read at random, to be given before it is first touched.
void prefer_huge_pages(void* memory, std::size_t bytes);

// Addresses that nothing else will have, and that must not be touched. Null if there are none.
std::shared_ptr<void> reserve_addresses(std::size_t bytes);

// Null if there is no such shared library, or no such function in it. The library stays loaded.
void* find_function(const char* library, const char* name);

// Loads a shared library so that its own plug-ins find it. False if there is none.
bool load_for_all(const char* library);

const char* cuda_driver_library();
const char* opencl_library();
// The names to try, in order. Windows has none.
std::vector<std::string> mpi_libraries(bool mpich_first);

// Where this user's files that can be made again belong. Empty if there is no such place.
std::string cache_folder();

// Uses the system's cryptographic random source.
void fill_with_secret_randomness(std::span<std::byte> bytes);

bool standard_error_is_terminal();
bool standard_output_is_terminal();

// Bytes then pass unchanged, and a terminal shows UTF-8. A write to a closed pipe, or past a size
// limit, is an error instead of the end of the process. No file takes a closed stream's place.
void set_up_standard_streams();

enum class Reaction : std::uint8_t {
  note,    // The program asks `was_interrupted` when it suits.
  unwind,  // The next write, wait for a lock or `unwind_if_interrupted` throws Interrupted.
};
struct Interrupted : std::exception {};

// From now on, Ctrl-C or a request to terminate ends the process only if it comes again later.
void catch_interruptions(Reaction reaction);
bool was_interrupted();
void unwind_if_interrupted();
// Ends the process as that signal would have.
[[noreturn]] void end_as_interrupted();

}  // namespace parifold
