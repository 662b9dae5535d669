import inspect
import warnings


class Error(Exception):
    """The base of Parifold's own errors. A frame that does not converge is no error."""

    __module__ = "parifold"


class InputError(Error, ValueError):
    """A bad argument, or a file that cannot be read or written."""

    __module__ = "parifold"


class DeviceError(Error, RuntimeError):
    """A device that is absent, out of memory or failing."""

    __module__ = "parifold"


class DeviceWarning(RuntimeWarning):
    """The device "auto" has passed over a faster one. Naming the device avoids it."""

    __module__ = "parifold"


class InputWarning(RuntimeWarning):
    """Many frames failed, and another sign, scale or order of the same input decodes them."""

    __module__ = "parifold"


def warn(warning: Warning) -> None:
    """Reports it at the caller's own line, however deep in the package it arises."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)
