"""Implicit steps of viscosity give the same bits across a restart."""

import pytest
from support import contents

LAYERS = """local neap = require "neap"
local drop = neap.shapes.circle { centre = { 0.5, 0.5 }, radius = 0.25 }
return neap.flow {
  grid = neap.grid { cells = { 13, 12 }, size = { 1, 1 } },
  fluids = { { density = 1, viscosity = 10, shape = drop }, { density = 2, viscosity = 100 } },
  top = neap.wall { 1, 0 },
  stop = { time = 1 },
}
"""


def final_fields(folder):
    return {key: value for key, value in contents(folder).items() if key[0] == "final.nc"}


# The solver is made while the run steps, so a restart must make it again.
@pytest.mark.parametrize("line, first, last", [("cavity re=0.001 n=24", 104, 108), ("layers.lua", 5, 8)])
def test_a_restart_keeps_the_bits(neap, line, first, last):
    neap.write("layers.lua", LAYERS)
    words = ["run", *line.split(), *(["viscous=implicit"] if "layers" in line else [])]
    neap(*words, "--steps", last, "--threads", 1, "--out", "whole")
    neap(*words, "--steps", first, "--checkpoint-every", first, "--out", "out")
    neap(*words, "--steps", last, "--resume", "--threads", 2, "--out", "out")
    assert final_fields(neap.folder / "out") == final_fields(neap.folder / "whole")
