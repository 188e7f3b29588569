"""What several test files share."""
import json
import os

import netCDF4
import numpy as np
import pytest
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


# Every shipped model on a small grid that ranks share unevenly, and then other methods and solvers.
SMALL = {
    "bump": "n=37", "cavity": "n=23", "cylinder": "n=10", "dam_break": "n=37", "flood": "n=23 rain=1e-4 sides=open",
    "gray_scott": "n=37", "heat": "n=23", "heated_cavity": "n=23", "lbm_d2q9": "n=36", "mound": "nx=45 ny=23",
    "poiseuille": "n=13", "poisson": "nx=19 ny=23", "rayleigh_benard": "n=13", "rusanov": "n=23", "smoke": "n=23",
    "taylor_green": "n=23", "thacker": "n=23", "wave": "n=23", "acoustic": "n=37", "kelvin_helmholtz": "n=13 reconstruction=mc",
    "shock_tube": "n=37", "flapping_foil": "n=8", "open_cylinder": "n=3 spin=1", "oscillating_cylinder": "n=6 width=4",
    "settling_sphere": "n=3", "sphere": "n=3", "channel": "n=9",
    "rising_bubble": "n=13", "capillary_wave": "n=9", "water_column": "n=5 length=3", "rayleigh_taylor": "n=9",
}
OTHER_FORMS = [
    "cylinder n=10 method=lbm",
    "smoke n=21 obstacle=true version=game",
    "smoke n=9 dim=3 method=projection --precision f32",
    "taylor_green n=15 method=stam",
    "poisson nx=19 ny=7 solver=multigrid boundary=neumann disc=true",
    "poisson nx=23 ny=19 boundary=periodic bubbles=1000",
    "poisson n=12 solver=filter sweeps=6",
    "cavity method=lbm dim=3 n=10 lattice=D3Q27 equilibrium=standard --precision f32",
    "taylor_green method=lbm dim=3 n=9 smagorinsky=0.1 --precision f16",
]
LINES = [f"{name} {options}" for name, options in SMALL.items()] + OTHER_FORMS

FULL = "NEAP_TEST_FULL" in os.environ
only_in_full = pytest.mark.skipif(not FULL, reason="slow, so only under --full")
ONE_OF_EACH_KIND = {"mound", "cavity", "flood", "acoustic", "shock_tube", "oscillating_cylinder", "smoke n=21 obstacle=true version=game",
                    "cylinder n=10 method=lbm", "poisson nx=19 ny=7 solver=multigrid boundary=neumann disc=true", "rising_bubble"}


def tried(lines):
    """All under --full, and otherwise one model of each kind."""
    kinds = ONE_OF_EACH_KIND | {f"{name} {SMALL[name]}" for name in ONE_OF_EACH_KIND & set(SMALL)}
    return [line for line in lines if FULL or line in kinds]


def on_ranks(count):
    # Open MPI leaves memory behind, and version 5 has no --quiet.
    return ["env", "ASAN_OPTIONS=detect_leaks=0:exitcode=99", "OMPI_MCA_orte_execute_quiet=1", "mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(count)]


def contents(folder):
    """A run's numbers and pictures, bit for bit."""
    found = {path.name: path.read_bytes() for pattern in ("*.csv", "*.gif") for path in folder.glob(pattern)}
    for path in [folder / "final.nc", *(folder / "frames").glob("*")]:
        with netCDF4.Dataset(path) as file:
            found.update({(path.name, name): variable[:].tobytes() for name, variable in file.variables.items()})
    return {**found, "results": json.loads((folder / "run.json").read_text())["results"]}
