"""Moving bodies in whole runs: the same bits however they run, shapes from files, and what a contact leaves."""

import json

import numpy as np
import pytest
from support import contents, final, on_ranks, only_in_full
from test_flows import binary_stl, cube

# A light, hot disc, and a flap that crosses the periodic edge, beside a fixed post.
BODIES = """local neap = require "neap"
local shapes = neap.shapes
return neap.flow {
  grid = neap.grid { cells = { 48, 32 }, size = { 1.5, 1 }, periodic = { "x" } },
  viscosity = 0.01, stop = { time = 1 }, pictures = {}, scalars = { T = { diffusivity = 0.01 } },
  obstacles = {
    disc = neap.body {
      shape = shapes.circle { centre = { 0.5, 0.45 }, radius = 0.15 },
      density = 0.3, gravity = { 0.2, -2 }, spring = { x = 1 }, scalars = { T = neap.dirichlet(1) },
    },
    flap = neap.body {
      shape = shapes.box { centre = { 1.4, 0.5 }, size = { 0.1, 0.4 } },
      position = function(t) return { t, 0 } end, angle = function(t) return 90 * t end,
    },
    post = neap.body { shape = shapes.circle { centre = { 1, 0.2 }, radius = 0.1 }, scalars = { T = neap.neumann(3) } },
  },
  particles = { grit = { count = 50, response_time = 0.5 } },
  series = function(flow)
    local shear = neap.max(flow:surface("flap").shear)
    return { rise = flow:body("disc").position.y, torque = flow:torque "flap", heat = flow:flux "T", shear = shear }
  end,
  series_every = 4,
}
"""

CUBE = """local neap = require "neap"
local opt = neap.options { stl = false }
local shape = opt.stl and neap.shapes.stl "a.stl" or neap.shapes.box { centre = { 8, 9, 8 }, size = { 6, 6, 4 } }
return neap.flow {
  grid = neap.grid { cells = { 16, 16, 16 } },
  viscosity = 0.1, stop = { time = 100, contact = opt.stl }, pictures = {},
  obstacles = { brick = neap.body { shape = shape, angle = 20, density = 3, gravity = { 0, -1, 0 } } },
  results = function(flow) return { height = flow:body().centre.y, spin = flow:body().spin.z } end,
}
"""


@pytest.mark.parametrize("method", ["projection", pytest.param("lbm", marks=only_in_full)])
def test_moving_bodies_are_the_same_however_they_run(neap, method):
    neap.write("m.lua", BODIES)
    words = "m.lua", f"method={method}"
    expected = neap.run(*words, "--steps", 16, "--threads", 1, out="plain")["results"]
    neap.run(*words, "--steps", 16, "--threads", 1, out="ranks", prefix=on_ranks(2))
    for steps in (8, 16):
        neap.run(*words, "--resume", "--steps", steps, "--threads", 2, out="resumed")
    for name in ("ranks", "resumed"):
        assert contents(neap.folder / name) == contents(neap.folder / "plain"), name
    assert expected["rise"] > 0
    assert set(np.unique(final(neap, "plain").solid)) == {0, 1, 2, 3}
    if method == "lbm":  # `neap check` holds the shipped models to Vulkan under projection.
        assert neap.run(*words, "--steps", 16, "--backend", "vulkan")["results"] == pytest.approx(expected, rel=1e-4)


def test_a_brick_from_an_stl_falls_as_a_box_does_and_keeps_its_results_on_the_floor(neap):
    neap.write("m.lua", CUBE)
    (neap.folder / "a.stl").write_bytes(binary_stl(cube((5, 6, 6), (11, 12, 10))))
    mesh = neap.run("m.lua", "stl=true", out="true")["results"]
    neap("run", "m.lua", "--out", "false", status=1, says=["'brick' has met the bottom side", "then are in false"])
    box = json.loads((neap.folder / "false" / "run.json").read_text())["results"]
    assert box["contact"] == "the body 'brick' has met the bottom side"
    assert mesh["height"] == pytest.approx(box["height"], abs=0.02)
    assert mesh["spin"] == pytest.approx(box["spin"], rel=0.05)
    # Its lowest edge is 3 (cos 20 + sin 20) below its centre, and it stops within a cell of the floor.
    assert 0.4 < box["height"] - 3.85 < 1.2
    assert (final(neap, "true").solid == 1).sum() == pytest.approx(144, rel=0.1)
