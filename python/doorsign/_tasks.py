"""Waiting for the native Gate: in a thread, in an event loop, or not at all."""

from __future__ import annotations

import asyncio
import atexit
import itertools
import os
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from doorsign import _core

T = TypeVar("T")
Send = Callable[[_core.Exchange], None]
SendAsync = Callable[[_core.Exchange], Awaitable[None]]

# How long an exit waits for reports that a shared store has yet to take.
_LONGEST_FLUSH = 5


class _Process:
    """What a forked child must have anew."""

    def __init__(self) -> None:
        self.callbacks: dict[int, Callable[[], object]] = {}
        self.unfinished: set[_core.Task[object]] = set()
        self.not_started = threading.Lock()

    def dispatch(self) -> None:
        for token in iter(_core.next_token, None):
            # Its event loop may have closed meanwhile.
            with suppress(KeyError, RuntimeError):
                self.callbacks.pop(token)()


_process = _Process()
_tokens = itertools.count()


def _start_anew() -> None:
    global _process
    _core.after_fork()
    _process = _Process()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_core.before_fork, after_in_parent=_core.after_fork, after_in_child=_start_anew
    )


def _when_ready(task: _core.Task[object], callback: Callable[[], object]) -> int:
    if _process.not_started.acquire(blocking=False):
        threading.Thread(target=_process.dispatch, name="doorsign", daemon=True).start()
    token = next(_tokens)
    _process.callbacks[token] = callback
    if task.is_ready(token):
        _process.callbacks.pop(token)()
    return token


@contextmanager
def watching(task: _core.Task[object], callback: Callable[[], object]) -> Iterator[None]:
    """Within the block, `callback` is called from any thread once the task has something."""
    token = _when_ready(task, callback)
    try:
        yield
    finally:
        _process.callbacks.pop(token, None)


@contextmanager
def cancelled_on_error(task: _core.Task[object]) -> Iterator[None]:
    try:
        yield
    except BaseException:
        task.cancel()
        raise


def run(task: _core.Task[T], send: Send | None = None) -> T:
    """The task's result. `send` makes its requests, if its Gate is a driven one."""
    with cancelled_on_error(task):
        while isinstance(step := task.take(), _core.Exchange):
            assert send
            send(step)
        return step


async def _ready(task: _core.Task[object]) -> None:
    if not task.is_ready():
        loop, event = asyncio.get_running_loop(), asyncio.Event()
        with watching(task, lambda: loop.call_soon_threadsafe(event.set)):
            await event.wait()


async def run_async(task: _core.Task[T], send: SendAsync | None = None) -> T:
    with cancelled_on_error(task):
        while True:
            await _ready(task)
            if not isinstance(step := task.take(), _core.Exchange):
                return step
            assert send
            await send(step)


def in_background(send: Send) -> Send:
    """So that a task can end at its deadline, however long a client takes."""
    return lambda exchange: threading.Thread(target=send, args=[exchange], daemon=True).start()


@contextmanager
def in_background_async(send: SendAsync) -> Iterator[SendAsync]:
    """The same for asyncio. What is still under way is cancelled at the end."""
    running: list[asyncio.Future[None]] = []

    async def start(exchange: _core.Exchange) -> None:
        running.append(asyncio.ensure_future(send(exchange)))

    try:
        yield start
    finally:
        for each in running:
            each.cancel()


def finish(task: _core.Task[object] | None) -> None:
    """Waits for a report, which goes on even if the wait is interrupted."""
    if task:
        task.take()


def leave(task: _core.Task[object] | None) -> None:
    """Lets a report go on by itself. Later calls for its host wait behind it."""
    if task and not task.is_ready():
        unfinished = _process.unfinished
        unfinished.add(task)
        _when_ready(task, lambda: unfinished.discard(task))


@atexit.register
def flush() -> None:
    """Waits for those reports."""
    deadline = time.monotonic() + _LONGEST_FLUSH
    for task in list(_process.unfinished):
        while not task.is_ready() and time.monotonic() < deadline:
            time.sleep(0.005)
