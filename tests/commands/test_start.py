"""The start phase, and start files that lie on another grid."""

import numpy as np
import pytest
import xarray as xr
from support import final, model, on_ranks

SPEAKS = 'print "top level"'


def centres(count, low=0.0, high=1.0):
    return low + (np.arange(count) + 0.5) * (high - low) / count


def save(neap, values, name="u", **axes):
    """A start file of one variable, from a function of its coordinates."""
    coordinates = xr.Dataset(coords=axes)
    data = values(*(coordinates[axis] for axis in axes))
    data.to_dataset(name=name).to_netcdf(neap.folder / "start.nc")


def start(neap, script, *more, **expected):
    neap.write("m.lua", script)
    return neap("run", "m.lua", "--steps", 0, "--init", "start.nc", "--out", "out", "--force", *more, **expected)


def plane(x, y):
    return 5 + 2 * x + 3 * y


def test_start_runs_once_and_sees_the_file(neap):
    save(neap, plane, x=centres(4, 0, 4), y=centres(4, 0, 4))
    sets = "start = function(s) print('start', s.u:at(0, 0), s.dt) end"
    assert start(neap, model(before=SPEAKS, rest=sets)).out.startswith("top level\nstart\t7.5\t0.1\n")


def test_what_start_makes_is_resumed(neap):
    makes = "start = function(s) earlier = s.u:like { start = 1 } end"
    steps = "step = function() advance(state, { old = earlier }) end"
    script = model(
        fields="u = neap.scalar, old = neap.scalar",
        before="local earlier",
        kernel="u = c.u + c.old, old = c.u",
        rest=f"{makes}, {steps}",
    )
    neap.run(neap.write("m.lua", script), "--steps", 4, "--checkpoint-every", 4)
    neap.run("m.lua", "--steps", 10, "--resume")
    assert (final(neap).u == 55).all()  # Fibonacci's tenth number.


def test_start_must_be_a_function(neap):
    neap("run", neap.write("m.lua", model(rest="start = 3")), status=2, says=["m.lua:8", "start", "a function"])


FLOW = """local neap = require "neap"
local opt = neap.options { n = 8, wall = 0.5 }
print "top level"
return neap.flow {
  grid = neap.grid { cells = { opt.n, opt.n }, size = { 1, 1 } }, viscosity = 1, rest = neap.slip(), stop = { steps = 1 },
  obstacles = neap.shapes.box { centre = { opt.wall + 0.03, 0.5 }, size = { 0.06, 3 } },
  scalars = { dye = {} }, start = function(flow) print("dye", flow.state.dye:at(0, 0), flow.speed) end,
}"""


@pytest.mark.parametrize("method", ["projection", "lbm", "stam"])
def test_a_flow_is_built_once_and_nothing_crosses_its_wall(neap, method):
    # The file's grid does not resolve the wall, which lies between its second and third columns.
    x = xr.DataArray(centres(4), coords={"x": centres(4)})
    dye = xr.where(x < 0.5, 1.0, 3.0) + 0 * x.rename(x="y")
    xr.Dataset({"dye": dye, "u_y": 0 * dye + 0.25}).to_netcdf(neap.folder / "start.nc")
    process = start(neap, FLOW, "n=32", f"method={method}", says="interpolating dye, u")
    assert process.out.count("top level") == 1 and "dye\t1.0\t0.5" in process.out
    state = final(neap)
    assert (state.dye.where(state.x < 0.5, drop=True) == 1).all()
    assert np.allclose(state.dye.where(state.x > 0.56, drop=True), 3, 1e-14)


def test_a_flow_keeps_its_own_obstacles(neap):
    neap.run(neap.write("m.lua", FLOW.replace("viscosity", "speed = 1, viscosity")), "n=32", "--steps", 0, out="first")
    neap.run("m.lua", "n=32", "wall=0.25", "--steps", 0, "--init", "first/final.nc")
    assert list(np.flatnonzero(final(neap).solid[0])) == [8, 9]


