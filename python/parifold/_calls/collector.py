import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

from .._errors import InputError

Result = TypeVar("Result")


class CallFuture(Future[Result]):
    """A call in flight. It cannot be cancelled, and raises where waiting would never end."""

    def __init__(self, collector: "Collector") -> None:
        super().__init__()
        self.set_running_or_notify_cancel()
        self._collector = collector
        self._process = os.getpid()

    def result(self, timeout: float | None = None) -> Result:
        self._refuse_endless_wait()
        return super().result(timeout)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._refuse_endless_wait()
        return super().exception(timeout)

    def outwait(self) -> None:
        """Unlike the library's own wait, this one hears Ctrl-C."""
        if self._can_end():
            wait([self])

    def _can_end(self) -> bool:
        return self._process == os.getpid() and self._collector.thread != threading.get_ident()

    def _refuse_endless_wait(self) -> None:
        if not self.done() and not self._can_end():
            raise InputError("neither a callback nor a fork's child can wait for a call in flight")


class Collector:
    """A thread that waits for a decoder's calls in their order, and completes their futures."""

    def __init__(self) -> None:
        self._executors: dict[int, ThreadPoolExecutor] = {}
        self.thread: int | None = None
        # None once it is done, so that its result is not kept.
        self.last: CallFuture[Any] | None = None

    def future_of(self, collect: Callable[[CallFuture[Result]], Result]) -> CallFuture[Result]:
        future: CallFuture[Result] = CallFuture(self)

        def complete() -> None:
            self.thread = threading.get_ident()
            try:
                result = collect(future)
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(result)
            if self.last is future:
                self.last = None

        self.last = future
        # A fork copies no threads.
        self._executors.setdefault(os.getpid(), ThreadPoolExecutor(1, "parifold")).submit(complete)
        return future
