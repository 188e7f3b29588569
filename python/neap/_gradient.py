"""Gradients of whole runs, in the form that optimisers take."""

import contextlib
import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

from . import _arrays
from ._arrays import Doubles, Start
from ._errors import Error, ModelError
from ._session import Session
from ._simulation import Backend, Option, PathLike, Precision, Result, model_request, read_result

Slopes: TypeAlias = Mapping[str, Any]
Objective: TypeAlias = Callable[[Result], tuple[float, Slopes]]


@dataclass(frozen=True, eq=False)
class Gradient:
    """It is also the pair (value, flat), as `scipy.optimize.minimize` wants with `jac=True`."""

    value: float
    by: dict[str, Any]
    """A number for each parameter, and a DataArray for each field or component."""
    flat: Doubles
    """All of those in the order of `wrt`, each ravelled."""
    run: Result
    taylor: dict[str, Any]
    """With `verify`, each name's `steps`, `remainders`, `order` and `passed`."""

    def __iter__(self) -> Iterator[Any]:
        return iter((self.value, self.flat))

    def __getitem__(self, index: int) -> Any:
        return (self.value, self.flat)[index]

    def __repr__(self) -> str:
        return f"<neap.Gradient of {self.value:.10g} by {', '.join(self.by)}>"


def named(collection: Any, name: Any, what: str) -> Any:
    if name not in collection:
        raise ModelError(f"there is no '{name}' in {what}, which has {', '.join(collection)}")
    return collection[name]


def _matching(slopes: Any, values: Any, name: str) -> Any:
    """The derivatives by a number, a column, or a table or dict of those, once they are known to fit."""
    if isinstance(values, (dict, pd.DataFrame)):
        if not hasattr(slopes, "keys"):
            raise ModelError(f"the derivatives by {name} must be a dict or a DataFrame, not {type(slopes).__name__}")
        return {key: _matching(slopes[key], named(values, key, name), f"'{key}'") for key in slopes}
    array = np.asarray(slopes, dtype=np.float64)
    if array.shape != np.shape(values) or not np.isfinite(array).all():
        raise ModelError(f"the derivatives by {name} must be finite, and of shape {np.shape(values)}")
    return array.tolist()


def _answer(objective: Objective, run: Result) -> dict[str, Any]:
    outcome = objective(run)
    if not (isinstance(outcome, tuple) and len(outcome) == 2 and isinstance(outcome[1], Mapping)):
        raise ModelError("`of` must give a number, and a dict of its derivatives by 'series', 'results' or 'fields'")
    value, slopes = outcome
    if unknown := set(slopes) - {"series", "results", "fields"}:
        raise ModelError(f"`of` can give derivatives by 'series', 'results' and 'fields', not by {unknown.pop()!r}")
    if not math.isfinite(value):
        raise ModelError(f"`of` must give a finite number, not {value}")
    buffers: list[Doubles] = []
    fields = {name: _arrays.field_value(name, array, buffers) for name, array in slopes.get("fields", {}).items()}
    if len(buffers) < len(fields):
        raise ModelError("the derivatives by a field must be an array")
    return {
        "value": float(value),
        "series": _matching(slopes.get("series", {}), run.series, "the series"),
        "results": _matching(slopes.get("results", {}), run.results, "the results"),
        "fields": fields,
        "buffers": buffers,
    }


def _differentiate(session: Session, of: str | Objective, request: dict[str, Any], *, must_finish: bool) -> Any:
    request["settings"]["of"] = None if callable(of) else of
    outcome = session.call("gradient", asks=callable(of), must_finish=must_finish, **request)
    while callable(of) and outcome.get("is_asking"):
        try:
            answer = _answer(of, read_result(session))
        except BaseException:
            with contextlib.suppress(Error):
                session.call("answer")  # So that the run's folder says that it was stopped.
            raise
        answer["buffers"] = (answer["buffers"], request["buffers"])
        outcome = session.call("answer", must_finish=must_finish, **answer)
    return outcome


def gradient(
    model: PathLike,
    /,
    *,
    of: str | Objective,
    wrt: str | Iterable[str] | Mapping[str, npt.ArrayLike],
    summed: bool = False,
    verify: bool = False,
    memory: float | None = None,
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
    quiet: bool = False,
    options: Mapping[str, Option] | None = None,
    **named_options: Option,
) -> Gradient:
    """Runs a model, and differentiates one number by parameters and start fields.

    `of` names a result or a column of the series, or is a function such as `misfit` makes. `wrt` is names, or a dict
    that also gives their values. The other keywords are the flags of `neap gradient`, and the model's options.
    """
    names = [wrt] if isinstance(wrt, str) else list(wrt)
    request = model_request(
        model,
        {**(options or {}), **named_options},
        start,
        wrt=names,
        summed=summed or None,
        verify=verify,
        memory=memory,
        init=init,
        steps=steps,
        time=until,
        backend=backend,
        device=device,
        threads=threads,
        precision=precision,
        out=(out is True or os.fspath(out)) if out else None,
        force=force,
    )
    if isinstance(wrt, Mapping):
        request["settings"]["start"] |= _arrays.start_values(wrt, request["buffers"])
    with Session(quiet=quiet) as session:
        outcome = _differentiate(session, of, request, must_finish=bool(out))
        fields = _arrays.read_fields(session, of_gradient=True)
        by: dict[str, Any] = {}
        for name, found in zip(names, outcome["gradient"].values(), strict=True):
            by |= {part: fields[part] for part in found.values()} if isinstance(found, dict) else {name: found}
        taylor = {
            name: {key: list(item.values()) if isinstance(item, dict) else item for key, item in test.items()}
            for name, test in outcome.get("taylor", {}).items()
        }
        flat = np.concatenate([np.ravel(part) for part in by.values()], dtype=np.float64)
        return Gradient(outcome["value"], by, flat, read_result(session, outcome), taylor)