def test_only_the_flow_that_is_returned_takes_the_file(neap):
    save(neap, lambda x, y: 1 + 0 * x * y, "p", x=centres(4), y=centres(4))
    script = """local neap = require "neap"
local function flow() return neap.flow { grid = neap.grid { cells = { 4, 4 }, size = { 1, 1 }, periodic = true },
  viscosity = 1, speed = 1, stop = { steps = 1 } } end
local other, own = flow(), flow()
print(other.state.p:at(0, 0), own.state.p:at(0, 0))
return own"""
    assert "0.0\t1.0" in start(neap, script).out


BOX = "cells = { 12, 10 }, size = { 1, 1 }"
COVERS = {
    "coarser": centres(5),
    "finer": centres(31),
    "nodes": np.linspace(0, 1, 12),
    "stretched": centres(12) ** 1.2 * 1.04,
    "shifted": centres(12) + 0.02,
    "falling": centres(7)[::-1],
    "wider": np.linspace(-3, 2, 40),
}


@pytest.mark.parametrize("kind", COVERS)
def test_a_plane_is_interpolated_exactly(neap, kind):
    save(neap, plane, x=COVERS[kind], y=centres(6))
    start(neap, model(grid=BOX), says=f"start.nc is on another grid, of {len(COVERS[kind])} x 6: interpolating u")
    state = final(neap)
    assert abs(state.u - plane(state.x, state.y)).max() < 1e-13


@pytest.mark.parametrize("x", [np.arange(12), np.arange(1.0, 13), centres(12, 5e6, 5e6 + 6).astype("f4")])
def test_indices_and_rounded_coordinates_load_cell_for_cell(neap, x):
    values = np.random.default_rng(1).random((10, 12))
    xr.Dataset({"u": (("y", "x"), values)}, {"x": x}).to_netcdf(neap.folder / "start.nc")
    process = start(neap, model(grid="cells = { 12, 10 }, size = { 6, 1 }, origin = { 5e6, 0 }"))
    assert (final(neap).u == values).all() and "interpolating" not in process.err


@pytest.mark.parametrize(
    "x, says",
    [
        (centres(12) + 7, "lies elsewhere: its x runs from 7.04"),
        (centres(12) / 2, "lies elsewhere"),
        (centres(12) * 1000, "lies elsewhere"),
        (np.arange(30), "no positions along x"),
        (np.array([0.1, 0.7, 0.4, 0.9]), "neither rise nor fall"),
    ],
)
def test_a_file_that_does_not_cover_the_grid(neap, x, says):
    save(neap, plane, x=x, y=centres(10))
    start(neap, model(grid=BOX + ", periodic = true"), status=2, says=["start.nc", says])


def test_a_periodic_axis_wraps_and_an_edge_is_not_overshot(neap):
    nodes, depths = np.arange(6) / 6, xr.DataArray([0.1, 2, 4, 9, 10], coords={"y": centres(5)})
    save(neap, lambda x, y: (2 + np.sin(2 * np.pi * x)) * depths, x=nodes, y=centres(5))
    start(neap, model(grid=BOX + ', periodic = { "x" }'))
    state = final(neap)
    row = np.interp(state.x, nodes, 2 + np.sin(2 * np.pi * nodes), period=1)
    assert np.allclose(state.u[4], 3.5 * row, 1e-13) and (state.u[0] == 0).all()


def test_faces_in_3d_on_ranks_and_vulkan(neap):
    script = model(
        fields="u = neap.faces, solid = neap.mask",
        before="local n = neap.options({ n = 4 }).n",
        grid="cells = { n, n, n }, size = { 1, 1, 1 }",
        start="""u = n == 4 and function(c) return 1 + c.position * c.z end or 0,
            solid = function(c) return neap.where(neap.gt(c.z, 0.75), 1, 0) end""",
        rest='mask = "solid"',
    )
    neap.run(neap.write("m.lua", script), "--steps", 0, out="coarse")
    (neap.folder / "coarse/final.nc").rename(neap.folder / "start.nc")
    start(neap, script, "n=8", says="interpolating u; the model keeps its own solid")
    alone = final(neap)
    assert abs(alone.u_x - 1 - alone.x_face * alone.z)[:5].max() < 1e-14 and (alone.u_x[6:] == 0).all()
    start(neap, script, "n=8", prefix=on_ranks(3))
    assert final(neap).equals(alone)
    start(neap, script, "n=8", "--backend", "vulkan")
    assert final(neap).equals(alone)


