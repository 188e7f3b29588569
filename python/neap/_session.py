"""One Lua state of the library (src/library/neap.h), on a thread of its own.

The caller only ever waits on a queue, so Python's signal handlers run as they would in any other wait.
"""

import atexit
import ctypes
import functools
import importlib.resources
import os
import queue
import signal
import sys
import threading
import warnings
import weakref
from dataclasses import dataclass, field
from typing import Any, Self

from . import _encoding
from ._errors import Error, ModelError, Note, RunError
from ._progress import Progress

PATIENCE = 0.3  # Seconds for a stopped run to end its step, before the caller goes on without it.
WAKE_SECONDS = 0.1  # A signal that another thread receives does not end a wait.
BAD_USAGE = 2

_Tell = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t)


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(importlib.resources.files("neap") / "libneap.so"))
    library.neap_open.restype = ctypes.c_void_p
    library.neap_call.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t, _Tell, ctypes.c_void_p]
    library.neap_abort.argtypes = library.neap_close.argtypes = [ctypes.c_void_p]
    library.neap_call.restype = library.neap_abort.restype = library.neap_close.restype = None
    return library


class _Turn:
    """The right to be inside the library. A thread that gives it up gets it back only after one that was waiting."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._next, self._inside = threading.Lock(), threading.Lock()

    def take(self) -> None:
        with self._next:
            self._inside.acquire()

    def give(self) -> None:
        self._inside.release()

    __enter__ = take

    def __exit__(self, *_: object) -> None:
        self.give()


_turn = _Turn()
os.register_at_fork(before=_turn.take, after_in_parent=_turn.give, after_in_child=_turn.reset)


@dataclass
class _Request:
    message: bytes
    buffers: object  # The arrays whose addresses it holds, which must outlive a caller that gives up.
    stop: ctypes.c_int = field(default_factory=ctypes.c_int)
    events: queue.SimpleQueue[tuple[str, bytes]] = field(default_factory=queue.SimpleQueue)
    is_done: threading.Event = field(default_factory=threading.Event)

    def tell(self, kind: bytes, address: int, size: int) -> None:
        self.events.put((kind.decode(), ctypes.string_at(address, size)))
        if kind == b"progress":  # Between steps.
            _turn.give()
            _turn.take()


class _Worker(threading.Thread):
    """Answers requests in order. After None it closes the Lua state, and ends."""

    def __init__(self) -> None:
        super().__init__(name="neap", daemon=True)
        self.requests: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        self.stop = ctypes.c_int()  # Of the latest request.
        self.process = os.getpid()
        self._closing = threading.Lock()
        self._session: int | None = _library().neap_open()
        if not self._session:
            raise MemoryError

    def run(self) -> None:
        # Compilers inherit this, and so outlive a Ctrl-C that the terminal sends to the whole job.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        while request := self.requests.get():
            with _turn:
                tell, stop = _Tell(request.tell), ctypes.byref(request.stop)
                _library().neap_call(self._session, request.message, len(request.message), tell, stop)
            request.is_done.set()
            del request, tell
        with self._closing:
            session, self._session = self._session, None
        with _turn:
            _library().neap_close(session)

    def end(self) -> None:
        """Waits for that, unless it is in a long pass or waiting for its turn."""
        if self.process != os.getpid():
            return
        was_stopped = bool(self.stop.value)
        self.stop.value = signal.SIGINT
        self.requests.put(None)
        self.join(0 if was_stopped else PATIENCE)
        with self._closing:
            if self._session:
                _library().neap_abort(self._session)
        self.join(PATIENCE if was_stopped else None)


@atexit.register
def _end_workers() -> None:
    """The C libraries' own exit handlers must not run beside a step."""
    for thread in threading.enumerate():
        if isinstance(thread, _Worker):
            thread.end()
            thread.join()


def _warn(note: str) -> None:
    """At the line that called the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("neap."):
        level, frame = level + 1, frame.f_back
    warnings.warn(note, Note, stacklevel=level)


class Session:
    """Calls the methods of lua/neap/hosted/session.lua."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._quiet = quiet
        self._worker = _Worker()
        self._worker.start()
        self._release = weakref.finalize(self, self._worker.requests.put, None)

    def close(self) -> None:
        if self._release.detach():
            self._worker.end()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, call: str, *, buffers: object = None, must_finish: bool = False, **arguments: object) -> Any:
        """With `must_finish`, a first Ctrl-C waits for the run's checkpoint."""
        if not self._release.alive:
            raise Error("the simulation has been closed")
        if self._worker.process != os.getpid():
            raise Error("the simulation belongs to the process that opened it; open another in this one")
        request = _Request(_encoding.encode({"call": call, **arguments}), buffers)
        self._worker.stop = request.stop
        progress = Progress(not self._quiet)
        try:
            self._worker.requests.put(request)
            reply = _follow(request, progress)
        except BaseException:
            request.stop.value = signal.SIGINT
            request.is_done.wait(None if must_finish else PATIENCE)
            raise
        finally:
            progress.clear()
        if "status" in reply:
            raise (ModelError if reply["status"] == BAD_USAGE else RunError)(reply["message"])
        return reply.get("value")


def _follow(request: _Request, progress: Progress) -> Any:
    """Shows what a request tells, until its reply."""
    while True:
        try:
            kind, data = request.events.get(timeout=WAKE_SECONDS)
        except queue.Empty:
            continue
        if kind == "reply":
            return _encoding.decode(data)
        text = data.decode(errors="replace")
        if kind == "failure":
            raise RunError(text)
        if kind == "progress":
            progress.show(text)
            continue
        progress.clear()
        if kind == "note":
            _warn(text)
        else:
            print(text, end="")
