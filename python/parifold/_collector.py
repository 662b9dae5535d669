import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")


class Collector:
    """A thread that waits for a decoder's calls in their order, and completes their futures."""

    def __init__(self) -> None:
        self._executors: dict[int, ThreadPoolExecutor] = {}

    def future_of(self, collect: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        # The call is in flight, so it cannot be cancelled.
        future.set_running_or_notify_cancel()

        def complete() -> None:
            try:
                result = collect()
            except Exception as error:
                future.set_exception(error)
            else:
                future.set_result(result)

        # A fork copies no threads.
        self._executors.setdefault(os.getpid(), ThreadPoolExecutor(1, "parifold")).submit(complete)
        return future
