"""A cancellable function call on a worker thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait

from lsqgui import progress

POLL_INTERVAL_MS = 10
"""How often the GUI thread checks a running job. Workers never call Qt."""


class Job[T]:
    """Starts `function` on a new thread. It must read no data that the GUI thread can modify.

    `fraction` is the last value that it passed to `progress.report`.
    """

    def __init__(self, function: Callable[[], T]) -> None:
        self.fraction, self._is_cancelled = 0.0, False
        executor = ThreadPoolExecutor(1)
        self._future = executor.submit(self._run, function)
        executor.shutdown(wait=False)

    def _run(self, function: Callable[[], T]) -> T:
        with progress.use_callback(self._record_progress):
            return function()

    def _record_progress(self, fraction: float) -> None:
        self.fraction = fraction
        if self._is_cancelled:
            raise progress.Cancelled

    @property
    def is_done(self) -> bool:
        return self._future.done()

    def cancel(self) -> None:
        """Make the function's next `progress.report` raise `Cancelled`. This does not block."""
        self._is_cancelled = True

    def wait(self, timeout_ms: float) -> bool:
        """Block for at most `timeout_ms`, and return whether the job is done."""
        return bool(wait([self._future], timeout_ms / 1000).done)

    def get_result(self) -> T:
        """Block until the job is done. Return the function's value, or raise its exception."""
        return self._future.result()
