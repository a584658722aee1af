"""Progress reporting and cooperative cancellation for long loops."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
lazy from concurrent.futures import ThreadPoolExecutor

_MAX_THREADS = 4
_callback: ContextVar[Callable[[float], None] | None] = ContextVar("progress_callback", default=None)


class Cancelled(Exception):
    """Raised by a progress callback to abort the computation."""


def report(fraction: float) -> None:
    """Pass the completed `fraction`, from 0 to 1, to the current callback, which may raise `Cancelled`."""
    if callback := _callback.get():
        callback(fraction)


@contextmanager
def use_callback(callback: Callable[[float], None]) -> Iterator[None]:
    """Make `callback` receive the progress reports of the current thread within a `with` block."""
    token = _callback.set(callback)
    try:
        yield
    finally:
        _callback.reset(token)


def iterate_slices(row_count: int, block_size: int) -> Iterator[slice]:
    """Return consecutive slices of at most `block_size` rows that cover `row_count` rows."""
    return (slice(start, min(start + block_size, row_count)) for start in range(0, row_count, block_size))


def iterate_blocks(row_count: int, block_size: int) -> Iterator[slice]:
    """Yield the slices of `iterate_slices`, reporting progress between them."""
    for rows in iterate_slices(row_count, block_size):
        if rows.start:
            report(rows.start / row_count)
        yield rows


def map_parallel[Item, Output](function: Callable[[Item], Output], items: Sequence[Item]) -> Iterator[Output]:
    """Yield `function(item)` for `items` in order, computed on a thread pool, and report progress.

    This is faster than `map` only if `function` releases the GIL, as numpy does.
    """
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        for completed_count, output in enumerate(pool.map(function, items), 1):
            report(completed_count / len(items))
            yield output
    finally:
        pool.shutdown(cancel_futures=True)
