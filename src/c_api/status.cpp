#include <array>
#include <new>

#include "c_api/boundary.hpp"

namespace {

// The buffer has a fixed size, because it must also work when memory has run out.
thread_local std::array<char, 1024> last_error;

parifold_status note(parifold_status status, std::string_view message) {
  last_error.at(message.copy(last_error.data(), last_error.size() - 1)) = '\0';
  return status;
}

}  // namespace

parifold_status parifold::c_api::note_failure() noexcept {
  try {
    throw;
  } catch (const InputError& error) {
    return note(PARIFOLD_INPUT_ERROR, error.what());
  } catch (const DeviceError& error) {
    return note(PARIFOLD_DEVICE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return note(PARIFOLD_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    return note(PARIFOLD_OTHER_ERROR, error.what());
  } catch (...) {
    return note(PARIFOLD_OTHER_ERROR, "an unknown error");
  }
}

const char* parifold_last_error() { return last_error.data(); }
const char* parifold_version() { return PARIFOLD_VERSION; }
