"""A run's line of progress: in a notebook's output, or on standard error where that is a terminal."""

import sys
import time
from typing import Any

SECONDS_UNSEEN = 0.5


class Progress:
    """Appears once a call has taken a while, and leaves nothing behind."""

    def __init__(self, is_wanted: bool) -> None:
        self._from = time.monotonic() + SECONDS_UNSEEN if is_wanted else float("inf")
        self._display: Any = None
        self._is_drawn = False

    def show(self, line: str) -> None:
        if time.monotonic() < self._from:
            return
        if self._display:
            self._display.update({"text/plain": line}, raw=True)
        elif "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
            self._display = sys.modules["IPython.display"].display({"text/plain": line}, raw=True, display_id=True)
        elif sys.stderr and sys.stderr.isatty():
            self._is_drawn = True
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._display:
            self._display.update({"text/plain": ""}, raw=True)
        if self._is_drawn:
            self._is_drawn = False
            print("\r\033[K", end="", file=sys.stderr, flush=True)
