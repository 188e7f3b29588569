"""Fields as NumPy and xarray hold them, and tables as pandas does."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd
import xarray as xr

from ._errors import ModelError
from ._session import Session

Doubles: TypeAlias = npt.NDArray[np.float64]
Start: TypeAlias = Mapping[str, npt.ArrayLike] | xr.Dataset

STORED = {"f64": np.float64, "f32": np.float32, "f16": np.float32, "u8": np.int16}  # As in final.nc.
AXES = {"z": 0, "z_face": 0, "y": 1, "y_face": 1, "lat": 1, "x": 2, "x_face": 2, "lon": 2}


def _in_grid_order(array: xr.DataArray) -> tuple[xr.DataArray, dict[str, Any]]:
    """Turns axes that are named into (z, y, x), with rising coordinates."""
    array = array.squeeze([dim for dim, size in array.sizes.items() if size == 1 and dim not in AXES])
    dims = [str(dim) for dim in array.dims]
    if not all(dim in AXES for dim in dims):
        return array, {}
    dims.sort(key=AXES.__getitem__)
    placed = [dim for dim in dims if dim in array.coords]
    array = array.transpose(*dims).sortby(placed)
    return array, {"dims": dims, "coordinates": {dims.index(dim) + 1: array[dim].values.tolist() for dim in placed}}


def field_value(name: Hashable, value: Any, buffers: list[Doubles], *, is_optional: bool = False) -> Any:
    """A number, a tuple of numbers for a vector, or where Lua finds an array. That is a copy, added to `buffers`."""
    about: dict[str, Any] = {}
    if isinstance(value, xr.DataArray):
        ordered, about = _in_grid_order(value)
        value = ordered.values
    try:
        array = np.ma.asarray(value)
    except ValueError as error:
        raise ModelError(f"'{name}' is not one array; a vector takes one for each component, as '{name}_x'") from error
    if array.dtype.kind not in "biuf":
        raise ModelError(f"'{name}' needs real numbers, not {array.dtype}")
    values = np.array(array.data, dtype=np.float64, order="C")
    values[np.ma.getmask(array)] = np.nan
    if values.ndim == 0 or (values.ndim == 1 and isinstance(value, tuple) and len(value) <= 3):
        if not np.isfinite(values).all():
            raise ModelError(f"'{name}' must be finite, not {value}")
        return values.tolist()
    buffers.append(values)
    return {"address": values.ctypes.data, "shape": values.shape, "is_optional": is_optional, **about}


def start_values(start: Start, buffers: list[Doubles]) -> dict[Hashable, Any]:
    """Of a Dataset, as of a file, the model takes the variables that it knows."""
    if isinstance(start, xr.Dataset):
        arrays = {name: array for name, array in start.items() if array.ndim and array.dtype.kind in "biuf"}
        return {name: field_value(name, array, buffers, is_optional=True) for name, array in arrays.items()}
    return {name: field_value(name, value, buffers) for name, value in start.items()}


def _units(about: Mapping[str, Any]) -> dict[str, str]:
    return {"units": about["units"]} if "units" in about else {}


def _shape(variable: Mapping[str, Any]) -> list[int]:
    return [axis["length"] for axis in reversed(variable["axes"].values())]


def read_fields(session: Session, only: str | None = None, *, of_gradient: bool = False) -> xr.Dataset:
    """What final.nc would hold now, or gradient.nc."""
    contents = session.call("describe", only=only, of_gradient=of_gradient)
    variables, status = list(contents["variables"].values()), contents["status"]
    buffers = [
        {part: np.empty(_shape(variable)) for part in ("values", "mask")[: 1 + variable["is_masked"]]}
        for variable in variables
    ]
    into = [{part: array.ctypes.data for part, array in parts.items()} for parts in buffers]
    session.call("read", only=only, of_gradient=of_gradient, into=into, buffers=buffers)

    data: dict[str, Any] = {}
    coordinates: dict[str, Any] = {"time": status["time"]}
    for variable, parts in zip(variables, buffers, strict=True):
        values, axes = parts["values"], list(reversed(variable["axes"].values()))
        if "mask" in parts:
            values[parts["mask"] > 0] = np.nan
        if "unit" in variable:
            values /= variable["unit"]
        stored = values.astype(STORED[variable["precision"]], copy=False)
        data[variable["name"]] = ([axis["name"] for axis in axes], stored, _units(variable))
        for axis in axes:
            positions = axis["first"] + axis["spacing"] * np.arange(axis["length"], dtype=float)
            coordinates[axis["name"]] = (axis["name"], positions, _units(axis))
    attributes = {key: contents[key] for key in ("source", "crs") if key in contents}
    return xr.Dataset(data, coordinates, {**attributes, "model": status["name"], "step": status["steps"]})


def centred(fields: xr.Dataset) -> xr.Dataset:
    """Moves the components that lie on faces to the cells' centres, as the mean of each cell's two faces."""
    moved = fields.copy()
    for axis in "xyz":
        face = f"{axis}_face"
        if face not in fields.dims:
            continue
        if axis not in fields.dims:
            raise ModelError(f"the Dataset needs the coordinate '{axis}' of the cells' centres")
        cells = np.arange(fields.sizes[axis])
        if fields.sizes[face] - len(cells) not in (0, 1):
            raise ModelError(f"'{face}' and '{axis}' are not of one grid; centre the fields before cutting them")
        for name, array in fields.items():
            if face in array.dims:
                # Along a periodic axis the last cell's high face is the first.
                low, high = (array.variable[{face: (cells + side) % array.sizes[face]}] for side in (0, 1))
                dims = [axis if dim == face else dim for dim in array.dims]
                moved[name] = (dims, (low / 2 + high / 2).data, array.attrs)
        moved = moved.drop_dims(face, errors="ignore")
    return moved


def frame(table: Mapping[str, Any]) -> pd.DataFrame:
    """From Lua's names and columns, in which a gap is empty text."""
    columns = {name: table["columns"][name].values() for name in table["names"].values()}
    return pd.DataFrame(
        {
            name: pd.Series([np.nan if item == "" else item for item in items] or np.empty(0))
            for name, items in columns.items()
        }
    )


def read_results(session: Session) -> dict[str, Any]:
    results = sorted(session.call("results").items())
    return {name: frame(value) if isinstance(value, dict) else value for name, value in results}
