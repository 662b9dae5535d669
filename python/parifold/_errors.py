import inspect
import warnings


class Error(Exception):
    """The base class of Parifold's exceptions.

    A frame that cannot be decoded does not cause an exception: its `ok` is false.
    """

    __module__ = "parifold"


class InputError(Error, ValueError):
    """An argument is invalid, or a file cannot be read or written."""

    __module__ = "parifold"


class DeviceError(Error, RuntimeError):
    """A device is absent, out of memory or failing."""

    __module__ = "parifold"


class DeviceWarning(RuntimeWarning):
    """The device "auto" had to skip a faster device. Name a device to avoid this warning."""

    __module__ = "parifold"


class InputWarning(RuntimeWarning):
    """Many frames failed, and the input's sign, scale or order is the likely cause."""

    __module__ = "parifold"


def warn(warning: Warning) -> None:
    """Reports it at the caller's own line, however deep in the package it arises."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)
