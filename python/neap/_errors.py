"""What Neap raises, and what it warns of."""

import re


class Error(Exception):
    """Anything that Neap refuses, or that stops a run. The message starts with the script's line, if there is one."""

    def _place(self) -> re.Match[str] | None:
        return re.search(r"^([^\n:]+):(\d+):", str(self)) or re.search(r"\(([^\n()]+):(\d+)\)", str(self))

    @property
    def file(self) -> str | None:
        """The Lua script that the message names."""
        return place[1] if (place := self._place()) else None

    @property
    def line(self) -> int | None:
        """The line of that script."""
        return int(place[2]) if (place := self._place()) else None


class ModelError(Error, ValueError):
    """A mistake in a script, an option or an array."""


class RunError(Error, RuntimeError):
    """A run that failed: a value that is not finite, a passed limit, a full disk."""


class Note(UserWarning):
    """What the command line prints as a note."""
