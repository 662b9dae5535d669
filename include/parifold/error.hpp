#pragma once

#include <stdexcept>

namespace parifold {

/// The base of every error that the library throws. A frame that does not converge is no error.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bad argument, or a file that cannot be read or written. The message is one line.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A device that is absent, out of memory or failing.
class DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace parifold
