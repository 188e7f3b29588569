"""What several test files share."""
import numpy as np
import xarray as xr


def model(fields="u = neap.scalar", grid="cells = { 4, 4 }, periodic = true", start="", kernel="u = c.u", rest="", before=""):
    """A small model whose kernel is on line 5."""
    return f"""local neap = require "neap"
{before}
local K = neap.kind {{ fields = {{ {fields} }} }}
local state = K:on(neap.grid {{ {grid} }}, {{ {start} }})
local advance = K:kernel("advance", function(c) return {{ {kernel} }} end)
local spec = {{ state = state, dt = 0.1, step = function() advance(state) end, stop = {{ steps = 2 }} }}
for key, value in pairs {{ {rest} }} do spec[key] = value end
return neap.model(spec)
"""


def final(neap, out="out"):
    return xr.load_dataset(neap.folder / out / "final.nc")


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rusanov_steps(state, steps, lam=0.35, g=1.0):
    """The mound's scheme in NumPy, on an array indexed [field, y, x]."""
    for _ in range(steps):
        h, hu, hv = state
        fluxes = {2: np.array([hu, hu**2 / h + g * h**2 / 2, hu * hv / h]), 1: np.array([hv, hu * hv / h, hv**2 / h + g * h**2 / 2])}
        outflow = 0
        for axis, momentum in ((2, hu), (1, hv)):
            speed = np.abs(momentum / h) + np.sqrt(g * h)
            fastest = np.maximum(speed, np.roll(speed, -1, axis - 1))
            face = (fluxes[axis] + np.roll(fluxes[axis], -1, axis)) / 2 - fastest / 2 * (np.roll(state, -1, axis) - state)
            outflow = outflow + face - np.roll(face, 1, axis)
        state = state - lam * outflow
    return state


def mound_start(nx, ny):
    j, i = np.mgrid[:ny, :nx]
    h = 1 + 0.4 * np.exp(-((i - nx / 2) ** 2 + (j - ny / 2) ** 2) / (min(nx, ny) / 6) ** 2)
    return np.array([h, 0 * h, 0 * h])


def water(dataset):
    return np.array([dataset.h, dataset.hu, dataset.hv])