def test_neap_file_interpolates_within_the_models_mask(neap):
    x = xr.DataArray(centres(4), coords={"x": centres(4)})
    wall = (x > 0.25) & (x < 0.5) & (x.rename(x="y") > 0)
    xr.Dataset({"old": xr.where(wall, 100, xr.where(x < 0.3, 1.0, 2.0)), "wall": wall.astype("u1")}).to_netcdf(
        neap.folder / "start.nc"
    )
    spec = {"fields": "u = neap.scalar, wall = neap.mask", "grid": BOX, "rest": 'mask = "wall"'}
    own = "wall = function(c) return neap.where(neap.lt(neap.abs(c.x - 0.375), 0.01), 1, 0) end"
    neap.write("m.lua", model(start=f'u = neap.file("start.nc", "old"), {own}', **spec))
    neap.run("m.lua", says="interpolating old")
    assert np.allclose(final(neap).u, [1] * 4 + [0] + [2] * 7, 1e-14)
    neap.write("m.lua", model(start='wall = neap.file "start.nc"', **spec))
    neap("run", "m.lua", status=2, says=["m.lua:4", "a mask is never interpolated"])


WATER = """local neap = require "neap"
local opt = neap.options { n = 16, film = 0, level = 300 }
print "top level"
local function bed(c)
  return 300 + 2 * opt.film ^ 0.25 * c.x + neap.sin(c.x / 5) * neap.cos(c.y / 7) + 0.05 * neap.sin(2 * c.x + c.y) - 0.3
end
return neap.water { grid = neap.grid { cells = { opt.n, opt.n }, size = { 40, 40 } }, bed = bed, stop = { steps = 0 },
  level = opt.film == 0 and opt.level or nil, h = opt.film > 0 and opt.film or nil }"""


def test_a_lake_stays_at_rest_over_a_finer_bed(neap):
    neap.run(neap.write("m.lua", WATER), out="coarse")
    words = "run", "m.lua", "n=50", "level=0", "--init", "coarse/final.nc", "--steps", 50, "--out", "out"
    assert neap(*words, says="keeps its own arrival, bed, h_max").out.count("top level") == 1
    state = final(neap)
    assert abs(state.h - np.maximum(300 - state.bed, 0)).max() < 1e-11 and abs(state.hu).max() < 1e-11
    assert (state.h == 0).any() and np.allclose(state.h_max, state.h)


def test_a_sheet_on_a_slope_keeps_its_depth(neap):
    neap.run(neap.write("m.lua", WATER), "film=0.002", out="coarse")
    neap.run("m.lua", "n=50", "film=0.001", "--init", "coarse/final.nc")
    assert np.allclose(final(neap).h, 0.002, 1e-9)


def test_two_lakes_keep_their_levels_beside_a_gap_in_the_terrain(neap):
    header = "ncols 6\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\nNODATA_value -9999\n"
    neap.write("t.asc", header + "1 0 -9999 2 1 2\n" * 2)
    bed, level = np.array([[0, 0, 1.5]] * 2), np.array([[3, 3, 5]] * 2)
    lakes = xr.Dataset({"h": (("y", "x"), level - bed), "bed": (("y", "x"), bed)}, {"x": [10, 22, 50], "y": [4, 16]})
    lakes.to_netcdf(neap.folder / "start.nc")
    start(neap, 'return require "neap".water { terrain = "t.asc", stop = { steps = 1 } }')
    state = final(neap)
    assert abs(state.h - [2, 3, 0, 3, 4, 3]).max() < 1e-14
