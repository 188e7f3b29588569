"""Running a model to its end, and stepping it."""

import os
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

import numpy.typing as npt
import pandas as pd
import xarray as xr

from . import _arrays
from ._arrays import Doubles, Start
from ._errors import ModelError
from ._session import Session

PathLike: TypeAlias = str | os.PathLike[str]
Option: TypeAlias = float | bool | PathLike | None
Backend: TypeAlias = Literal["cpu", "vulkan"]
Precision: TypeAlias = Literal["f64", "f32", "f16"]


def model_request(model: PathLike, options: Mapping[str, Option], start: Start | None, **settings: object) -> Any:
    """The arguments of a call that builds a model."""
    buffers: list[Doubles] = []
    settings["start"] = _arrays.start_values({} if start is None else start, buffers)
    return {"model": model, "options": options, "settings": settings, "buffers": buffers}


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A finished run. It is plain data, which can be pickled."""

    name: str
    fields: xr.Dataset = field(default_factory=xr.Dataset)
    """The state at the end, as in final.nc."""
    series: pd.DataFrame = field(default_factory=pd.DataFrame)
    """`step`, `time` and the model's diagnostics."""
    results: dict[str, Any] = field(default_factory=dict)
    """Numbers, text and booleans, and a DataFrame for each table."""
    steps: int = 0
    time: float = 0.0
    step_seconds: float = 0.0
    options: dict[str, Any] = field(default_factory=dict)
    """All of the model's, with their defaults."""
    notes: tuple[str, ...] = ()
    """What the model says of its set-up."""
    folder: Path | None = None

    def __repr__(self) -> str:
        parts: dict[str, Any] = {"fields": self.fields, "series": self.series, "results": self.results}
        lines = [f"  {title}: {', '.join(map(str, names))}" for title, names in parts.items()]
        return "\n".join([f"<neap.Result of {self.name}: {self.steps} steps to t = {self.time:.6g}>", *lines])


def read_result(session: Session, outcome: Mapping[str, Any] | None = None) -> Result:
    status = session.call("status")
    return Result(
        name=status["name"],
        fields=_arrays.read_fields(session),
        series=_arrays.frame(session.call("get_series")),
        results=_arrays.read_results(session),
        steps=status["steps"],
        time=status["time"],
        step_seconds=outcome["step_seconds"] if outcome else 0.0,
        options=dict(sorted(status["options"].items())),
        notes=tuple(map(str, status["notes"].values())),
        folder=Path(outcome["folder"]).absolute() if outcome and "folder" in outcome else None,
    )


def run(
    model: PathLike,
    /,
    *,
    start: Start | None = None,
    init: PathLike | None = None,
    steps: int | None = None,
    until: float | None = None,
    backend: Backend = "cpu",
    device: int | None = None,
    threads: int | None = None,
    precision: Precision = "f64",
    out: PathLike | Literal[True] | None = None,
    force: bool = False,
    every: int | None = None,
    every_time: float | None = None,
    checkpoint_every: int | None = None,
    checkpoint_seconds: float | None = None,
    resume: bool = False,
    quiet: bool = False,
    options: Mapping[str, Option] | None = None,
    **named_options: Option,
) -> Result:
    """Runs a shipped model, or a Lua script, to its end.

    The keywords are the flags of `neap run`, and any other is an option of the model. `options` holds those whose names
    are taken. `start` gives fields their start values, as arrays indexed [z, y, x]. Files are written only with `out`.
    """
    if not out and (every or every_time):
        raise ModelError("frames need a folder; give `out`")
    request = model_request(
        model,
        {**(options or {}), **named_options},
        start,
        init=init,
        steps=steps,
        time=until,
        backend=backend,
        device=device,
        threads=threads,
        precision=precision,
        out=(out is True or os.fspath(out)) if out else None,
        force=force,
        every=every,
        every_time=every_time,
        checkpoint_every=checkpoint_every,
        checkpoint_seconds=checkpoint_seconds,
        resume=resume,
    )
    with Session(quiet=quiet) as session:
        outcome = session.call("run", must_finish=bool(out), **request)
        if outcome is None:  # A study, which only starts runs of its own.
            return Result(Path(model).stem)
        return read_result(session, outcome)


class _Parameters(MutableMapping[str, float]):
    def __init__(self, session: Session) -> None:
        self._session = session

    def _now(self) -> dict[str, float]:
        return dict(sorted(self._session.call("parameters").items()))

    def __getitem__(self, name: str) -> float:
        return self._now()[name]

    def __setitem__(self, name: str, value: float) -> None:
        self._session.call("set_parameter", name=name, value=value)

    def __delitem__(self, name: str) -> None:
        raise TypeError("a parameter cannot be removed")

    def __iter__(self) -> Iterator[str]:
        return iter(self._now())

    def __len__(self) -> int:
        return len(self._now())

    def __repr__(self) -> str:
        return repr(self._now())


class Simulation:
    """A model that is stepped from Python, and read and written between its steps. It takes the keywords of `run`."""

    def __init__(
        self,
        model: PathLike,
        /,
        *,
        start: Start | None = None,
        init: PathLike | None = None,
        backend: Backend = "cpu",
        device: int | None = None,
        threads: int | None = None,
        precision: Precision = "f64",
        quiet: bool = False,
        options: Mapping[str, Option] | None = None,
        **named_options: Option,
    ) -> None:
        given = {**(options or {}), **named_options}
        request = model_request(
            model, given, start, init=init, backend=backend, device=device, threads=threads, precision=precision
        )
        self._session = Session(quiet=quiet)
        try:
            self._session.call("open", **request)
        except BaseException:
            self.close()
            raise

    def step(self, steps: int | None = None, *, until: float | None = None) -> None:
        """Takes one step, or a number of them, or steps to a time."""
        self._session.call("step", steps=1 if steps is None and until is None else steps, time=until)

    def finish(self) -> None:
        """Steps until the model's own rule stops it."""
        self._session.call("step")

    def __getitem__(self, name: str) -> xr.DataArray:
        """A copy of one variable of `fields`."""
        return _arrays.read_fields(self._session, name)[name]

    def __setitem__(self, name: str, value: npt.ArrayLike) -> None:
        """Writes a field or a component, as `start` does."""
        buffers: list[Doubles] = []
        self._session.call("write", name=name, value=_arrays.field_value(name, value, buffers), buffers=buffers)

    @property
    def fields(self) -> xr.Dataset:
        """A copy of the state."""
        return _arrays.read_fields(self._session)

    @property
    def parameters(self) -> MutableMapping[str, float]:
        """The state's, which can be set."""
        return _Parameters(self._session)

    @property
    def series(self) -> pd.DataFrame:
        """The rows so far, with one for the end of each call that stepped."""
        return _arrays.frame(self._session.call("get_series"))

    @property
    def results(self) -> dict[str, Any]:
        """The model's results, were it to end here."""
        return _arrays.read_results(self._session)

    @property
    def steps(self) -> int:
        """How many have been taken."""
        return int(self._session.call("status")["steps"])

    @property
    def time(self) -> float:
        return float(self._session.call("status")["time"])

    def close(self) -> None:
        """Frees its fields and threads. Leaving a `with` block does too, and so does the garbage collector."""
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
