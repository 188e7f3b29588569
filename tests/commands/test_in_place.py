"""Passes in place in whole runs, and the memory that they save."""

import pytest
from support import contents, final, model, on_ranks, only_in_full

CHANNEL = """local neap = require "neap"
return neap.flow {
  grid = neap.grid { cells = { 180, 60 }, size = { 3, 1 } },
  method = "lbm", viscosity = 0.05, speed = 1, u = { 1, 0 }, stop = { steps = 2 }, pictures = {},
  left = neap.inlet(1), right = neap.outlet(0), top = neap.wall { 1, 0 }, bottom = neap.slip(),
  force = function(c) return { 0, 0.1 * c.t } end,
  obstacles = neap.shapes.circle { centre = { 1, 0.5 }, radius = 0.1 },
  scalars = { T = { start = 0, diffusivity = 0.05, left = neap.dirichlet(1) } },
}
"""

# The plate has fluid on both sides and meets the lid, and the disc crosses the floor.
BODIES = """local neap = require "neap"
local opt = neap.options { untiled = false }
return neap.flow {
  grid = neap.grid { cells = { 210, 70 }, size = { 3, 1 } },
  method = "lbm", viscosity = 0.05, speed = 2, u = { 1, 0 }, stop = { time = 1 }, pictures = {},
  left = neap.inlet(1), right = neap.outlet(0), top = neap.wall { 1, 0 }, bottom = neap.slip(),
  obstacles = {
    plate = neap.shapes.box { centre = { 2, 0.8 }, size = { 0.004, 0.6 } },
    disc = neap.shapes.circle { centre = { 1, 0.1 }, radius = 0.3 },
  },
  after_step = opt.untiled and function(flow) flow:force "disc" end or nil,
  series = function(flow) return { plate = flow:force("plate").x, disc = flow:force("disc").y } end,
  series_every = 20,
}
"""


@only_in_full
def test_a_flow_round_bodies_is_the_same_however_it_runs(neap):
    neap.write("m.lua", BODIES)
    words = "m.lua", "--steps", 40
    expected = neap.run(*words, "untiled=true", "--threads", 1, out="untiled")["results"]
    neap.run(*words, "--threads", 2, out="tiled")
    neap.run(*words, "--threads", 1, out="ranks", prefix=on_ranks(3))
    for steps in (20, 40):
        neap.run("m.lua", "--resume", "--steps", steps, out="resumed")
    for name in ("tiled", "ranks", "resumed"):
        assert contents(neap.folder / name) == contents(neap.folder / "untiled"), name
    assert expected["plate"] > 1
    assert neap.run(*words, "--backend", "vulkan")["results"] == pytest.approx(expected, rel=1e-7)


def test_a_flow_keeps_one_copy_of_its_populations(neap):
    neap.write("m.lua", CHANNEL)
    # In f32 the populations would take over slabs that the start has used, which hides their size.
    single, half = (
        neap.run("m.lua", f"storage={name}", "--precision", "f64", out=name)["slab_bytes"] for name in ("f32", "f16")
    )
    # Halos and the cut cells add to the nine populations, but less than a second copy would.
    assert 9 <= (single - half) / (180 * 60 * 2) < 18


@pytest.mark.parametrize("line", ["cavity method=lbm n=12", "lbm_d2q9 n=36"])
def test_a_lattice_resumes_from_either_displacement(neap, line):
    for steps in (3, 6, 9):
        neap.run(*line.split(), "--resume", "--steps", steps)
    neap.run(*line.split(), "--steps", 9, out="whole")
    assert final(neap).identical(final(neap, "whole"))


def test_a_large_picture_is_drawn_in_bands_and_keeps_no_memory(neap):
    large = {"grid": "cells = { 1100, 1000 }, periodic = true", "start": "u = function(c) return c.x * c.y ^ 2 end"}
    neap.write("field.lua", model(**large))
    neap.write("derived.lua", model(**large, rest="pictures = { u = function(c) return c.u end }"))
    field, derived = (neap.run(f"{name}.lua", out=name) for name in ("field", "derived"))
    assert derived["slab_bytes"] == field["slab_bytes"]
    assert (neap.folder / "derived/u.png").read_bytes() == (neap.folder / "field/u.png").read_bytes()
