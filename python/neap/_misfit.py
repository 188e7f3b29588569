"""The least-squares distance of a run from observations, with its derivatives."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import xarray as xr

from ._arrays import Doubles, Start
from ._errors import ModelError
from ._gradient import Objective, Slopes, named
from ._simulation import Result


def _at_times(series: pd.DataFrame, times: Doubles) -> tuple[npt.NDArray[np.intp], Doubles]:
    """The row before each time, and how far that is toward the next."""
    known = series["time"].to_numpy(dtype=np.float64)
    slack = 1e-9 * known[-1]
    if len(known) < 2 or not ((times >= -slack) & (times <= known[-1] + slack)).all():
        raise ModelError(
            f"the observations are from t = {times.min()} to {times.max()}, and the run ends at {known[-1]}"
        )
    rows = np.clip(np.searchsorted(known, times, side="right") - 1, 0, len(known) - 2)
    return rows, (times - known[rows]) / (known[rows + 1] - known[rows])


def misfit(
    *,
    series: pd.DataFrame | None = None,
    results: Mapping[str, Any] | None = None,
    fields: Start | None = None,
    sigma: float | Mapping[str, float] = 1.0,
) -> Objective:
    """Half the sum of ((model - observed) / sigma)², as an `of` for `gradient`. A NaN is a gap in the observations.

    `series` has a column `time`, to which the run's rows are interpolated. A table in `results` is compared row by row.
    `sigma` is one number, or one for each column, result and field by name.
    """
    if series is not None and "time" not in series:
        raise ModelError("the observed series needs a column 'time'")

    def objective(run: Result) -> tuple[float, Slopes]:
        terms = []

        def slope(name: Any, modelled: Any, observed: Any) -> Any:
            observed = np.ma.filled(np.ma.asarray(observed, dtype=np.float64), np.nan)
            if observed.shape != np.shape(modelled):
                raise ModelError(f"'{name}' has the shape {np.shape(modelled)}, and its observations {observed.shape}")
            scale = named(sigma, name, "sigma") if isinstance(sigma, Mapping) else sigma
            difference = np.asarray(modelled, dtype=np.float64) - observed
            residual = np.where(np.isnan(difference), 0, difference) / scale
            terms.append(0.5 * np.sum(residual**2))
            return residual / scale

        slopes: dict[str, dict[Any, Any]] = {"series": {}, "results": {}, "fields": {}}
        if series is not None:
            rows, part = _at_times(run.series, series["time"].to_numpy(dtype=np.float64))
            for name in series.columns.drop(["step", "time"], errors="ignore"):
                column = named(run.series, name, "the series").to_numpy()
                found = slope(name, (1 - part) * column[rows] + part * column[rows + 1], series[name])
                spread = [np.bincount(rows + n, w * found, len(column)) for n, w in enumerate((1 - part, part))]
                slopes["series"][name] = spread[0] + spread[1]
        for name, observed in (results or {}).items():
            result = named(run.results, name, "the results")
            slopes["results"][name] = (
                {key: slope(key, named(result, key, f"'{name}'"), observed[key]) for key in observed}
                if isinstance(result, pd.DataFrame)
                else slope(name, result, observed)
            )
        for key, observed in ({} if fields is None else fields).items():
            modelled = named(run.fields, key, "the fields")
            slopes["fields"][key] = slope(key, modelled, _placed_like(observed, modelled))
        return float(sum(terms)), slopes

    return objective


def _placed_like(observed: Any, modelled: xr.DataArray) -> Any:
    """A DataArray with the model's dimensions is put in their order, and may cover just some of the cells."""
    if not isinstance(observed, xr.DataArray) or set(observed.dims) != set(modelled.dims):
        return observed
    observed = observed.transpose(*modelled.dims)
    for dim in modelled.dims:
        if dim in observed.coords:
            cells = modelled[dim].values
            nearest = modelled[dim].sel({dim: observed[dim].values}, method="nearest").values
            if (
                np.abs(nearest - observed[dim].values).max()
                > 1e-3 * np.ptp(cells) / len(cells) + 1e-7 * abs(cells).max()
            ):
                raise ModelError(f"the observations of '{modelled.name}' are not at the cells' {dim}; interpolate them")
            observed = observed.assign_coords({dim: nearest}).reindex({dim: cells})
    return observed
