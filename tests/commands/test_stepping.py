"""Limits and Runge-Kutta schemes, over ranks and across a restart."""

import re

import pytest
from conftest import ROOT
from support import final, on_ranks

# For one step, three cells are past the limit. Each rank also computes copies of the rows across the periodic edge.
SPIKES = """local neap = require "neap"
local opt = neap.options { samples = false }
local s = neap.state(neap.grid { cells = { 5, 48 }, periodic = true }, { u = neap.scalar, v = neap.scalar })
local function spike(c, i, j)
  return neap.where(neap.eq(c.index.x, i) & neap.eq(c.index.y, j) & neap.eq(c.t, 6), 1, 0)
end
local step = s:kernel("step", function(c)
  local v = c(0, 1).v + c(0, -1).v + c(0, 1).u
  if opt.samples then v = neap.sample(c, "v", c.position + 0.5) end
  return { u = 3 * spike(c, 4, 1) + 7 * spike(c, 2, 30) + 5 * spike(c, 0, 47), v = v }
end)
local limit = { name = "u", value = s:max("most", function(c) return c.u end), at_most = 2, remedy = "wait" }
return neap.model { state = s, dt = 1, step = function() step(s) end, stop = { steps = 4000 }, limits = { limit } }
"""


@pytest.mark.parametrize("words", [[], ["samples=true"], ["--backend", "vulkan"]])
def test_ranks_agree_on_a_passed_limit(neap, words):
    neap.write("m.lua", SPIKES)
    says = "step 8: u is 7, past the stability limit of 2 (first at cell (4, 1))"
    neap("run", "m.lua", *words, "--out", "out", prefix=on_ranks(3), status=1, says=says)


def test_the_manuals_wave_has_the_same_bits_on_ranks_and_after_a_restart(neap):
    script = re.search(r"```lua\n(.*?)```", (ROOT / "docs/stepping.md").read_text(), re.DOTALL)[1]
    neap.write("wave.lua", script)
    neap("run", "wave.lua", "--out", "whole")
    neap("run", "wave.lua", "--out", "out", "--steps", 11, "--checkpoint-every", 11)
    neap("run", "wave.lua", "--out", "out", "--resume", prefix=on_ranks(2))
    assert final(neap).equals(final(neap, "whole"))
