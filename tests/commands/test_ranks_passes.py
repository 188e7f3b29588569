"""Passes in place, sets and lines, on ranks that share the rows unevenly."""

import json

import pytest
from conftest import ROOT
from support import contents, only_in_full
from test_ranks import launch
from test_sets import DYE

# Waves on a line, which streams in place, with a source and a receiver.
LINE = """local neap = require "neap"
local state = neap.state(neap.grid { cells = { 50 }, size = { 1 }, periodic = true }, {
  left = { start = function(c) return neap.sin(9 * c.x) end },
  right = { start = 0 },
})
local stream = state:kernel("stream", function(c)
  return { left = 0.9 * c(1).left + 0.1 * c(-1).right, right = 0.1 * c(1).left + 0.9 * c(-1).right }
end)
local source = neap.points(state, { { 0.33 } })
local emit = source:deposit("emit", function(c) return { right = neap.sin(c.t) } end)
local heard = source:sum("heard", function(c) return c(2).right end)
return neap.model {
  state = state, dt = 0.1, stop = { steps = 1 }, series_every = 1, pictures = {},
  step = function() stream(state) emit(source) end,
  series = function() return { heard = heard(source) } end,
}
"""

# Each particle crosses several ranks' rows in a step, and a cell adds some hundreds of them.
SWARM = """local neap = require "neap"
local state = neap.state(neap.grid { cells = { 64, 50 }, size = { 1, 1 }, periodic = true }, {
  u = { start = function(c) return { neap.sin(6 * c.y), 4 + neap.cos(6 * c.x) } end },
  count = { start = 0 },
})
local swarm = neap.points(state, { count = 1e6, at = function(c) return { c:random(), c:random() } end })
local drift = swarm:kernel("drift", function(c) return { position = c.position + c.dt * (c.u + 1e-4 * c.count) } end)
local tally = swarm:deposit("tally", function() return { count = 1 } end)
local total = state:sum("total", function(c) return c.count end)
local height = swarm:mean("height", function(c) return c.y end)
return neap.model {
  state = state, dt = 0.15, stop = { steps = 2 }, pictures = {},
  step = function() drift(swarm) tally(swarm) end,
  results = function() return { total = total(state), height = height(swarm) } end,
}
"""

STUDY = """local neap = require "neap"
local opt = neap.options { folder = "", steps = 0 }
for name, run in pairs {
  line = { "line.lua", {} },
  dye = { "dye.lua", {} },
  lattice = { "lbm_d2q9", { n = 36 } },
  links = { "cylinder", { n = 10, method = "lbm" } },
} do
  neap.run(run[1], run[2], { steps = opt.steps, resume = true, out = opt.folder .. "/" .. name })
end
"""


@pytest.mark.parametrize("programs, seeds, counts", [("lattices", 6, (2, 3)), ("set_programs", 7, (2, 4))])
def test_random_programs(neap, programs, seeds, counts):
    words = "run", ROOT / "tests/lua/digests.lua", f"of={programs}", f"seeds={seeds}"
    alone = neap(*words).out
    assert len(set(alone.split())) == 2 * seeds
    for count in counts:
        assert launch(neap, count, *words).out == alone


@only_in_full
def test_long_a_restart_on_other_ranks(neap):
    neap.write("line.lua", LINE)
    neap.write("dye.lua", DYE)
    neap.write("all.lua", STUDY)
    neap("run", "all.lua", "folder=whole", "steps=19")
    for count, steps in ((3, 5), (1, 8), (4, 13), (2, 19)):
        launch(neap, count, "run", "all.lua", "folder=parts", f"steps={steps}")
    for name in ("line", "dye", "lattice", "links"):
        assert contents(neap.folder / "parts" / name) == contents(neap.folder / "whole" / name), name


def test_long_a_million_particles(neap):
    neap.write("swarm.lua", SWARM)
    assert neap.run("swarm.lua", out="alone")["results"]["total"] == pytest.approx(2e6, rel=1e-12)
    launch(neap, 3, "run", "swarm.lua", "--out", "out")
    assert contents(neap.folder / "out") == contents(neap.folder / "alone")


def test_sets_share_the_exchanges_of_their_stencils(neap):
    neap.write(
        "m.lua",
        """local neap = require "neap"
        local state = neap.state(neap.grid { cells = { 16, 1600 }, periodic = true }, { u = { start = 0 } })
        local spread = state:kernel("spread", function(c) return { u = (c(0, 1).u + c(0, -1).u) / 2 } end)
        local edge = neap.cells(state, function(c) return neap.eq(c.index.x, 3) end, { seen = { start = 0 } })
        local absorb = edge:kernel("absorb", function(c) return { seen = c.seen + c.u, u = c.u - 1e-3 * c.seen } end)
        local source = neap.points(state, { { 3.2, 799.9 } })
        local emit = source:deposit("emit", function(c) return { u = neap.sin(c.t) } end)
        return neap.model { state = state, dt = 0.1, stop = { steps = 2000 }, pictures = {},
          step = function() spread(state) absorb(edge) emit(source) end }""",
    )
    neap.run("m.lua", out="alone")
    launch(neap, 2, "run", "m.lua", "--out", "out")
    assert json.loads((neap.folder / "out/run.json").read_text())["messages"] < 2000 / 10
    assert contents(neap.folder / "out") == contents(neap.folder / "alone")
