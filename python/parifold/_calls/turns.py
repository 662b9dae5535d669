from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakSet

from .._errors import InputError

Result = TypeVar("Result")


class Turns:
    """Lets threads share an object one at a time. It raises where waiting would never end."""

    def __init__(self, owner: str) -> None:
        self._owner = owner
        self._lock = threading.RLock()
        self._is_busy = False
        self._is_stranded = False
        _all.add(self)

    def held(self) -> threading.RLock:
        """The lock, for a `with` statement."""
        if self._is_stranded:
            raise InputError(f"this {self._owner} was in use when the process forked; make another")
        return self._lock

    def run(self, work: Callable[..., Result], *arguments: object) -> Result:
        with self.held():
            # A signal's handler or a callback would wait for its own thread.
            if self._is_busy:
                raise InputError(f"a {self._owner} cannot be used from within one of its own calls")
            try:
                self._is_busy = True
                return work(*arguments)
            finally:
                self._is_busy = False

    def run_if_free(self, work: Callable[..., Result], *arguments: object) -> Result | None:
        if not self.held().acquire(blocking=False):
            return None
        try:
            return self.run(work, *arguments)
        finally:
            self._lock.release()


_all: WeakSet[Turns] = WeakSet()


def _strand_those_in_use() -> None:
    """A fork copies no other thread, so a lock that one of them holds is never released."""
    for turns in _all:
        if turns._lock.acquire(blocking=False):
            turns._lock.release()
        else:
            turns._is_stranded = True


os.register_at_fork(after_in_child=_strand_those_in_use)
