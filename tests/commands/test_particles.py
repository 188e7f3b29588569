"""Particles in whole runs: their files and pictures, and the same bits across restarts, ranks and back ends."""

import numpy as np
import pytest
import xarray as xr
from PIL import Image
from support import contents, final, on_ranks

CHANNEL = """local neap = require "neap"
return neap.flow {
  grid = neap.grid { cells = { 30, 15 }, size = { 2, 1 }, periodic = { "y" } },
  viscosity = 0.02, u = { 1, 0.5 }, left = neap.inlet { 1, 0.5 }, right = neap.outlet(),
  obstacles = neap.shapes.box { centre = { 0.8, 0.5 }, size = { 0.01, 0.4 } }:turn(20, { about = { 0.8, 0.5 } }),
  particles = {
    sand = {
      count = 200, response_time = 0.05, gravity = { 0, -2 }, density_ratio = 2.5,
      fields = { age = neap.scalar }, after_move = function(c) return { age = c.age + c.dt * (1 - c.has_left) } end,
    },
  },
  pictures = { "u" }, stop = { steps = 24 },
}
"""

# Water runs east at 1 m/s, over cells of 10 feet.
RIVER = """local neap = require "neap"
return neap.water {
  terrain = neap.terrain("flat.asc", { units = "feet" }), level = 1, u = { 1, 0 }, rest = neap.open(),
  particles = { floats = { at = { { 500015, 900025 }, { 500075, 900015 } } } }, stop = { time = 3.048 },
}
"""


def test_particles_keep_their_bits(neap):
    neap.write("channel.lua", CHANNEL)
    words = "run", "channel.lua", "--every", 8, "--threads", 1
    neap(*words, "--out", "whole")
    whole, ended = contents(neap.folder / "whole"), final(neap, "whole")
    has_left = ended.sand_has_left > 0
    assert 0 < has_left.sum() < 200
    assert (ended.sand_x[has_left] == 2).all()
    np.testing.assert_allclose(ended.sand_age[~has_left], ended.time)
    film = xr.open_mfdataset(sorted((neap.folder / "whole/frames").glob("*.nc")), data_vars="all")
    assert film.sand_velocity_y.sizes == {"time": 4, "sand": 200}

    for steps in (5, 24):
        neap(*words, "--steps", steps, "--resume", "--out", "parts")
    parts = contents(neap.folder / "parts")
    assert all(parts[key] == whole[key] for key in whole if isinstance(key, tuple))
    neap(*words, "--out", "ranks", prefix=on_ranks(3))
    assert contents(neap.folder / "ranks") == whole


def test_floats_on_a_terrain_have_its_coordinates(neap):
    header = "ncols 8\nnrows 4\nxllcorner 500000\nyllcorner 900000\ncellsize 10\n"
    neap.write("flat.asc", header + "0 0 0 0 0 0 0 0\n" * 4)
    neap.write("river.lua", RIVER)
    neap("run", "river.lua", "--precision", "f32", "--out", "out")
    ended = final(neap)
    np.testing.assert_allclose([ended.floats_x, ended.floats_y], [[500025, 500080], [900025, 900015]], 0, 1e-4)
    assert list(ended.floats_has_left) == [0, 1]


def test_a_particle_is_drawn_where_it_is(neap):
    script = """local neap = require "neap"
local state = neap.state(neap.grid { cells = { 4, 2 } }, { q = neap.scalar })
local particles = { dust = neap.particles(state, { at = { { 0, 0.5 } }, velocity = { 1, 0 } }) }
return neap.model { state = state, particles = particles, dt = 1, step = function() end, stop = { steps = 3 } }
"""
    neap.write("dust.lua", script)
    neap("run", "dust.lua", "--out", "out")
    # The field's area is 640 by 320 pixels, at (76, 36).
    area = np.array(Image.open(neap.folder / "out/q.png").convert("L"))[36:356, 76:716]
    assert np.argwhere(area == 255).mean(axis=0) == pytest.approx([240, 480], abs=1)
