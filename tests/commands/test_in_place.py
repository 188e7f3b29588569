"""Passes in place in whole runs, and the memory that they save."""

import pytest
from conftest import ROOT
from support import final, model, on_ranks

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


def test_a_flow_keeps_one_copy_of_its_populations(neap):
    neap.write("m.lua", CHANNEL)
    single, half = (
        neap.run("m.lua", f"storage={name}", "--precision", "f32", out=name)["slab_bytes"] for name in ("f32", "f16")
    )
    # Halos add under a half to the nine populations.
    assert 9 <= (single - half) / (180 * 60 * 2) < 13.5


@pytest.mark.parametrize("line", ["cavity method=lbm n=12", "lbm_d2q9 n=36"])
def test_a_lattice_resumes_from_either_displacement(neap, line):
    for steps in (3, 6, 9):
        neap.run(*line.split(), "--resume", "--steps", steps)
    neap.run(*line.split(), "--steps", 9, out="whole")
    assert final(neap).identical(final(neap, "whole"))


def test_random_lattices_on_ranks(neap):
    words = "run", ROOT / "tests/lua/digests.lua", "of=lattices", "seeds=3"
    alone = neap(*words).out
    assert len(set(alone.split())) == 6
    assert neap(*words, prefix=on_ranks(3), env={"ASAN_OPTIONS": "detect_leaks=0:exitcode=99"}).out == alone


def test_a_large_picture_is_drawn_in_bands_and_keeps_no_memory(neap):
    large = {"grid": "cells = { 1100, 1000 }, periodic = true", "start": "u = function(c) return c.x * c.y ^ 2 end"}
    neap.write("field.lua", model(**large))
    neap.write("derived.lua", model(**large, rest="pictures = { u = function(c) return c.u end }"))
    field, derived = (neap.run(f"{name}.lua", out=name) for name in ("field", "derived"))
    assert derived["slab_bytes"] == field["slab_bytes"]
    assert (neap.folder / "derived/u.png").read_bytes() == (neap.folder / "field/u.png").read_bytes()
