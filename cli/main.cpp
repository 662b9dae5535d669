#include <exception>
#include <new>
#include <utility>

#include "commands.hpp"
#include "console.hpp"
#include "core/os/files.hpp"
#include "core/os/system.hpp"

namespace {

using parifold::cli::Status;

Status fail(Status status, const char* message) {
  parifold::cli::note(message);
  return status;
}

void note_a_long_wait(const std::string& path, double seconds) {
  static bool is_noted = false;
  if (seconds > 2 && !std::exchange(is_noted, true))
    parifold::cli::note(path + ": waiting for another process that has locked it");
}

Status run_command(int argc, const char* const* argv) {
  try {
    parifold::set_up_standard_streams();
    parifold::on_waiting_for_a_lock(note_a_long_wait);
    return std::visit([](const auto& arguments) { return parifold::cli::run(arguments); },
                      parifold::cli::parse_command_line(argc, argv));
  } catch (const parifold::Interrupted&) {
    parifold::end_as_interrupted();
  } catch (const parifold::DeviceError& error) {
    return fail(Status::device_failure, error.what());
  } catch (const std::bad_alloc&) {
    return fail(Status::device_failure, "the host is out of memory");
  } catch (const std::exception& error) {
    return fail(Status::bad_input, error.what());
  }
}

}  // namespace

int main(int argc, char** argv) { return static_cast<int>(run_command(argc, argv)); }
